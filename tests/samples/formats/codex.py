import re
from collections import Counter
from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total, unquoted
from scratch import Json

MARKS = ["sessions", "archived_sessions"]

LEFT_OUT = {
    "loose/*": "not where Codex has sessions; a catalogue of types, with its text taken out",
    "*{session_meta}.payload.base_instructions.text": "Codex's own prompt, the same in every thread",
    "*{turn_context}.payload.*instructions": "settings of a turn; an injected message has the text",
    "*.aggregated_output": "the screen's copy of a result, cut elsewhere; any other lines are shown",
    "*.image_tag": "the tag around an attached image",
    "*.local_images": "where an attached image came from",
    "*.parsed_cmd*": "the screen's summary of a command, which is in the call",
    "*.changes.*.unified_diff": "the screen's diff of a patch, which is in the call",
}

SHELL = re.compile(
    r"<user_shell_command>\n<command>\n(.*)\n</command>\n<result>\n(.*)</result>\n</user_shell_command>",
    re.DOTALL,
)


def pieces(text: str) -> Json:
    return {"image_tag": text} if re.fullmatch("<image name=.*>", text) else None


def codex_item(item: Json) -> Lines:
    output = unquoted(item.get("output"))
    is_wrapped = isinstance(output, dict) and set(output) == {"output", "metadata"}
    lines = total(blocks(item.get(key)) for key in ("content", "summary"))
    if item.get("role") == "user" and (shell := SHELL.fullmatch(item["content"][0].get("text", ""))):
        return count(f"!{shell[1]}", shell[2])
    lines += blocks(output["output"] if is_wrapped else item.get("output"))
    lines += count([unquoted(item.get(key)) for key in ("arguments", "input", "action")])
    return Counter({k: n for k, n in lines.items() if not re.fullmatch("</?image( .*)?>", k)})


def said(root: Path) -> Reading:
    for path in root.glob("*sessions/**/rollout-*.jsonl*"):
        items: Lines = Counter()
        events: Lines = Counter()
        for record in records(path):
            kind, payload = record.get("type"), record.get("payload", record)
            if kind == "response_item" or payload is record:
                items += codex_item(payload)
            elif kind == "compacted":
                items += count(payload.get("message"))
            elif payload.get("type") in ("user_message", "agent_message"):
                events += count(payload.get("message"))
        yield path, items | events
