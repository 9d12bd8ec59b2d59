"""Every string in an agent's directory, found with no knowledge of its format.

A field is the file's path, a colon, and the keys down to the string. Each object that has a
"type", "subtype" or "role" adds it in braces, and a database starts with its table and column:

    projects/p/1.jsonl:{user}.message{user}.content{tool_result}.content
"""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from raw import records
from scratch import Json

Decoder = Callable[[bytes], Json]
Strings = Iterator[tuple[str, str]]


def in_value(field: str, value: Json, decode: Decoder) -> Strings:
    if isinstance(value, bytes):
        decoded = decode(value)
        yield from in_value(field, value.decode(errors="replace") if decoded is None else decoded, decode)
    elif isinstance(value, str):
        yield field, value
    elif isinstance(value, list):
        for element in value:
            yield from in_value(field, element, decode)
    elif isinstance(value, dict):
        types = [value[k] for k in ("type", "subtype", "role") if isinstance(value.get(k), str)]
        field += "".join(f"{{{name}}}" for name in types)
        for key, member in value.items():
            yield from in_value(f"{field}.{key}", member, decode)


def nested(field: str, text: str, decode: Decoder) -> Strings | None:
    """The strings in a text that is itself JSON, or None."""
    with contextlib.suppress(ValueError):
        if isinstance(inner := json.loads(text), (dict, list)):
            return in_value(field, inner, decode)
    return None


def in_database(name: str, path: Path, decode: Decoder) -> Strings:
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            rows = db.execute(f'SELECT * FROM "{table}"')
            for row in rows:
                for (column, *_), value in zip(rows.description, row):
                    yield from in_value(f"{name}:{table}.{column}", value, decode)


def in_file(root: Path, path: Path, decode: Decoder) -> Strings:
    name, data = str(path.relative_to(root)), path.read_bytes()
    if data.startswith(b"SQLite format 3\0"):
        yield from in_database(name, path, decode)
    elif ".jsonl" in path.suffixes:
        yield from in_value(f"{name}:", list(records(path)), decode)
    else:
        yield from in_value(f"{name}:", data.removeprefix(b"\xef\xbb\xbf"), decode)
