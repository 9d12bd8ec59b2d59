from pathlib import Path

from raw import Reading, chat_message, records, total

MARKS = ["sessions/sessions.json"]

LEFT_OUT: dict[str, str] = {}


def said(root: Path) -> Reading:
    for path in root.glob("sessions/*.jsonl"):
        yield path, total(map(chat_message, records(path)))
