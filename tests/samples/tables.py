"""Rows of the agents' databases, for the second readings in formats/."""

import contextlib
import sqlite3
from pathlib import Path

from scratch import Json


def rows(path: Path, query: str) -> list[dict[str, Json]]:
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query)]
