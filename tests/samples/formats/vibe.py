from pathlib import Path

from raw import Reading, chat_message, records, total
from scratch import load

MARKS = ["session_*/meta.json"]

LEFT_OUT = {"*meta.json:.title": "an automatic title is the start of the first message"}


def said(root: Path) -> Reading:
    for path in root.glob("**/messages.jsonl"):
        if path.parent.parent == root or path.parent.parent.name == "agents":
            prompt = load(path.with_name("meta.json")).get("system_prompt") or {}
            yield path.parent, total(map(chat_message, [prompt, *records(path)]))
