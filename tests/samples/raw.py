"""A second reading of the agents' files, which shares nothing with sesfs's own.

It ignores order and branches, and only counts the lines of what was said. Where an agent records
a thing twice, `|` takes the larger count of each line rather than the sum.
"""

import contextlib
import json
import re
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scratch import Json, Store, load

Lines = Counter[str]
Reading = Iterator[tuple[Path, Lines]]


def strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def count(*values: Json) -> Lines:
    """The lines of every string in `values`. A lone surrogate reads as U+FFFD."""
    texts = (re.sub("[\ud800-\udfff]", "\ufffd", text) for text in strings(list(values)))
    return Counter(line for text in texts for line in text.split("\n") if line.strip())


def total(counts: Iterable[Lines]) -> Lines:
    lines: Lines = Counter()
    for more in counts:
        lines.update(more)
    return lines


def unquoted(value: Json) -> Json:
    """The object that a string holds, or else `value`."""
    with contextlib.suppress(TypeError, ValueError):
        if isinstance(inner := json.loads(value), dict):
            return inner
    return value


def records(path: Path) -> Iterator[Json]:
    data = path.read_bytes()
    if path.suffix == ".zst":
        data = subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=True).stdout
    for line in data.decode("utf-8-sig").split("\n"):
        with contextlib.suppress(ValueError):
            while line := line.strip(" \r\0"):
                record, end = json.JSONDecoder().raw_decode(line)
                line = line[end:]
                yield record


def blocks(content: Json) -> Lines:
    if not isinstance(content, list):
        return count(content)
    return total(
        count(*(block.get(key) for key in ("text", "thinking", "input", "arguments")))
        + blocks(block.get("content"))
        for block in content
    )


def chat_message(message: Json) -> Lines:
    calls = [call.get("function", call) for call in message.get("tool_calls") or []]
    return blocks(message.get("content")) + count(
        message.get("reasoning"),
        message.get("reasoning_content"),
        unquoted(message.get("tool_args")),
        [unquoted(call.get("arguments")) for call in calls],
    )


def claude_code(root: Path) -> Reading:
    for path in root.glob("projects/**/*.jsonl"):
        said: dict[str, Lines] = {}
        for record in records(path):
            lines = blocks(record.get("message", {}).get("content"))
            if record.get("attachment", {}).get("type") == "queued_command":
                lines = blocks(record["attachment"]["prompt"])
            elif record.get("subtype") in ("local_command", "away_summary"):
                lines = count(record.get("content"))
            said[record.get("uuid")] = said.get(record.get("uuid"), Counter()) | lines
        yield path, total(said.values())


def codex_item(item: Json) -> Lines:
    output = unquoted(item.get("output"))
    is_wrapped = isinstance(output, dict) and set(output) == {"output", "metadata"}
    lines = total(blocks(item.get(key)) for key in ("content", "summary"))
    lines += blocks(output["output"] if is_wrapped else item.get("output"))
    lines += count([unquoted(item.get(key)) for key in ("arguments", "input", "action")])
    return Counter({k: n for k, n in lines.items() if not re.fullmatch("</?image( .*)?>", k)})


def codex(root: Path) -> Reading:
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


def pi_entry(entry: Json) -> Lines:
    message = entry.get("message", entry)
    command = f"$ {message['command']}" if "command" in message else None
    return blocks(message.get("content")) + count(
        command, message.get("output"), message.get("summary")
    )


def pi(root: Path) -> Reading:
    for path in root.glob("sessions/**/*.jsonl"):
        yield path, total(map(pi_entry, records(path)))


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
            own += count(text)
            for key, field in (("functionCall", "args"), ("functionResponse", "response")):
                if key in part:
                    by_call.setdefault((key, part[key].get("id")), count(part[key].get(field)))
        lines += own
    return lines + total(by_call.values())


def gemini_cli(root: Path) -> Reading:
    for path in root.glob("tmp/*/chats/**/*.json*"):
        log = load(path)["messages"] if path.suffix == ".json" else list(records(path))
        lines = gemini_messages({entry["id"]: entry for entry in log if "id" in entry}.values())
        for entry in log:
            lines |= gemini_messages(entry.get("$set", {}).get("messages", []))
        yield path, lines


def opencode_part(part: Json) -> Lines:
    state = part.get("state", {})
    return count(
        part.get("text"), part.get("prompt"), [state.get(k) for k in ("input", "output", "error")]
    )


def opencode(root: Path) -> Reading:
    for path in root.glob("exports/*.json"):
        yield path, total(opencode_part(p) for m in load(path)["messages"] for p in m["parts"])
    for path in root.glob("storage/session/*/*.json"):
        messages = map(load, root.glob(f"storage/message/{load(path)['id']}/*.json"))
        parts = (part for m in messages for part in root.glob(f"storage/part/{m['id']}/*.json"))
        yield path, total(opencode_part(load(part)) for part in parts)
    for path in root.glob("opencode.db"):
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            rows = db.execute("SELECT data FROM part").fetchall()
        yield path, total(opencode_part(json.loads(data)) for (data,) in rows)


def vibe(root: Path) -> Reading:
    for path in root.glob("**/messages.jsonl"):
        if path.parent.parent == root or path.parent.parent.name == "agents":
            prompt = load(path.with_name("meta.json")).get("system_prompt") or {}
            yield path.parent, total(map(chat_message, [prompt, *records(path)]))


def tars(root: Path) -> Reading:
    for path in root.glob("sessions/*.jsonl"):
        yield path, total(map(chat_message, records(path)))


def nanocoder(root: Path) -> Reading:
    for path in root.glob("*.json"):
        if path.name != "sessions.json":
            yield path, total(map(chat_message, load(path)["messages"]))


def logician_turn(turn: Json) -> Lines:
    chunks = (turn.get("assistantMessage") or {}).get("chunks", [])
    return count(
        (turn.get("userMessage") or {}).get("content"),
        [[chunk.get("contentText"), chunk.get("tool", {}).get("result")] for chunk in chunks],
    )


def logician(root: Path) -> Reading:
    for path in root.glob("sessions/sessions/*/messages.jsonl"):
        entries = list(records(path))
        turns = {e["data"]["id"]: e["data"] for e in entries if e.get("customType") == "tui_turn"}
        lines = total(chat_message(e.get("message", e)) + count(e.get("summary")) for e in entries)
        yield path.parent, lines | total(map(logician_turn, turns.values()))


READERS: dict[str, Callable[[Path], Reading]] = {
    "claude-code": claude_code,
    "codex": codex,
    "pi": pi,
    "gemini-cli": gemini_cli,
    "opencode": opencode,
    "vibe": vibe,
    "tars": tars,
    "nanocoder": nanocoder,
    "logician": logician,
}


def read(store: Store) -> dict[Path, Lines]:
    """The lines said in each file, or folder, that holds sessions."""
    return dict(READERS[store.agent](store.path))
