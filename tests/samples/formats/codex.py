import re
from collections import Counter
from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total, unquoted
from scratch import Json

MARKS = ["sessions", "archived_sessions"]

LEFT_OUT: dict[str, str] = {}


def codex_item(item: Json) -> Lines:
    output = unquoted(item.get("output"))
    is_wrapped = isinstance(output, dict) and set(output) == {"output", "metadata"}
    lines = total(blocks(item.get(key)) for key in ("content", "summary"))
    lines += blocks(output["output"] if is_wrapped else item.get("output"))
    lines += count([unquoted(item.get(key)) for key in ("arguments", "input", "action")])
    return Counter({k: n for k, n in lines.items() if not re.fullmatch("</?image( .*)?>", k)})


def said(root: Path) -> Reading:
    for path in root.glob("*sessions/**/rollout-*.jsonl*"):
        items: Lines = Counter()
        events: Lines = Counter()
        is_own = True
        for record in records(path):
            kind, payload = record.get("type"), record.get("payload", record)
            if kind == "response_item" or payload is record:
                items += codex_item(payload)
            elif kind == "compacted":
                items += count(payload.get("message"))
            elif kind == "turn_context":
                is_own = True
            elif kind == "session_meta" and "subagent" in payload.get("source", ""):
                is_own = False  # until its first turn, the events are its parent's screen
            elif is_own and payload.get("type") in ("user_message", "agent_message"):
                events += count(payload.get("message"))
        yield path, items | events
