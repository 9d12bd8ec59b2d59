from pathlib import Path

from raw import Reading, chat_message, total
from scratch import load

MARKS = ["sessions.json"]

LEFT_OUT = {"*.json:.title": "an automatic title is the start of a prompt"}


def said(root: Path) -> Reading:
    for path in root.glob("*.json"):
        if path.name != "sessions.json":
            yield path, total(map(chat_message, load(path)["messages"]))
