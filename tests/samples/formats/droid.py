from pathlib import Path

from raw import Reading, blocks, count, records, total

MARKS = ["sessions"]

LEFT_OUT: dict[str, str] = {}


def said(root: Path) -> Reading:
    for path in root.glob("sessions/**/*.jsonl"):
        yield path, total(
            blocks(record.get("message", {}).get("content")) + count(record.get("summaryText"))
            for record in records(path)
            if record.get("summaryKind") != "provider_switch_serialization"
        )
