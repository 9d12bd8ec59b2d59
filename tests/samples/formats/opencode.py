import contextlib
import json
import sqlite3
from pathlib import Path

from raw import Lines, Reading, count, total
from scratch import Json, load

MARKS = ["opencode.db", "storage", "exports"]

LEFT_OUT = {
    "*.json:.title": "the placeholder for a title is a time; meta.json has any other",
    "*.json:.info.title": "the placeholder for a title is a time; meta.json has any other",
    "*{user}.summary.title": "a heading for one turn, made for the screen",
    "*{tool}.state.title": "the screen's heading for a call",
    "*{tool}.state.metadata.*diff*": "the screen's diff of an edit, which is in the call",
}


def opencode_part(part: Json) -> Lines:
    state = part.get("state", {})
    return count(
        part.get("text"), part.get("prompt"), [state.get(k) for k in ("input", "output", "error")]
    )


def said(root: Path) -> Reading:
    for path in root.glob("exports/*.json"):
        yield path, total(opencode_part(p) for m in load(path)["messages"] for p in m["parts"])
    for path in root.glob("storage/session/*/*.json"):
        messages = map(load, root.glob(f"storage/message/{load(path)['id']}/*.json"))
        parts = (part for m in messages for part in root.glob(f"storage/part/{m['id']}/*.json"))
        yield path, total(opencode_part(load(part)) for part in parts)
    for path in root.glob("opencode.db"):
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            rows = db.execute("SELECT data FROM part").fetchall()
        yield path, total(opencode_part(json.loads(data)) for (data,) in rows)
