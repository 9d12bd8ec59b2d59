from pathlib import Path

import downloads
from raw import Lines, Reading, blocks, count, total
from scratch import Json

MARKS = downloads.MARKS

LEFT_OUT = {"*.chat_messages.text": "a flattened copy of the blocks, shown only if there are none"}

decode = downloads.decode


def claude_message(message: Json) -> Lines:
    content = message.get("content") or [{"text": message["text"]}]
    trimmed = [{**b, "text": b.get("text", "").removeprefix(" ")} for b in content]
    documents = [a["extracted_content"] for a in message.get("attachments", [])]
    return blocks(trimmed) + count(documents, [block.get("prompt") for block in content])


def said(root: Path) -> Reading:
    for path, conversations in downloads.lists(root):
        yield path, total(claude_message(m) for c in conversations for m in c["chat_messages"])
