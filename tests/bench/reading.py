"""The rows that read agents' histories."""

import json
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from rig import MB, Mount, Result, Rig, medians, require, seconds, size_of, wait_until

PHRASE = "permission denied"  # make-history plants it
PATTERNS = {
    "a rare literal": ("-F", "EADDRINUSE"),
    "common words": ("-F", "is not in the"),
    "`-i` and a regular expression": ("-i", "-e", "time[d ]*out.*[0-9]"),
}
TOOLS = {"rg": ("rg",), "grep -r": ("grep", "-r")}
ROUNDS = 7
SMALL_SESSION_BYTES = 4_000


def look(rig: Rig, tool: str, top: str | Path, pattern: str = "a rare literal") -> bytes:
    return rig.run(*TOOLS[tool], *PATTERNS[pattern], top, statuses=(0, 1))


def repeated(rig: Rig, mount: Mount, raw: Path, copy: Path) -> Iterator[Result]:
    """Each row is the worst of the patterns."""
    tops = (mount.dir / "all", f"{mount.dir}/chat/", copy, raw)
    for tool, chat_most in zip(TOOLS, (0.8, 0.5)):
        by_pattern = []
        for pattern in PATTERNS:
            works = [partial(look, rig, tool, top, pattern) for top in tops]
            require(works[0]().count(b"\n") == works[2]().count(b"\n"), "the copy has other matches")
            everything, chat, plain, theirs = medians(ROUNDS, *works)
            by_pattern.append(
                (
                    Result(f"`{tool}` over `all/`", everything, "s", "plain copy", plain, 2.4, pattern),
                    Result(f"`{tool}` over `all/`", everything, "s", "raw files", theirs, None, pattern),
                    Result(f"`{tool}` over `chat/`", chat, "s", "raw files", theirs, chat_most, pattern),
                )
            )
        yield from (max(results, key=lambda result: result.figure) for results in zip(*by_pattern))


def browsing(rig: Rig, mount: Mount, raw: Path) -> Iterator[Result]:
    """Reading the agents' files or the parsed cache would show in the bytes that the mount reads."""
    counts = Path(f"/proc/{mount.pid}/io")
    before = int(counts.read_text().split()[1])
    rig.run("find", *(mount.dir / name for name in ("by-date", "by-git-branch", "by-project", "by-file", "by-commit", "chat/")))
    rig.run("cat", mount.dir / "index.tsv")
    read = (int(counts.read_text().split()[1]) - before) / MB
    yield Result("bytes read for the listings", read, "MB", "raw files", size_of(raw, "*.jsonl") / MB, 0.001)


def grep(rig: Rig) -> Iterator[Result]:
    """The first and repeated greps, indexing, and an idle mount."""
    raw = rig.use_main_history()
    copy = rig.home / "copy"
    look(rig, "rg", raw)
    parsing = seconds(lambda: rig.run("parse-lines", *sorted(raw.rglob("*.jsonl"))))
    start = time.perf_counter()
    with rig.mount() as mount:
        look(rig, "grep -r", mount.dir / "all")
        first = time.perf_counter() - start
        yield Result("mount and first `grep -r`", first, "s", "json-c parsing", parsing, 0.7)
        indexing = seconds(lambda: wait_until(mount.is_indexed, 0.1))
        yield Result("indexing in the mount, after that", indexing, "s", "json-c parsing", parsing, 1.5)
        rig.run("cp", "-r", mount.dir / "all", copy)
        rig.run("sync", "--file-system", copy)
        text = size_of(copy, "transcript.md") / MB
        yield Result("transcripts", text, "MB", "raw files", size_of(raw, "*.jsonl") / MB)
        yield from repeated(rig, mount, raw, copy)
        before = mount.cpu_seconds()
        time.sleep(rig.size.idle_seconds)
        idle = (mount.cpu_seconds() - before) * 60 / rig.size.idle_seconds
        yield Result("CPU per idle minute", idle, most=0.1)
    with rig.mount() as mount:
        yield from browsing(rig, mount, raw)


def evict(*tops: Path) -> None:
    """Takes the files' content out of the page cache, as any user may. Their names stay there."""
    os.sync()
    for path in (path for top in tops for path in top.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cold(rig: Rig) -> Iterator[Result]:
    """The first grep of a day: sesfs has its cache on disk, and the kernel has nothing."""
    raw = rig.use_main_history()
    rig.sesfs("index")
    times: dict[str, list[float]] = {"all/": [], "chat/": [], "raw": []}
    for _ in range(3):
        for top, taken in times.items():
            evict(raw, rig.home / ".cache")
            start = time.perf_counter()
            with rig.mount() if top != "raw" else nullcontext() as mount:
                look(rig, "rg", f"{mount.dir}/{top}" if mount else raw)
                taken.append(time.perf_counter() - start)
    theirs = statistics.median(times.pop("raw"))
    for top, taken in times.items():
        yield Result(f"mount and `rg` over `{top}`, page cache emptied", statistics.median(taken), "s", "raw files", theirs)


def listing(rig: Rig) -> Iterator[Result]:
    """Many small sessions."""
    count = rig.size.small_sessions
    raw = rig.use_history(count, count * SMALL_SESSION_BYTES)
    rig.weigh("index")
    ours, theirs = [], []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        with rig.mount() as mount:
            lines = rig.run("ls", "-l", mount.dir / "all").count(b"\n")
            ours.append(time.perf_counter() - start)
        require(lines == count + 1, "sessions are missing")
        theirs.append(seconds(lambda: rig.run("ls", "-lR", raw)))
    work = "remount and `ls -l all`, small sessions"
    yield Result(work, statistics.median(ours), "s", "`ls -lR`", statistics.median(theirs), 3)


def huge(rig: Rig) -> Iterator[Result]:
    """One very long session."""
    raw = rig.use_history(1, rig.size.huge_bytes)
    parsing = seconds(lambda: rig.run("parse-lines", *raw.rglob("*.jsonl")))
    start = time.perf_counter()
    with rig.mount() as mount:
        look(rig, "grep -r", mount.dir / "all")
        first = time.perf_counter() - start
        yield Result("mount and first `grep -r`, one session", first, "s", "json-c parsing", parsing)
        wait_until(mount.is_indexed, 0.25)
        require(any((mount.dir / "search" / PHRASE).iterdir()), "search finds nothing")


def live(rig: Rig) -> Iterator[Result]:
    """From an agent's write to its message in the mount."""
    rig.use_history(rig.size.sessions, rig.size.sessions * SMALL_SESSION_BYTES)
    source = rig.home / "live/projects/demo/live.jsonl"
    source.parent.mkdir(parents=True)
    rig.sources += ["--source", f"claude-code={rig.home}/live"]

    def say(n: int) -> None:
        record = {"type": "user", "uuid": f"m{n}", "parentUuid": f"m{n - 1}"}
        with source.open("a") as file:
            print(json.dumps(record | {"message": {"content": f"message {n}."}}), file=file)

    def shows(mount: Mount, n: int) -> bool:
        return f"message {n}." in (mount.dir / "by-id/live/transcript.md").read_text()

    say(0)
    with rig.mount() as mount:
        waits = []
        for n in range(1, 31):
            time.sleep(0.03)
            say(n)
            waits.append(seconds(partial(wait_until, partial(shows, mount, n), 0.001)))
    yield Result("a live message shows, slowest of 30", max(waits), most=0.2)
