import re
from pathlib import Path

import downloads
from raw import Lines, Reading, count, total, unquoted
from scratch import Json

MARKS = downloads.MARKS

LEFT_OUT = {
    "*.metadata.search_result_groups*": "the hits of a search, which the reply links to",
    "*.metadata.content_references*": "details of a citation, which becomes a link",
    "*.metadata.citations*": "details of a citation, which becomes a link",
    "*.metadata.image_results*": "pictures that a search found",
    "*.metadata.dalle.*": "the call's prompt again",
    "*.metadata.finished_text": "how long the model thought",
}


def linked(message: Json, text: Json) -> Json:
    """A reply's text, with a link in place of each citation."""
    if not isinstance(text, str):
        return text.get("text")
    references = message["metadata"].get("content_references", [])
    links = {reference["matched_text"]: reference.get("alt") for reference in references}
    return re.sub("\ue200.*?\ue201|[\ue203\ue204]", lambda mark: links.get(mark[0]) or "", text)


def parts(message: Json) -> list[Json]:
    return [linked(message, part) for part in message["content"].get("parts", [])]


def messages(conversations: Json) -> list[Json]:
    return [n["message"] for c in conversations for n in c["mapping"].values() if n["message"]]


def decode(data: bytes) -> Json:
    """As in the file, but for the citations."""
    value = downloads.decode(data)
    for message in messages(value) if isinstance(value, list) else []:
        if message["metadata"].get("content_references"):
            message["content"]["parts"] = parts(message)
    return value


def chatgpt_message(message: Json) -> Lines:
    content = message["content"]
    texts = [*parts(message), content.get("text"), content.get("result")]
    if message.get("recipient", "all") != "all":
        return count([unquoted(text) for text in texts])
    instructions = [content.get("user_profile"), content.get("user_instructions")]
    lines = count(texts, content.get("thoughts"), instructions)
    return lines or count(message["metadata"].get("user_context_message_data"))


def said(root: Path) -> Reading:
    for path, conversations in downloads.lists(root):
        yield path, total(map(chatgpt_message, messages(conversations)))
