#!/usr/bin/env python3
"""Runs the real agents on their own screens, against a stand-in model, while a mount follows them."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.with_name("samples")))

import chatgpt
import steps
from isolation import install, is_isolated, start_again_isolated
from model import Model
from programs import Agent, agents
from rig import Rig, Session, make_project
from scratch import Home, load, new_home
from talk import Fault

STEPS = ["followed", "in-place", "elsewhere", "project-gone", "changed", "twice", "from-others", "from-chatgpt", "compacted", "masked", "edits", "records"]
FAILED = "NO"


class Results:
    def __init__(self, wanted: list[str]) -> None:
        self.wanted = [step for step in STEPS if step in wanted or step == "followed"]
        self.cells: dict[tuple[str, str], list[str]] = {}

    def attempt(self, rig: Rig, step: str, check: Callable[[Rig], str | None], detail: str = "") -> None:
        """`check` may give a word to stand in place of "yes"."""
        if step not in self.wanted:
            return
        try:
            outcome = explanation = check(rig) or "yes"
        except (Fault, RuntimeError, OSError) as error:
            outcome, explanation = FAILED, str(error)
        self.cells.setdefault((rig.agent.format, step), []).append(outcome)
        print(f"{rig.agent.format}: {step}{detail}: {explanation}", file=sys.stderr)

    def cell(self, agent: Agent, step: str) -> str:
        outcomes = self.cells.get((agent.format, step), ["not run"])
        return outcomes[0] if len(outcomes) == 1 else f"{outcomes.count('yes')} of {len(outcomes)}"

    def have_passed(self) -> bool:
        return not any(FAILED in outcomes for outcomes in self.cells.values())


def set_up(home: Home, modules: Path, only: list[str] | None) -> list[Rig]:
    model = Model(home.path / "requests")
    project, elsewhere = home.path / "project", home.path / "elsewhere"
    known = {agent.format: agent for agent in agents(model.url, [project, elsewhere])}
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
    return [Rig(agent, home, model, home.path / "sessions", project, elsewhere) for agent in chosen]


def run_steps(rigs: list[Rig], results: Results) -> None:
    own: dict[str, Session] = {}
    imported = Session(chatgpt.ID, list(chatgpt.TALK))
    for rig in rigs:
        results.attempt(rig, "followed", lambda rig: own.update({rig.agent.format: steps.follow(rig)}))
        if session := own.get(rig.agent.format):
            results.attempt(rig, "in-place", partial(steps.resume_in_place, session=session))
            results.attempt(rig, "elsewhere", partial(steps.resume_elsewhere, session=session))
            results.attempt(rig, "project-gone", partial(steps.resume_without_project, session=session))
            results.attempt(rig, "changed", partial(steps.resume_changed, session=session))
            results.attempt(rig, "twice", partial(steps.resume_twice, session=session))
        results.attempt(rig, "from-chatgpt", partial(steps.resume_changed, session=imported))
        results.attempt(rig, "compacted", steps.resume_compacted)
        results.attempt(rig, "masked", steps.resume_masked)
        results.attempt(rig, "edits", steps.edit)
    for rig in rigs:
        for name, session in own.items():
            if name != rig.agent.format:
                results.attempt(rig, "from-others", partial(steps.resume_changed, session=session), f", {name}")
        results.attempt(rig, "records", steps.know_every_record)


def print_table(results: Results, chosen: list[Agent], modules: Path) -> None:
    rows = [["agent", "version", *results.wanted]]
    for agent in chosen:
        version = load(modules / agent.package / "package.json")["version"]
        rows.append([agent.format, version, *(results.cell(agent, step) for step in results.wanted)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("packages", type=Path, help="a scratch folder to install the agents in")
    parser.add_argument("--only", metavar="FORMAT", action="append", help="run this agent")
    parser.add_argument("--step", choices=STEPS, action="append", help="run this step, after the first")
    parser.add_argument("--save", metavar="DIR", type=Path, help="copy the scratch home there, with every request")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        install(arguments.packages)
        start_again_isolated()
    if not is_isolated():
        raise SystemExit("the agents are run only in namespaces of their own, with no interface but loopback")
    modules = arguments.packages.resolve() / "node_modules"
    results = Results(arguments.step or STEPS)
    with new_home(arguments.build) as home:
        rigs = set_up(home, modules, arguments.only)
        try:
            run_steps(rigs, results)
        finally:
            home.run("sesfs", "unmount", home.path / "sessions")
        if arguments.save:
            home.run("cp", "-aT", home.path, arguments.save.resolve())
    print_table(results, [rig.agent for rig in rigs], modules)
    return 0 if results.have_passed() else 1


if __name__ == "__main__":
    sys.exit(main())
