import re
from pathlib import Path

from raw import Lines, Reading, blocks, count, total, unquoted
from scratch import Json, load

MARKS = ["tasks", "sessions"]

LEFT_OUT: dict[str, str] = {
    "tasks/*/task_metadata.json:*host_name": "the name of the editor",
    "sessions/*{tool_result}.content.query": "repeats the call's arguments",
    "sessions/*.json:.metadata.title": 'shown as the title or the preview, less " (fork)"',
}

TYPED = re.compile(r"^(?:.*\n)?<(task|feedback|answer|user_message)>\n")
CALL = re.compile(r"<(thinking|[a-z]+(?:_[a-z]+)+)>(.*?)</\1>", re.DOTALL)
ARGUMENT = re.compile(r"<(?!args>|file>)([a-z_]+)>(.*?)</\1>", re.DOTALL)


def reply_text(text: str) -> Lines:
    parts = [CALL.sub("\n", text)]
    for name, inside in CALL.findall(text):
        parts += [inside] if name == "thinking" else [v for _, v in ARGUMENT.findall(inside)]
    return count(parts)


def user_text(text: str) -> Lines:
    """Whether a wrapper's tags are shown is not what this checks."""
    lines = count(text)
    if typed := TYPED.match(text.strip()):
        del lines[f"<{typed[1]}>"], lines[f"</{typed[1]}>"]
    return lines


def task_message(message: Json) -> Lines:
    content = message["content"]
    if message.get("isSummary") or isinstance(content, str):
        return blocks(content)
    read = reply_text if message["role"] == "assistant" else user_text
    inner = [i for b in content if isinstance(b.get("content"), list) for i in b["content"]]
    return total(
        read(block["text"]) if block["type"] == "text" else blocks([block])
        for block in content + inner
        if not isinstance(block.get("content"), list)
    )


def screen_only(history: list[Json], screen: list[Json]) -> Lines:
    """The reasoning, and all that a summary without an id has deleted from the history."""
    cut = max((m["ts"] for m in history if m.get("isSummary") and "condenseId" not in m), default=0)
    requests = [e for e in screen if e.get("say") == "api_req_started" and e["ts"] < cut]
    lines = count([e["text"] for e in screen if e.get("say") == "reasoning"])
    for entry in requests[1:-1]:
        sent = unquoted(entry["text"])["request"]
        lines += count(re.sub(r"</?user_message>", "", sent))
    for entry in (e for e in screen[1:] if requests and e["ts"] < requests[-1]["ts"]):
        lines += count(entry.get("contextCondense"))
        if entry.get("say") == "text" or entry.get("ask") in ("command", "tool", "use_mcp_server"):
            lines += count(unquoted(entry["text"]))
    return lines


def tasks(root: Path) -> Reading:
    for path in root.glob("tasks/*/api_conversation_history.json"):
        history, screen = load(path), path.with_name("ui_messages.json")
        lines = total(map(task_message, history))
        yield path, lines + screen_only(history, load(screen) if screen.exists() else [])


def session_block(block: Json) -> Lines:
    if block["type"] != "tool_result":
        block = {**block, "text": re.sub(r"</?user_input[^>]*>", "", block.get("text", ""))}
        return blocks([block]) + count(block.get("path"))
    outcomes = unquoted(block["content"])
    if isinstance(outcomes, list):
        several = len(outcomes) > 1
        return count([[o.get("result"), o.get("error"), several and o["query"]] for o in outcomes])
    if isinstance(outcomes, dict) and "query" in outcomes:
        return count(outcomes.get("result"), outcomes.get("error"))
    return count(block["content"])


def said(root: Path) -> Reading:
    yield from tasks(root)
    for path in root.glob("sessions/*/*.messages.json"):
        session = load(path)
        lines = count(session.get("system_prompt"))
        yield path, lines + total(session_block(b) for m in session["messages"] for b in m["content"])
