#!/usr/bin/env python3
"""Compares `sesfs blame` with an outside answer, and asks it about files that no call names."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path

from scratch import Home, Store, new_home


def authors(home: Home, store: Store, file: Path) -> dict[int, str]:
    found = json.loads(home.run("sesfs", "blame", "--json", file, *store.options))
    return {one["line"]: one.get("root_id", one["session_id"])[:8] for one in found}


def read_answers(table: Path) -> dict[str, dict[int, list[str]]]:
    answers: dict[str, dict[int, list[str]]] = {}
    for row in table.read_text().splitlines()[1:]:
        file, lines, sessions = row.split("\t")
        answers.setdefault(file, {}).update({int(n): sessions.split(",") for n in lines.split(",")})
    return answers


def edited_paths(history: Path) -> set[str]:
    """From the raw bytes, so that it owes nothing to the reader."""
    call = re.compile(rb'"name":"(?:Edit|Write|MultiEdit)","input":\{[^{]{0,40}?"file_path":"([^"]+)"')
    result = re.compile(rb'"toolUseResult":\{(?:"type":"(?:create|update)",)?"filePath":"([^"]+)"')
    return {
        path.decode()
        for file in history.rglob("*.jsonl")
        for pattern in (call, result)
        for path in pattern.findall(file.read_bytes())
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("history", type=Path, help="a Claude Code directory")
    parser.add_argument("tree", type=Path, help="the repository's files")
    parser.add_argument("answers", type=Path, help="a header, then a file, its lines and their sessions")
    arguments = parser.parse_args()
    store, tree = Store("claude-code", arguments.history.resolve()), arguments.tree.resolve()
    edited = edited_paths(store.path)
    tally: Counter[str] = Counter()
    with new_home(arguments.build) as home:
        for file, right in read_answers(arguments.answers).items():
            found = authors(home, store, tree / file)
            tally["listed"] += len(right)
            tally["answered"] += sum(line in found for line in right)
            tally["right"] += sum(found.get(line) in right[line] for line in right)
        for path in sorted(tree.rglob("*.go")):
            if not any(one.endswith(f"/{path.relative_to(tree)}") for one in edited):
                found = authors(home, store, path)
                tally.update(untouched=1, claimed=bool(found), claimed_lines=len(found))
                if found:
                    print(f"{path.relative_to(tree)}: {len(found)} lines", file=sys.stderr)
    print(
        f"of {tally['listed']} lines: {tally['answered']} answered, {tally['right']} right"
        f" ({tally['right'] / tally['listed']:.1%} of all, {tally['right'] / tally['answered']:.1%} of the answers)"
    )
    print(f"of {tally['untouched']} files that no call names: {tally['claimed']} answered, in {tally['claimed_lines']} lines")
    return 0


if __name__ == "__main__":
    sys.exit(main())
