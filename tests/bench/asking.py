"""The rows for commands that answer a question about the whole history. Each is a whole process."""

import json
import shutil
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reading import PHRASE, ROUNDS, look
from rig import MB, Result, Rig, cpu_seconds, medians, require, size_of

QUESTIONS = ("why permissions were denied", "permision deneid")
BLAMED_LINES = 2_000


def make_blamed_file(rig: Rig, mount: Path) -> Path:
    """The file that most sessions changed, as the last left it; and others after it, up to the length."""
    changed = {link.parent for link in (mount / "by-file").glob("*/**/*") if link.is_symlink()}
    lines: list[bytes] = []
    names = []
    for place in sorted(changed, key=lambda place: (-len(list(place.iterdir())), place)):
        name = Path(*place.relative_to(mount / "by-file").parts[1:])
        written = max(place.iterdir()) / "written" / name
        if written.is_file() and len(lines) < BLAMED_LINES:
            lines += written.read_bytes().splitlines(keepends=True)
            names.append(name)
    require(len(lines) >= BLAMED_LINES, "the sessions wrote too little")
    file = rig.home / "clone" / names[0]
    file.parent.mkdir(parents=True)
    file.write_bytes(b"".join(lines[:BLAMED_LINES]))
    return file


def search(rig: Rig) -> Iterator[Result]:
    """Search, recall and blame, once indexed."""
    raw = rig.use_main_history()
    query = f'"{PHRASE}"'
    rig.weigh("index")
    hits = json.loads(rig.sesfs("search", query, "--json", "--limit", "0"))
    with rig.mount() as mount:
        lines = rig.run("rg", "-iF", PHRASE, mount.dir / "all", mount.dir / "subagents").count(b"\n")
        file = make_blamed_file(rig, mount.dir)
    require(0 < len(hits) <= lines <= 2 * len(hits), "search and rg disagree")
    require(bool(json.loads(rig.sesfs("blame", "--json", file))), "blame finds nothing")
    searching = partial(rig.sesfs, "search", query)
    phrase, blame, theirs = medians(3 * ROUNDS, searching, partial(rig.sesfs, "blame", file), partial(look, rig, "rg", raw))
    yield Result("`sesfs search` for a phrase", phrase, "s", "`rg`, raw files", theirs)
    yield Result("`sesfs blame` of 2,000 lines", blame, "s", "`rg`, raw files", theirs, 0.2)
    for question in QUESTIONS:
        require(bool(json.loads(rig.sesfs("recall", question, "--json"))), "recall finds nothing")
        recalling, phrase = medians(3 * ROUNDS, partial(rig.sesfs, "recall", question), searching)
        yield Result(f"`sesfs recall {question}`", recalling, "s", "that search", phrase, 2)
    index = size_of(rig.home / ".cache/sesfs/search", "*") / MB
    yield Result("index on disk", index, "MB", "raw files", size_of(raw, "*.jsonl") / MB, 0.12)


def stats(rig: Rig) -> Iterator[Result]:
    """From an empty cache, in CPU time. ccusage is timed too if it is on PATH."""
    raw = rig.use_main_history()
    peer = ("env", f"CLAUDE_CONFIG_DIR={raw}", "ccusage", "daily", "--offline", "--json")
    ours, theirs = [], []
    for _ in range(3):
        shutil.rmtree(rig.home / ".cache", ignore_errors=True)
        ours.append(cpu_seconds(lambda: rig.weigh("stats")))
        if shutil.which("ccusage"):
            theirs.append(cpu_seconds(lambda: require(b"totalTokens" in rig.run(*peer), "ccusage finds nothing")))
    baseline = ("ccusage", statistics.median(theirs), 1.5) if theirs else ()
    yield Result("CPU for `sesfs stats`, empty cache", statistics.median(ours), "s", *baseline)
