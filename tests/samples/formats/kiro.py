import contextlib
import json
import sqlite3
from pathlib import Path

from raw import Lines, Reading, count, records, total
from scratch import Json

MARKS = ["sessions/cli", "data.sqlite3"]

LEFT_OUT: dict[str, str] = {
    "*.jsonl:.data.results.*": "the calls and results again",
    "*.model_info.description": "the maker's blurb for the model",
}


def output(value: Json) -> Lines:
    if isinstance(value, dict) and "exit_status" in value:
        return count(value["stdout"], value["stderr"])
    if isinstance(value, str):
        return count(value)
    return count(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def block_lines(block: Json) -> Lines:
    if block["kind"] == "toolUse":
        return count(block["data"]["input"])
    if block["kind"] == "toolResult":
        return total(map(block_lines, block["data"]["content"]))
    return output(block["data"])


def exchange_lines(exchange: Json) -> Lines:
    sent = next(iter(exchange.get("user", {}).get("content", {}).values()), {})
    reply = exchange["assistant"].get("Response") or exchange["assistant"]["ToolUse"]
    results = (block for result in sent.get("tool_use_results", []) for block in result["content"])
    calls = [call["args"] for call in reply.get("tool_uses", [])]
    outputs = total(output(value) for block in results for value in block.values())
    return count(sent.get("prompt"), reply["content"], calls) + outputs


def said(root: Path) -> Reading:
    for path in root.glob("sessions/cli/*.jsonl"):
        yield path, total(block_lines(b) for r in records(path) for b in r["data"]["content"])
    for path in root.glob("data.sqlite3"):
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            rows = db.execute("SELECT value FROM conversations_v2").fetchall()
        yield path, total(exchange_lines(e) for (row,) in rows for e in json.loads(row)["history"])
