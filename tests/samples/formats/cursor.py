import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from raw import Lines, Reading, count, records, total, unquoted
from scratch import Json

MARKS = ["chats", "projects"]

# The last three are fields that are shown as a rule, and check_text.py holds them to that.
LEFT_OUT = {
    "*.subtitle": "the names of the edited files, for the list of chats",
    "*.promptTokenBreakdown.*": "labels of a chart",
    "*:blobs.data{system}.*": "the system prompt",
    "*:cursorDiskKV.value.text": "not shown if no header names the bubble, which then has no place",
    "*:blobs.data{user}.content{text}.text": "not shown if the root does not reach the blob",
    "*:{assistant}.message.content{text}.text": "shown without the [REDACTED] at its end",
}


def table(path: Path, name: str) -> dict[str, Json]:
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return dict(db.execute(f"SELECT * FROM {name}"))


def fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and bytes of each field of a protobuf message that has a length."""
    stream = iter(data)

    def varint() -> int:
        byte = next(stream, 0)
        return byte if byte < 128 else byte - 128 + (varint() << 7)

    while tag := varint():
        number = varint()
        if tag & 7 == 2:
            yield tag >> 3, bytes(byte for _, byte in zip(range(number), stream))


def decode(data: bytes) -> Json:
    """Of a protobuf blob, the summary that an archive has."""
    if data[:1] != b"\n":
        return None
    return [value.decode(errors="replace") for number, value in fields(data) if number == 2]


def said_in_content(content: Json) -> Lines:
    blocks = [{"text": content}] if isinstance(content, str) else content
    texts = [re.sub(r"</?user_query>|\[REDACTED\]$", "", block.get("text", "")) for block in blocks]
    return count(texts, [block.get(key) for block in blocks for key in ("input", "args", "result")])


def said_in_blob(blobs: dict[str, bytes], name: str) -> Lines:
    if blobs[name].startswith(b"{"):
        message = json.loads(blobs[name])
        is_copy = message.get("providerOptions", {}).get("cursor", {}).get("isSummary")
        return count() if is_copy or message["role"] == "system" else said_in_content(message["content"])
    below = (value.hex() for number, value in fields(blobs[name]) if number in (1, 13))
    return count(decode(blobs[name])) + total(said_in_blob(blobs, name) for name in below)


def said_in_bubble(rows: dict[str, Json], bubble: Json) -> Lines:
    tool = bubble.get("toolFormerData", {})
    arguments = unquoted(tool.get("rawArgs") or tool.get("params", "{}"))
    result = unquoted(tool.get("result", "{}"))
    arguments.pop("parsingResult", None)
    if "afterContentId" in result:
        before, after = (count(rows[result[key]]) for key in ("beforeContentId", "afterContentId"))
        outcome = (before - after) + (after - before)
    else:
        outcome = count(result.get("output", result.get("contents", tool.get("result"))))
    return count(bubble.get("text"), bubble.get("thinking", {}).get("text"), arguments) + outcome


def bubbles(rows: dict[str, Json]) -> Iterator[Json]:
    for composer in (json.loads(v) for k, v in rows.items() if k.startswith("composerData:") and v):
        yield from composer.get("conversation", [])
        for header in composer.get("fullConversationHeadersOnly", []):
            yield json.loads(rows.get(f"bubbleId:{composer['composerId']}:{header['bubbleId']}", "{}"))


def said(root: Path) -> Reading:
    for path in root.glob("**/globalStorage/state.vscdb"):
        rows = table(path, "cursorDiskKV")
        yield path, total(said_in_bubble(rows, bubble) for bubble in bubbles(rows))
    for path in root.glob("chats/*/*/store.db"):
        header = json.loads(bytes.fromhex(table(path, "meta")["0"]))
        yield path, said_in_blob(table(path, "blobs"), header["latestRootBlobId"])
    for path in root.glob("projects/**/*.jsonl"):
        if not any(root.glob(f"chats/*/{path.stem}/store.db")):
            yield path, total(said_in_content(r["message"]["content"]) for r in records(path) if "role" in r)
