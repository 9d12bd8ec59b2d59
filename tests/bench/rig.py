"""What the rows of the benchmark share: a scratch home, mounts, and ways of timing."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from multiply import multiply

TIMEOUT = 900  # seconds, for any one command
MB = 1_000_000


@dataclass(frozen=True)
class Size:
    name: str
    sessions: int
    raw_bytes: int
    small_sessions: int
    long_messages: int
    saved_bytes: int
    huge_bytes: int
    history_messages: int
    idle_seconds: int
    copies: int  # of a real history


SIZES = {
    "tiny": Size("tiny", 10, 10 * MB, 100, 1_000, MB, 10 * MB, 100, 2, 1),
    "small": Size("small", 200, 250 * MB, 2_000, 10_000, 10 * MB, 200 * MB, 1_000, 10, 1),
    "large": Size("large", 2_000, 2_500 * MB, 20_000, 100_000, 100 * MB, 2_000 * MB, 10_000, 60, 10),
}


@dataclass(frozen=True)
class Result:
    """`most` bounds the ratio if there is a baseline, and otherwise the value."""

    work: str
    value: float
    unit: str = "s"
    against: str = ""
    baseline: float = 0
    most: float | None = None
    case: str = ""  # which of several this is

    @property
    def figure(self) -> float:
        return self.value / self.baseline if self.against else self.value

    @property
    def is_missed(self) -> bool:
        return self.most is not None and self.figure > self.most


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Runs each once to warm it, then all in turn, so that a slow moment hits them alike."""
    for work in works:
        work()
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of the programs that it runs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def size_of(top: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in top.rglob(pattern))


def wait_until(condition: Callable[[], bool], pause: float) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the mount never got there")
        time.sleep(pause)


def require(condition: bool, what: str) -> None:
    if not condition:
        raise RuntimeError(f"the benchmark would measure a wrong result: {what}")


@dataclass
class Mount:
    dir: Path

    @cached_property
    def pid(self) -> int:
        return int(json.loads((self.dir / "status.json").read_text())["pid"])

    def is_indexed(self) -> bool:
        return bool(json.loads((self.dir / "status.json").read_text())["index"]["complete"])

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.pid << 3 | 2)  # as clock_getcpuclockid(3) numbers it

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024


@dataclass
class Rig:
    """One group of rows at one size. Commands see `home` and none of the user's variables."""

    build: Path
    data: Path
    home: Path
    size: Size
    real: Path | None  # a Claude Code directory
    peak_bytes: int = 0
    sources: list[str] = field(default_factory=list)

    def run(self, *command: str | Path, statuses: tuple[int, ...] = (0,)) -> bytes:
        env = {
            "PATH": f"{self.build}:{self.build}/tests:{os.environ['PATH']}",
            "HOME": str(self.home),
            "LC_ALL": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        done = subprocess.run(command, env=env, capture_output=True, timeout=TIMEOUT, check=False)
        if done.returncode not in statuses:
            raise RuntimeError(f"{command[:3]} failed: {done.stderr.decode(errors='replace')}")
        return done.stdout

    def sesfs(self, *arguments: str | Path) -> bytes:
        return self.run("sesfs", *arguments, "--no-discover", *self.sources)

    def weigh(self, *arguments: str) -> None:
        """Runs a command of sesfs for its peak memory."""
        with tempfile.NamedTemporaryFile("r", dir=self.home) as report:
            timed = ("time", "-f", "%M", "-o", report.name, "sesfs")
            self.run(*timed, *arguments, "--no-discover", *self.sources)
            self.peak_bytes = max(self.peak_bytes, int(report.read()) * 1024)

    def use(self, name: str, make: Callable[[Path], object]) -> Path:
        """Makes a history, unless an earlier run has left it, and takes it as the source."""
        history = self.data / name
        if not history.exists():
            partial = self.data / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            make(partial)
            partial.rename(history)
            self.run("sync", "--file-system", history)
        self.sources = ["--source", f"claude-code={history}"]
        return history

    def use_history(self, sessions: int, raw_bytes: int) -> Path:
        numbers = (str(sessions), str(raw_bytes))
        return self.use("-".join(("history", *numbers)), lambda to: self.run("make-history", to, *numbers))

    def use_main_history(self) -> Path:
        """Copies of the real one, if there is one."""
        real, copies = self.real, self.size.copies
        if not real:
            return self.use_history(self.size.sessions, self.size.raw_bytes)
        return self.use(f"{real.name}-times-{copies}", lambda to: multiply(real, to, copies))

    @contextmanager
    def mount(self, *options: str, name: str = "sessions") -> Iterator[Mount]:
        where = self.home / name
        self.sesfs("mount", where, *options)
        try:
            mount = Mount(where)
            yield mount
            self.peak_bytes = max(self.peak_bytes, mount.peak_bytes())
        finally:
            self.run("sesfs", "unmount", where)
