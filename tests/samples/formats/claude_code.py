import re
from collections import Counter
from pathlib import Path

from raw import Lines, Reading, blocks, count, records, total
from scratch import Json

MARKS = ["projects"]
NOTIFICATION = "<task-notification>"

LEFT_OUT = {
    "*.toolUseResult*": "a second copy of a result, with the file as it was and a patch",
    "*.todos.*": "a second copy of the to-do list",
    "*.planContent": "a second copy of the plan",
    "*{bash_progress}*": "a command's output so far; its result has all of it",
    "*{hook_progress}*": "hooks' commands and output",
    "*{stop_hook_summary}*": "hooks' commands and output",
    "*.attachment{hook_*": "hooks' commands and output",
    "*:{system}.content": "hooks' commands and output",
    "*.attachment{skill_listing}*": "the program's lists of its skills and tools",
    "*.attachment{deferred_tools_delta}*": "the program's lists of its skills and tools",
    "*compact_boundary}.content": "a notice for the screen",
    "*.command_message": "a notice for the screen",
    "*:{queue-operation}.content.notification": "a task's notice that never left the queue",
    "*:{last-prompt}*": "a second copy of a prompt's start",
    "*:{summary}.summary": "an earlier title, or that of another session",
}


def as_typed(text: str) -> str:
    """A command is shown as it was typed, without its tags."""
    if shell := re.fullmatch("<bash-input>(.*)</bash-input>", text, re.DOTALL):
        return f"!{shell[1]}"
    tags = dict(re.findall("<command-(name|args)>(.*?)</command-", text, re.DOTALL))
    is_command = text.startswith("<command-") and "name" in tags
    return f"/{tags['name'].lstrip('/')} {tags.get('args', '')}".strip() if is_command else text


def pieces(text: str) -> Json:
    if text.startswith(NOTIFICATION):
        return {"notification": text.removeprefix(NOTIFICATION)}
    if text.startswith("<command-") and as_typed(text) != text:
        return {"typed": as_typed(text), "command_message": re.findall("<command-message>(.*?)</", text)}
    return None


def lines_of(record: Json) -> Lines:
    content = record.get("message", {}).get("content")
    if record.get("attachment", {}).get("type") == "queued_command":
        content = record["attachment"]["prompt"]
    elif record.get("subtype") in ("local_command", "away_summary"):
        content = record.get("content")
    return count(as_typed(content)) if isinstance(content, str) else blocks(content)


def queued(path: Path) -> tuple[Lines, Lines]:
    """What the tree may have again; and what the model took in mid-turn, with no record in the tree."""
    waiting: list[Lines] = []
    sent: Lines = Counter()
    taken_in: Lines = Counter()
    attached: Lines = Counter()
    for record in records(path):
        operation = record.get("operation")
        if operation == "enqueue":
            waiting.append(blocks(record.get("content")))
        elif operation and waiting:
            (taken_in if operation == "remove" else sent).update(waiting.pop(0))
        elif record.get("attachment", {}).get("type") == "queued_command":
            attached += lines_of(record)
    return sent + total(w for w in waiting if NOTIFICATION not in w), taken_in - attached


def said(root: Path) -> Reading:
    with_own_file = {path.stem.removeprefix("agent-") for path in root.glob("**/agent-*.jsonl")}
    for path in root.glob("projects/**/*.jsonl"):
        by_uuid: dict[str, Lines] = {}
        for record in records(path):
            data = record.get("data", {})
            inner = []
            if data.get("type") == "agent_progress" and data.get("agentId") not in with_own_file:
                inner = [*data.get("normalizedMessages", []), data["message"]]
            for each in (record, *inner):
                by_uuid[each.get("uuid")] = by_uuid.get(each.get("uuid"), Counter()) | lines_of(each)
        sent, taken_in = queued(path)
        yield path, (total(by_uuid.values()) | sent) + taken_in
