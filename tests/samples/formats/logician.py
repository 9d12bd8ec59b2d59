from pathlib import Path

from raw import Lines, Reading, chat_message, count, records, total
from scratch import Json

MARKS = ["sessions/sessions"]

LEFT_OUT: dict[str, str] = {}


def logician_turn(turn: Json) -> Lines:
    chunks = (turn.get("assistantMessage") or {}).get("chunks", [])
    return count(
        (turn.get("userMessage") or {}).get("content"),
        [[chunk.get("contentText"), chunk.get("tool", {}).get("result")] for chunk in chunks],
    )


def said(root: Path) -> Reading:
    for path in root.glob("sessions/sessions/*/messages.jsonl"):
        entries = list(records(path))
        turns = {e["data"]["id"]: e["data"] for e in entries if e.get("customType") == "tui_turn"}
        lines = total(chat_message(e.get("message", e)) + count(e.get("summary")) for e in entries)
        yield path.parent, lines | total(map(logician_turn, turns.values()))
