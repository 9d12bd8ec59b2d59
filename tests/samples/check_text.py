#!/usr/bin/env python3
"""Checks that a mount loses and doubles none of the text in real samples, and changes none."""

import hashlib
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import formats
import raw
from scratch import (
    Home,
    Store,
    copied_stores,
    load,
    load_lines,
    messages_of,
    new_home,
    print_table,
    sample_parser,
    sessions_in,
)

Faults = Iterator[str]
HEADING = re.compile(r"^## (?:user|assistant|system|tool) \[.* ([0-9a-f]{12})\]$", re.MULTILINE)
CONTROL = re.compile("[\0-\x08\x0a-\x1f\x7f-\x9f]")
COLUMNS = ["sessions", "messages", "lines", "files", "faults"]


def markdown_of(session: Path) -> str:
    files = [session / "transcript.md", session / "other-branches.md"]
    return "\n".join(path.read_bytes().decode() for path in files if path.exists())


def check_text(said: raw.Lines, sessions: list[Path]) -> Faults:
    messages = [message for session in sessions for message in messages_of(session)]
    shown = raw.total(
        raw.count(m["content"], m.get("reasoning"))
        + raw.count([call["arguments"] for call in m.get("tool_calls", [])])
        for m in messages
    )
    markdown = "\n".join(map(markdown_of, sessions))
    whole_lines = set(markdown.split("\n"))
    for line, times in said.items():
        if shown[line] != times:
            verdict = "lost" if shown[line] < times else "doubled"
            yield f"{verdict}: recorded {times}, shown {shown[line]}: {line[:80]!r}"
        elif line not in whole_lines and any(p not in markdown for p in CONTROL.split(line)):
            yield f"grep would miss {line[:80]!r}"
    if Counter(HEADING.findall(markdown)) != Counter(m["id"] for m in messages):
        yield "the Markdown files do not have each message once"


def check_sizes(session: Path, tally: Counter[str]) -> Faults:
    for folder, _, names in os.walk(session, followlinks=True):
        for path in (Path(folder, name) for name in names):
            promised, read = path.stat().st_size, len(path.read_bytes())
            tally["files"] += 1
            if promised != read:
                yield f"{path.relative_to(session)}: stat says {promised} bytes, read gave {read}"


def ids_on_main(session: Path) -> list[str]:
    return [message["id"] for message in load_lines(session / "branches/main/messages.jsonl")]


def check_idle_saves(session: Path, home: Home) -> Faults:
    for path in (session / "transcript.md", session / "messages.jsonl"):
        text = path.read_bytes()
        path.write_bytes(text)
        (session / "saved.tmp").write_bytes(text)
        (session / "saved.tmp").rename(path)
        if path.read_bytes() != text:
            yield f"{path.name} changed by being saved"
    journals = home.path / ".local/share/sesfs/sessions"
    if (journals / load(session / "meta.json")["id"] / "journal.jsonl").exists():
        yield "a save that changed nothing made a journal"


def check_forks(session: Path) -> Faults:
    before = ids_on_main(session)
    (session / "branches/trial").mkdir()
    (session / "branches/trial/append/user").write_text("one more")
    if [m["id"] for m in load_lines(session / "branches/trial/messages.jsonl")][:-1] != before:
        yield "a new branch does not start with main's messages"
    old = load_lines(session / "messages.jsonl")
    text = (session / "transcript.md").read_bytes()
    (session / "transcript.md").write_bytes(b"## user\n\nA new start\n\n" + text)
    new = load_lines(session / "messages.jsonl")
    if [m.get("origin") for m in new[1:]] != before:
        yield "a save that forks does not carry each message over"
    for field in ("role", "content", "reasoning", "tool_calls", "time", "usage"):
        if [m.get(field) for m in new[1:]] != [m.get(field) for m in old]:
            yield f"a save that forks alters some message's {field}"
    if ids_on_main(session) != before:
        yield "forking changed main's ids"


def check_mount(mount: Path, store: Store, home: Home, tally: Counter[str]) -> Faults:
    sessions = sessions_in(mount)
    sources = {session: Path(load(session / "meta.json")["source"]) for session in sessions}
    unchecked = set(sessions)
    for path, said in dict(formats.modules([store.agent])[store.agent].said(store.path)).items():
        held = [s for s in sessions if path in (sources[s], sources[s].parent)]
        unchecked -= set(held)
        tally["lines"] += said.total()
        yield from (f"{path.name}: {fault}" for fault in check_text(said, held))
    yield from (f"{session.name}: this script cannot read its source" for session in unchecked)
    for session in sessions:
        tally.update(sessions=1, messages=len(messages_of(session)))
        faults = [*check_sizes(session, tally), *check_idle_saves(session, home)]
        yield from (f"{session.name}: {fault}" for fault in faults)
    for session in sessions:  # last, since a write to a session gives its subagents journals too
        yield from (f"{session.name}: {fault}" for fault in check_forks(session))


def digests(top: Path) -> dict[Path, bytes]:
    return {p: hashlib.sha256(p.read_bytes()).digest() for p in top.rglob("*") if p.is_file()}


def check_store(store: Store, home: Home, tally: Counter[str]) -> Faults:
    before = digests(store.path)
    with home.mounted(store) as mount:
        yield from check_mount(mount, store, home, tally)
        ids = {session: ids_on_main(session) for session in sessions_in(mount)}
    shutil.rmtree(home.path / ".cache")
    with home.mounted(store) as mount:
        if ids != {session: ids_on_main(session) for session in sessions_in(mount)}:
            yield "names or ids differ at the next mount, without the cache"
    if digests(store.path) != before:
        yield "the agent's files changed"


def main() -> int:
    arguments = sample_parser(__doc__).parse_args()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with copied_stores(arguments.samples, formats.modules(arguments.only)) as stores:
        for store in stores:
            with new_home(arguments.build) as home:
                for fault in check_store(store, home, tallies[store.agent]):
                    tallies[store.agent]["faults"] += 1
                    print(f"{store.agent}: {fault}", file=sys.stderr)
    return print_table(tallies, COLUMNS)["faults"] != 0


if __name__ == "__main__":
    sys.exit(main())
