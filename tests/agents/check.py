#!/usr/bin/env python3
"""Runs the real agents on their own screens, against a stand-in model, while a mount follows them."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.with_name("samples")))

import chatgpt
from isolation import install, is_isolated, start_again_isolated
from model import Model
from programs import Agent, agents
from scratch import Home, load, new_home
from steps import Rig, Session, make_project
from talk import Fault

COLUMNS = ["Followed", "In place", "Elsewhere", "Project gone", "Changed", "From another agent", "From ChatGPT"]


class Results:
    def __init__(self) -> None:
        self.cells: dict[tuple[str, str], list[bool]] = {}

    def attempt(self, agent: Agent, column: str, step: Callable[[], None], detail: str = "") -> None:
        fault = None
        try:
            step()
        except (Fault, RuntimeError) as error:
            fault = error
        self.cells.setdefault((agent.format, column), []).append(not fault)
        print(f"{agent.format}: {column.lower()}{detail}: {fault or 'passed'}", file=sys.stderr)

    def cell(self, agent: Agent, column: str) -> str:
        passed = self.cells.get((agent.format, column), [])
        if len(passed) > 1:
            return f"{sum(passed)} of {len(passed)}"
        return "not run" if not passed else "yes" if passed[0] else "NO"

    def have_passed(self) -> bool:
        return all(all(cell) for cell in self.cells.values())


def set_up(home: Home, modules: Path, only: list[str] | None) -> tuple[Rig, list[Agent]]:
    project, elsewhere = home.path / "project", home.path / "elsewhere"
    rig = Rig(home, Model(home.path / "requests"), home.path / "sessions", project, elsewhere)
    known = {agent.format: agent for agent in agents(rig.model.url, [project, elsewhere])}
    if unknown := set(only or []) - set(known):
        raise SystemExit(f"there is no agent {', '.join(unknown)}; there are {', '.join(known)}")
    chosen = [known[name] for name in only or known]
    make_project(project)
    make_project(elsewhere)
    home.programs.append(home.path / "bin")
    home.programs[-1].mkdir()
    for agent in chosen:
        (home.programs[-1] / agent.command).symlink_to((modules / agent.executable).resolve(strict=True))
        for name, text in agent.files.items():
            (home.path / name).parent.mkdir(parents=True, exist_ok=True)
            (home.path / name).write_text(text)
    chatgpt.write_export(home.path / "chatgpt.zip")
    home.run("sesfs", "import", home.path / "chatgpt.zip")
    home.run("sesfs", "mount")
    return rig, chosen


def run_steps(rig: Rig, chosen: list[Agent]) -> Results:
    results = Results()
    own: dict[str, Session] = {}
    imported = Session(chatgpt.ID, list(chatgpt.TALK))
    for agent in chosen:
        results.attempt(agent, "Followed", lambda: own.update({agent.format: rig.converse(agent)}))
        if session := own.get(agent.format):
            results.attempt(agent, "In place", partial(rig.resume_in_place, session, agent))
            results.attempt(agent, "Elsewhere", partial(rig.resume_elsewhere, session, agent))
            results.attempt(agent, "Project gone", partial(rig.resume_without_project, session, agent))
            results.attempt(agent, "Changed", partial(rig.resume_changed, session, agent))
        results.attempt(agent, "From ChatGPT", partial(rig.resume_changed, imported, agent))
    for agent in chosen:
        for name, session in own.items():
            if name != agent.format:
                results.attempt(agent, "From another agent", partial(rig.resume_changed, session, agent), f", {name}")
    return results


def print_table(results: Results, chosen: list[Agent], modules: Path) -> None:
    rows = [["Agent", "Version", *COLUMNS]]
    for agent in chosen:
        version = load(modules / agent.package / "package.json")["version"]
        rows.append([agent.format, version, *(results.cell(agent, column) for column in COLUMNS)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("packages", type=Path, help="a scratch folder to install the agents in")
    parser.add_argument("--only", metavar="FORMAT", action="append", help="run this agent")
    parser.add_argument("--save", metavar="DIR", type=Path, help="copy the scratch home there, with every request")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        install(arguments.packages)
        start_again_isolated()
    if not is_isolated():
        raise SystemExit("the agents are run only in namespaces of their own, with no interface but loopback")
    modules = arguments.packages.resolve() / "node_modules"
    with new_home(arguments.build) as home:
        rig, chosen = set_up(home, modules, arguments.only)
        try:
            results = run_steps(rig, chosen)
        finally:
            home.run("sesfs", "unmount", rig.mount)
        if arguments.save:
            home.run("cp", "-aT", home.path, arguments.save.resolve())
    print_table(results, chosen, modules)
    return 0 if results.have_passed() else 1


if __name__ == "__main__":
    sys.exit(main())
