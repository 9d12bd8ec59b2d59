import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from raw import Lines, Reading, count, records, total
from scratch import Json, load

MARKS = ["tmp"]

LEFT_OUT = {
    "*.$set.messages{gemini}.content.text": "a rewritten list's copy, with thoughts run together",
    "*.toolCalls.description": "the tool's manual, or the screen's heading for a call",
    "*.toolCalls.displayName": "the screen's name for a tool",
    "*.toolCalls.resultDisplay*": "the screen's form of a result; a subagent has its own file",
}

SHELL = re.compile(r"^I ran the following shell command:\n```sh\n(.*?)\n```", re.DOTALL)


def gemini_messages(messages: Iterable[Json]) -> Lines:
    lines: Lines = Counter()
    by_call: dict[tuple[str, str], Lines] = {}
    for message in messages:
        content = message.get("content")
        parts = list(content) if isinstance(content, list) else [content]
        for call in message.get("toolCalls", []):
            parts += [{"functionCall": call}, *(call.get("result") or [])]
        own = count([[t["subject"], t["description"]] for t in message.get("thoughts", [])])
        if any(isinstance(part, dict) and part.get("thought") for part in parts):
            own.clear()  # the content has them too
        for part in parts:
            if not isinstance(part, dict):
                own += count(part)
                continue
            text = part.get("text", "")
            if part.get("thought"):  # a rewritten list joins the subject to the description
                text = re.sub(r"^\*\*(.*?)\*\* ", r"\1\n", text)
            own += count(text, [f"!{command}" for command in SHELL.findall(text)])
            for key, field in (("functionCall", "args"), ("functionResponse", "response")):
                if key in part:
                    by_call.setdefault((key, part[key].get("id")), count(part[key].get(field)))
        lines += own
    return lines + total(by_call.values())


def said(root: Path) -> Reading:
    for path in root.glob("tmp/*/chats/**/*.json*"):
        log = load(path)["messages"] if path.suffix == ".json" else list(records(path))
        lines = gemini_messages({entry["id"]: entry for entry in log if "id" in entry}.values())
        for entry in log:
            lines |= gemini_messages(entry.get("$set", {}).get("messages", []))
        yield path, lines
