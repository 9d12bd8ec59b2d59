"""The rows for sessions with very many of one thing, and for a message past the limit."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rig import Result, Rig, medians, require, seconds
from writing import leave_history_alone, make_session

GROWTH_MOST = 15  # for ten times as many


def record(uuid: str, parent: str | None, role: str, content: object) -> str:
    message = {"id": "reply", "role": role, "content": content}
    fields = {"type": role, "uuid": uuid, "parentUuid": parent, "message": message}
    return json.dumps({**fields, "timestamp": "2026-03-04T05:06:07Z"}) + "\n"


def parallel_calls(number: int) -> Iterator[str]:
    yield record("call-1", None, "user", "Look everywhere.")
    for n in range(number):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"path": f"f{n}"}}
        yield record(f"call{n}", f"call{n - 1}", "assistant", [call])
    for n in range(number):
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": "empty"}
        yield record(f"result{n}", f"call{n}", "user", [result])


def rewinds(number: int) -> Iterator[str]:
    for n in range(number):
        for name in ("left", "kept"):
            yield record(f"{name}{n}", f"kept{n - 1}" if n else None, "user", f"{name} {n}")


def read_anew(rig: Rig, source: str, file: str) -> None:
    shutil.rmtree(rig.home / ".cache", ignore_errors=True)
    shown = rig.sesfs("cat", f"last/{file}", "--source", f"claude-code={rig.home / source}")
    require(bool(shown), f"{file} is empty")


def mark(session: Path, number: int) -> None:
    for n in range(number):
        (session / f"bookmarks/b{n}").mkdir()


def many(rig: Rig) -> Iterator[Result]:
    """Each against the same with a tenth as many."""
    numbers = (rig.size.long_messages // 10, rig.size.long_messages // 100)
    for shape, file in ((parallel_calls, "transcript.md"), (rewinds, "tree.txt")):
        sources = [f"{shape.__name__}{number}" for number in numbers]
        for source, number in zip(sources, numbers):
            (rig.home / source / "projects/p").mkdir(parents=True)
            (rig.home / source / "projects/p/s.jsonl").write_text("".join(shape(number)))
        ours, fewer = medians(7, *(partial(read_anew, rig, source, file) for source in sources))
        work = f"`{file}` of many {shape.__name__.replace('_', ' ')}, empty cache"
        yield Result(work, ours, "s", "a tenth as many", fewer, GROWTH_MOST)
    leave_history_alone(rig)
    with rig.mount() as mount:
        sessions = [make_session(rig, mount, f"s{number}", 2) for number in numbers]
        ours, fewer = (seconds(partial(mark, *each)) for each in zip(sessions, numbers))
    yield Result("making many bookmarks", ours, "s", "a tenth as many", fewer, GROWTH_MOST)


def oversize(rig: Rig) -> Iterator[Result]:
    """A message of 300 MB. Its first 256 MiB are kept, so writing those is the baseline."""
    text = rig.home / "text"
    text.write_bytes(b"x" * 300_000_000)
    copy = ("dd", f"if={text}", f"of={rig.home}/copy", "bs=1M", "count=256", "conv=fdatasync")
    direct = seconds(partial(rig.run, *copy))
    with rig.mount() as mount:
        appender = make_session(rig, mount, "s", 2) / "append/user"
        ours = seconds(partial(rig.run, "sh", "-c", '! cat "$1" >"$2"', "-", text, appender))
        require("256 MiB" in (mount.dir / "errors.log").read_text(), "it was not refused")
    yield Result("refusing a message of 300 MB", ours, "s", "`dd` of 256 MiB, synced", direct)
