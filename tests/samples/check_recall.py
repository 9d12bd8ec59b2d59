#!/usr/bin/env python3
"""Counts how often `sesfs recall` puts the right session first, and among the first five."""

import argparse
import json
import sys
from pathlib import Path

from scratch import Store, new_home


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("history", type=Path, help="a Claude Code directory")
    parser.add_argument("questions", type=Path, help="lines of an id's start, a tab and a question")
    parser.add_argument("--command", default="recall", choices=["recall", "search"])
    arguments = parser.parse_args()
    store = Store("claude-code", arguments.history.resolve())
    places = []
    with new_home(arguments.build) as home:
        for line in arguments.questions.read_text().splitlines():
            wanted, question = line.split("\t")
            found = json.loads(home.run("sesfs", arguments.command, "--json", question, *store.options))
            ids = list(dict.fromkeys(hit["session_id"][: len(wanted)] for hit in found))
            places.append(ids.index(wanted) + 1 if wanted in ids else 0)
            if places[-1] != 1:
                print(f"place {places[-1] or 'none'}: {question}", file=sys.stderr)
    among_five = sum(1 <= place <= 5 for place in places)
    print(f"of {len(places)}: {places.count(1)} first, {among_five} among the first five")
    return 0


if __name__ == "__main__":
    sys.exit(main())
