"""The rows that read agents' histories."""

import json
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rig import MB, Mount, Result, Rig, medians, require, seconds, wait_until

PHRASE = "connection refused by upstream"  # make-history plants it
QUESTIONS = ("why upstream refuses connections", "upstraem conection refusal")
TOOLS = {"rg": ("rg", "-F", PHRASE), "grep -r": ("grep", "-rF", PHRASE)}
ROUNDS = 7
SMALL_SESSION_BYTES = 4_000


def size_of(top: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in top.rglob(pattern))


def repeated(rig: Rig, mount: Mount, raw: Path, copy: Path, label: str) -> Iterator[Result]:
    for tool, command in TOOLS.items():
        works = [partial(rig.run, *command, top) for top in (mount.dir / "all", copy, raw)]
        require(works[0]().count(b"\n") == works[1]().count(b"\n"), "the copy has other matches")
        ours, plain, theirs = medians(ROUNDS, *works)
        work = f"repeated `{tool}`{label}"
        if not label:
            yield Result(work, ours, "s", "raw files", theirs, 0.8)
        yield Result(work, ours, "s", "plain copy", plain, 1.5 if label else 2.2)


def searching(rig: Rig, mount: Mount, raw: Path) -> Iterator[Result]:
    query = f'"{PHRASE}"'
    hits = json.loads(rig.sesfs("search", query, "--json", "--limit", "0"))
    lines = rig.run(*TOOLS["rg"], mount.dir / "all").count(b"\n")
    require(0 < len(hits) <= lines <= len(hits) + 1 + lines // 50, "search and rg disagree")
    ours, theirs = medians(
        3 * ROUNDS, partial(rig.sesfs, "search", query), partial(rig.run, *TOOLS["rg"], raw)
    )
    yield Result("`sesfs search` for a phrase", ours, "s", "`rg`, raw files", theirs, 0.05)
    for question in QUESTIONS:
        require(bool(json.loads(rig.sesfs("recall", question, "--json"))), "recall finds nothing")
        recalling, phrase = medians(
            3 * ROUNDS, partial(rig.sesfs, "recall", question), partial(rig.sesfs, "search", query)
        )
        yield Result(f"`sesfs recall {question}`", recalling, "s", "that search", phrase, 2)
    index = size_of(rig.home / ".cache/sesfs/search", "*") / MB
    yield Result("search index", index, "MB", "raw files", size_of(raw, "*.jsonl") / MB, 0.1)


def browsing(rig: Rig, mount: Mount, raw: Path) -> Iterator[Result]:
    """Reading the agents' files or the parsed cache would show in the bytes that the mount reads."""
    counts = Path(f"/proc/{mount.pid}/io")
    before = int(counts.read_text().split()[1])
    rig.run("find", *(mount.dir / name for name in ("by-date", "by-git-branch", "by-project", "chat/")))
    rig.run("cat", mount.dir / "index.tsv")
    read = (int(counts.read_text().split()[1]) - before) / MB
    yield Result("bytes read for the listings", read, "MB", "raw files", size_of(raw, "*.jsonl") / MB, 0.001)


def grep(rig: Rig) -> Iterator[Result]:
    """The first and repeated greps, search, and an idle mount."""
    raw = rig.use_history(rig.size.sessions, rig.size.raw_bytes)
    copy = rig.home / "copy"
    rig.run(*TOOLS["rg"], raw)
    parsing = seconds(lambda: rig.run("parse-lines", *sorted(raw.rglob("*.jsonl"))))
    start = time.perf_counter()
    with rig.mount() as mount:
        rig.run(*TOOLS["grep -r"], mount.dir / "all")
        first = time.perf_counter() - start
        yield Result("mount and first `grep -r`", first, "s", "json-c parsing", parsing, 1.5)
        indexing = seconds(lambda: wait_until(mount.is_indexed, 0.25))
        yield Result("indexing in the mount, after that", indexing)
        rig.run("cp", "-r", mount.dir / "all", copy)
        rig.run("sync", "--file-system", copy)
        text = size_of(copy, "transcript.md") / MB
        yield Result("transcripts", text, "MB", "raw files", size_of(raw, "*.jsonl") / MB)
        yield from repeated(rig, mount, raw, copy, "")
        yield from searching(rig, mount, raw)
        before = mount.cpu_seconds()
        time.sleep(rig.size.idle_seconds)
        idle = (mount.cpu_seconds() - before) * 60 / rig.size.idle_seconds
        yield Result("CPU per idle minute", idle, most=0.1)
    with rig.mount("--read-only") as mount:
        yield from browsing(rig, mount, raw)
        yield from repeated(rig, mount, raw, copy, ", `--read-only`")
    rig.weigh("search", PHRASE)
    rig.weigh("stats")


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
        rig.run(*TOOLS["grep -r"], mount.dir / "all")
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
