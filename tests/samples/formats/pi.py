from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total
from scratch import Json

MARKS = ["sessions"]

LEFT_OUT = {
    "*{toolResult}.details.diff": "the screen's diff of an edit, which is in the call",
    "*{toolCall}.partialJson": "the arguments again, as they were streamed",
}


def pi_entry(entry: Json) -> Lines:
    message = entry.get("message", entry)
    command = f"!{message['command']}" if "command" in message else None
    return blocks(message.get("content")) + count(
        command, message.get("output"), message.get("summary")
    )


def said(root: Path) -> Reading:
    for path in root.glob("sessions/**/*.jsonl"):
        yield path, total(map(pi_entry, records(path)))
