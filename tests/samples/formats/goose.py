import json
from pathlib import Path

from raw import Lines, Reading, count, records, total
from scratch import Json
from tables import rows

MARKS = ["sessions/sessions.db", "sessions/*.jsonl"]

LEFT_OUT = {
    "*:sessions.extension_data": "the extensions' settings, which may hold keys",
    "*:sessions.*ed_at": "a time",
    "*:messages.timestamp": "a time",
    "*:schema_version.applied_at": "a time",
}


def in_block(block: Json) -> Lines:
    call, outcome = block.get("toolCall", {}), block.get("toolResult", {})
    value = outcome.get("value", [])
    items = value if isinstance(value, list) else value["content"]
    return count(
        [block.get(key) for key in ("text", "thinking", "msg", "message")],
        call.get("value", {}).get("arguments"),
        outcome.get("error"),
        [i.get("text") for i in items if i.get("annotations", {}).get("audience") != ["user"]],
    )


def said(root: Path) -> Reading:
    imported = set()
    for path in root.glob("sessions/sessions.db"):
        imported = {row["id"] for row in rows(path, "SELECT id FROM sessions")}
        found = rows(path, "SELECT content_json FROM messages ORDER BY session_id, id")
        texts = [row["content_json"] for row in found]
        copies = {  # a prompt, the summary, the note, and the prompt again
            n
            for n in range(3, len(texts))
            if "Your context was compacted" in texts[n - 1] and texts[n] == texts[n - 3]
        }
        blocks = (b for n, text in enumerate(texts) if n not in copies for b in json.loads(text))
        yield path, total(map(in_block, blocks))
    for path in root.glob("sessions/*.jsonl"):
        if path.stem not in imported:
            yield path, total(in_block(b) for r in records(path) for b in r.get("content", []))
