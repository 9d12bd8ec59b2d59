"""An invented data export of ChatGPT: one conversation, with a call and a reply that was retried."""

import json
import zipfile
from pathlib import Path

from talk import Entry, Json, Talk, call

ID = "7a1de5c0-0000-4000-8000-000000000001"
PROMPT = "Question 0: work out the time of high tide."
THOUGHT = "Add it up."
CODE = "print(6 * 60 + 12)"

TALK: Talk = [
    Entry("user", PROMPT),
    call("code", "python", {"input": CODE}),
    Entry("result", "372", "code"),
    Entry("reply", "At twelve past six."),
]


def node(parent: str, role: str, content: Json, recipient: str = "all") -> Json:
    author = {"role": role, "name": "python" if role == "tool" else None}
    return {"parent": parent, "message": {"author": author, "recipient": recipient, "content": content}}


def text(words: str) -> Json:
    return {"content_type": "text", "parts": [words]}


def write_export(path: Path) -> None:
    mapping = {
        "root": {"parent": None, "message": None},
        "prompt": node("root", "user", text(PROMPT)),
        "retried": node("prompt", "assistant", text("I cannot tell.")),
        "thought": node("prompt", "assistant", {"content_type": "thoughts", "thoughts": [{"content": THOUGHT}]}),
        "code": node("thought", "assistant", {"content_type": "code", "text": CODE}, recipient="python"),
        "output": node("code", "tool", {"content_type": "execution_output", "text": "372"}),
        "reply": node("output", "assistant", text(TALK[-1].text)),
    }
    mapping["reply"]["message"]["metadata"] = {"model_slug": "gpt-4o"}
    times = {"create_time": 1740000000, "update_time": 1740000060}
    conversation = {"conversation_id": ID, "title": "Tides", **times, "current_node": "reply", "mapping": mapping}
    with zipfile.ZipFile(path, "w") as export:
        export.writestr("conversations.json", json.dumps([conversation]))
