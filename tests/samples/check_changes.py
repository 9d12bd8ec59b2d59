#!/usr/bin/env python3
"""Checks changes.diff and written/ from the raw side: git applies each patch to texts that stand in
the agents' own files, and each of Claude Code's edits is done again from its recorded hunks."""

import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import fields
import formats
import raw
from check_shown import decoder_of, own_files
from scratch import (
    Home,
    Json,
    Store,
    copied_stores,
    load,
    messages_of,
    new_home,
    print_table,
    sample_parser,
    sessions_in,
)

COLUMNS = ["patches", "written", "hidden", "verbatim", "derived", "replayed", "outside", "redone", "wrong"]


def recorded_texts(store: Store, files: list[Path], module: ModuleType) -> set[str]:
    texts = {""}
    for path in files:
        pending = list(fields.in_file(store.path, path, decoder_of(module)))
        while pending:
            field, text = pending.pop()
            texts.add(text)
            pending += fields.nested(field, text, decoder_of(module)) or []
    return texts


def files_in(top: Path) -> dict[Path, bytes]:
    return {p.relative_to(top): p.read_bytes() for p in top.rglob("*") if p.is_file()}


def check_patch(home: Home, session: Path, texts: set[str]) -> Counter[str]:
    """Undoing the patch gives the first texts. One that is no string of the raw files counts as derived."""
    patch, written = (session / "changes.diff").read_bytes(), files_in(session / "written")
    counts = re.search(rb"^# Texts .*: (\d+) as replayed, (\d+) changed", patch, re.M) or [0, 0, 0]
    tally = Counter(written=len(written), replayed=int(counts[1]), outside=int(counts[2]))
    tally["hidden"] = len(re.findall(rb"^# .*: not shown", patch, re.M))
    if b"\ndiff --git " not in patch:
        return tally
    work = home.path / "work"
    shutil.copytree(session / "written", work, copy_function=shutil.copyfile)
    home.run("git", "apply", "--reverse", session / "changes.diff", cwd=work)
    tally.update("verbatim" if text.decode() in texts else "derived" for text in files_in(work).values())
    home.run("git", "apply", session / "changes.diff", cwd=work)
    tally.update(patches=1, wrong=files_in(work) != written)
    shutil.rmtree(work)
    return tally


def claude_edits(source: Path) -> Iterator[tuple[str, Json]]:
    for record in raw.records(source):
        details = record.get("toolUseResult")
        if isinstance(details, dict) and "structuredPatch" in details:
            yield record["message"]["content"][0]["tool_use_id"], details


def redo(details: Json) -> str | None:
    """From the hunks, which sesfs does not replay. Claude Code writes their tabs as spaces."""
    if "content" in details or details.get("originalFile") is None:
        return details.get("content")
    lines = details["originalFile"].split("\n")
    for hunk in reversed(details["structuredPatch"]):
        start = hunk["oldStart"] - 1
        lines[start : start + hunk["oldLines"]] = [n[1:] for n in hunk["lines"] if n[:1] in " +"]
    return "\n".join(lines)


def words_by_line(text: str) -> list[list[str]]:
    return [line.split() for line in text.rstrip().split("\n")]


def check_claude_edits(session: Path) -> Counter[str]:
    meta = load(session / "meta.json")
    results = {m.get("tool_call_id"): m["id"] for m in messages_of(session)}
    tally: Counter[str] = Counter()
    for call, details in claude_edits(Path(meta["source"])):
        if call not in results or (expected := redo(details)) is None:
            continue
        path = Path(details["filePath"])
        name = path.relative_to(meta["cwd"]) if path.is_relative_to(meta["cwd"]) else f"@root{path}"
        file = session / f"@{results[call]}" / "written" / str(name).replace(".git/", "@.git/")
        is_right = file.exists() and words_by_line(file.read_text()) == words_by_line(expected)
        tally["redone" if is_right else "wrong"] += 1
        if not is_right:
            print(f"{file} is not what the recorded hunks give", file=sys.stderr)
    return tally


def main() -> int:
    arguments = sample_parser(__doc__).parse_args()
    modules = formats.modules(arguments.only)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with copied_stores(arguments.samples, modules) as stores:
        for store in stores:
            texts = cache(lambda s=store: recorded_texts(s, own_files(s, stores), modules[s.agent]))
            with new_home(arguments.build) as home, home.mounted(store) as mount:
                for session in sessions_in(mount):
                    if (session / "changes.diff").read_bytes().count(b"\n") > 1:
                        tallies[store.agent] += check_patch(home, session, texts())
                        if store.agent == "claude-code":
                            tallies[store.agent] += check_claude_edits(session)
    return print_table(tallies, COLUMNS)["wrong"] != 0


if __name__ == "__main__":
    sys.exit(main())
