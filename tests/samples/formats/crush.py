import json
from pathlib import Path

from raw import Lines, Reading, count, total, unquoted
from scratch import Json
from tables import rows

MARKS = ["crush.db"]

LEFT_OUT = {
    "*:files.content": "whole copies of edited files, for Crush's own display of changes",
    "*:messages.parts{tool_result}.data.metadata": "the result again, as the screen draws it",
    "*:goose_db_version.tstamp": "a time",
}


def in_part(data: Json) -> Lines:
    keys = ("text", "thinking", "content", "message", "details", "output")
    return count([data.get(key) for key in keys], unquoted(data.get("input")))


def said(root: Path) -> Reading:
    for path in root.glob("crush.db"):
        found = rows(path, "SELECT parts FROM messages WHERE session_id NOT LIKE 'title-%'")
        yield path, total(in_part(p["data"]) for row in found for p in json.loads(row["parts"]))
