"""A copy of the samples, a home of its own and a mount: what the checks start from."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

Json = Any


@dataclass(frozen=True)
class Store:
    agent: str
    path: Path

    @property
    def options(self) -> list[str]:
        return ["--no-discover", "--source", f"{self.agent}={self.path}"]


@dataclass(frozen=True)
class Home:
    """Runs programs with none of the variables that lead to the user's own files."""

    path: Path
    programs: list[Path]

    @property
    def environment(self) -> dict[str, str]:
        search = os.pathsep.join([*map(str, self.programs), os.environ["PATH"]])
        return {"HOME": str(self.path), "PATH": search, "LC_ALL": "C.UTF-8", "TZ": "UTC"}

    def run(self, *command: str | Path, cwd: Path | None = None, timeout: int = 120) -> str:
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=cwd or self.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))}: {done.stderr.strip()[-2000:]}")
        return done.stdout

    @contextlib.contextmanager
    def mounted(self, store: Store) -> Iterator[Path]:
        self.run("sesfs", "status", *store.options)  # finds the subagents inside other sessions
        self.run("sesfs", "mount", *store.options)
        try:
            yield self.path / "sessions"
        finally:
            self.run("sesfs", "unmount", self.path / "sessions")


@contextlib.contextmanager
def new_home(*programs: Path) -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix="sesfs-home-") as path:
        yield Home(Path(path).resolve(), [program.resolve() for program in programs])


@contextlib.contextmanager
def copied_stores(samples: Path, formats: dict[str, ModuleType]) -> Iterator[list[Store]]:
    """The stores in a copy of `samples`, which has a folder named after each format."""
    with tempfile.TemporaryDirectory(prefix="sesfs-samples-") as top:
        stores = []
        for agent, module in formats.items():
            copy = Path(top).resolve() / agent
            if not (samples / agent).is_dir():
                continue
            shutil.copytree(samples / agent, copy, copy_function=shutil.copyfile)
            for folder, _, _ in sorted(os.walk(copy)):
                os.chmod(folder, 0o700)
                if any(any(Path(folder).glob(mark)) for mark in module.MARKS):
                    stores.append(Store(agent, Path(folder)))
        if not stores:
            raise SystemExit(f"{samples} has no store in a folder named after a format")
        yield stores


def sessions_in(mount: Path) -> list[Path]:
    return sorted([*(mount / "all").iterdir(), *(mount / "subagents").iterdir()])


def load(path: Path) -> Json:
    return json.loads(path.read_bytes())


def load_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


def messages_of(session: Path) -> list[Json]:
    """The messages of every branch, once each."""
    branches = (session / "branches").iterdir()
    found = {m["id"]: m for branch in branches for m in load_lines(branch / "messages.jsonl")}
    return list(found.values())


def print_table(tallies: dict[str, Counter[str]], columns: list[str]) -> Counter[str]:
    """Prints a row for each format and one for all, which it returns."""
    total: Counter[str] = sum(tallies.values(), Counter())
    print(" " * 15, *(f"{column:>9}" for column in columns))
    for agent, tally in {**tallies, "all": total}.items():
        print(f"{agent:15}", *(f"{tally[column]:9}" for column in columns))
    return total


def sample_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("samples", type=Path, help="has a folder named after each format")
    parser.add_argument("--only", metavar="FORMAT", action="append")
    return parser
