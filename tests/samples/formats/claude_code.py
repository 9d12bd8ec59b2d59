from collections import Counter
from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total

MARKS = ["projects"]

LEFT_OUT: dict[str, str] = {}


def said(root: Path) -> Reading:
    for path in root.glob("projects/**/*.jsonl"):
        said: dict[str, Lines] = {}
        for record in records(path):
            lines = blocks(record.get("message", {}).get("content"))
            if record.get("attachment", {}).get("type") == "queued_command":
                lines = blocks(record["attachment"]["prompt"])
            elif record.get("subtype") in ("local_command", "away_summary"):
                lines = count(record.get("content"))
            said[record.get("uuid")] = said.get(record.get("uuid"), Counter()) | lines
        yield path, total(said.values())
