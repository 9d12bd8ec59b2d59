#!/usr/bin/env python3
"""Checks from the raw side: each string of some length in the samples is shown, or is in a field
that formats/ lists with a reason."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from types import ModuleType

import fields
import formats
import raw
from scratch import Store, copied_stores, load, messages_of, new_home, print_table, sample_parser, sessions_in

SHORTEST = 16
COLUMNS = ["strings", "shown", "left out", "lost"]


def is_text(text: str) -> bool:
    """Ids, paths, signatures and encoded images are one ASCII word."""
    return len(text := text.strip()) >= SHORTEST and (" " in text or not text.isascii())


class Shown:
    """What some sessions show, in their messages and in their other files."""

    def __init__(self, sessions: list[Path]) -> None:
        values = [[messages_of(s), load(s / "meta.json")] for s in sessions]
        for branch in (b for session in sessions for b in (session / "branches").iterdir()):
            values.append([branch.name, load(branch / "settings.json"), load(branch / "plan.json")])
        values += [[mark.name for mark in (s / "bookmarks").iterdir()] for s in sessions]
        self.lines = {line.strip() for line in raw.count(values)}
        self.text = "\n".join(self.lines)

    def has(self, text: str) -> bool:
        """Wrappers' tags may have been dropped, and a line may stand within a longer one."""
        lines = (line.strip() for line in raw.count(text))
        parts = (p.strip() for n in lines if n not in self.lines for p in re.split(r"</?[\w-]+(?: \w+=\"[^\"]*\")*>", n))
        return all(part in self.text for part in parts)


def judge(found: fields.Strings, shown: Shown, module: ModuleType) -> Iterator[tuple[str, ...]]:
    """Gives a column of the table, the field or the reason, and the text."""
    for field, text in found:
        if not is_text(text):
            continue
        reason = reason_for(field, module)
        if reason:
            yield "left out", reason, text
        elif shown.has(text):
            yield "shown", field, text
        elif (inner := fields.nested(field, text, decoder_of(module))) is not None:
            yield from judge(inner, shown, module)
        elif pieces := getattr(module, "pieces", lambda _: None)(text):
            yield from judge(fields.in_value(field, pieces, decoder_of(module)), shown, module)
        else:
            yield "lost", field, text


@cache
def reason_for(field: str, module: ModuleType) -> str | None:
    return next((why for form, why in module.LEFT_OUT.items() if fnmatchcase(field, form)), None)


def decoder_of(module: ModuleType) -> fields.Decoder:
    return getattr(module, "decode", lambda _: None)


def own_files(store: Store, stores: list[Store]) -> list[Path]:
    """A store inside this one is checked by itself."""
    inner = [s.path for s in stores if store.path in s.path.parents]
    files = (p for p in store.path.rglob("*") if p.is_file() and p.name != "SOURCES.md")
    return sorted(p for p in files if not any(top in p.parents for top in inner))


def check_store(store: Store, files: list[Path], mount: Path, module: ModuleType) -> Iterator[tuple[str, ...]]:
    by_source: dict[Path | None, list[Path]] = defaultdict(list)
    for session in sessions_in(mount):
        by_source[Path(load(session / "meta.json")["source"])].append(session)
        by_source[None].append(session)
    shown_by = cache(lambda source: Shown(by_source[source]))
    for path in files:
        found = fields.in_file(store.path, path, decoder_of(module))
        yield from judge(found, shown_by(path if path in by_source else None), module)


def main() -> int:
    parser = sample_parser(__doc__)
    parser.add_argument("--reasons", action="store_true", help="count what is left out, by reason")
    arguments = parser.parse_args()
    modules = formats.modules(arguments.only)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    reasons: Counter[str] = Counter()
    with copied_stores(arguments.samples, modules) as stores:
        for store in stores:
            with new_home(arguments.build) as home, home.mounted(store) as mount:
                files = own_files(store, stores)
                for column, detail, text in check_store(store, files, mount, modules[store.agent]):
                    tallies[store.agent].update(["strings", column])
                    if column == "left out":
                        reasons[f"{store.agent}: {detail}"] += 1
                    elif column == "lost":
                        print(f"{store.agent}: {detail}: {text[:100]!r}", file=sys.stderr)
    for reason, times in sorted(reasons.items()) if arguments.reasons else []:
        print(f"{times:9} {reason}")
    return print_table(tallies, COLUMNS)["lost"] != 0


if __name__ == "__main__":
    sys.exit(main())
