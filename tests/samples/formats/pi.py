from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total
from scratch import Json

MARKS = ["sessions"]

LEFT_OUT: dict[str, str] = {}


def pi_entry(entry: Json) -> Lines:
    message = entry.get("message", entry)
    command = f"$ {message['command']}" if "command" in message else None
    return blocks(message.get("content")) + count(
        command, message.get("output"), message.get("summary")
    )


def said(root: Path) -> Reading:
    for path in root.glob("sessions/**/*.jsonl"):
        yield path, total(map(pi_entry, records(path)))
