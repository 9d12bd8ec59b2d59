"""A conversation in one shape, whichever protocol or file it came from, and how two are compared."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

Json = Any

# Agents add text of their own as the user's. This tells a typed prompt from it.
PROMPT = re.compile(r"^Question \d+: .*\.$", re.MULTILINE)


class Fault(Exception):
    """What a check found wrong."""


@dataclass(frozen=True)
class Entry:
    kind: Literal["user", "reply", "call", "result"]
    text: str  # of a call: its tool and arguments
    call_id: str = ""


Talk = list[Entry]


def call(call_id: str, tool: str, arguments: Json) -> Entry:
    return Entry("call", f"{tool} {json.dumps(arguments, sort_keys=True)}", call_id)


def from_messages(messages: Iterable[Json]) -> Talk:
    """Reads the lines of messages.jsonl, less slash commands and what an agent put in."""
    talk: Talk = []
    for message in messages:
        if message["role"] == "tool":
            talk.append(Entry("result", message["content"], message["tool_call_id"]))
        elif message["role"] == "assistant":
            talk += [Entry("reply", message["content"])] if message["content"] else []
            talk += [call(c["id"], c["name"], c["arguments"]) for c in message.get("tool_calls", [])]
        elif message["role"] == "user" and not message.get("kind") and not message["content"].startswith("/"):
            talk.append(Entry("user", message["content"]))
    return talk


def without_additions(talk: Talk) -> Talk:
    """Leaves of the user's text only the typed prompts."""
    kept: Talk = []
    for entry in talk:
        typed = [Entry("user", prompt) for prompt in PROMPT.findall(entry.text)]
        kept += typed if entry.kind == "user" else [entry]
    return kept


def check_pairs(talk: Talk) -> None:
    """As the services do: each call has one result, before anything else is said."""
    waiting: list[str] = []
    used: set[str] = set()
    for entry in talk:
        if entry.kind == "result":
            if entry.call_id not in waiting:
                raise Fault(f"the result {entry.call_id!r} answers no call")
            waiting.remove(entry.call_id)
        elif entry.kind == "call":
            if entry.call_id in used:
                raise Fault(f"two calls have the id {entry.call_id!r}")
            used.add(entry.call_id)
            waiting.append(entry.call_id)
        elif waiting:
            break
    if waiting:
        raise Fault(f"the call {waiting[0]!r} has no result")


def spelled_out(talk: Talk) -> list[str]:
    """Agents rename call ids and reorder parallel results, so each result follows its call."""
    check_pairs(talk)
    results = {entry.call_id: entry for entry in talk if entry.kind == "result"}
    lines = []
    for entry in talk:
        if entry.kind != "result":
            lines.append(f"{entry.kind}: {entry.text.strip()}")
        if entry.kind == "call":
            lines.append(f"result: {results[entry.call_id].text.strip()}")
    return lines


def check_same(place: str, found: Talk, expected: Talk) -> None:
    for number, (has, wants) in enumerate(zip_longest(spelled_out(found), spelled_out(expected)), 1):
        if has != wants:
            raise Fault(f"entry {number} of {place} is {has!r}, not {wants!r}")
