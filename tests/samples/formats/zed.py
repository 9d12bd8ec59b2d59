import json
import subprocess
from pathlib import Path

from raw import Lines, Reading, count, total
from scratch import Json
from tables import rows

MARKS = ["threads/threads.db"]

LEFT_OUT = {
    "*:threads.data.detailed_summary": "written for other threads that mention this one",
    "*.ToolUse.raw_input": "the call's arguments again, as they streamed",
}


def decode(data: bytes) -> Json:
    command = ["zstd", "--decompress", "--stdout", "--force"]  # plain JSON passes through
    return json.loads(subprocess.run(command, input=data, capture_output=True, check=True).stdout)


def in_prompt(blocks: Json) -> Lines:
    mentions = [block["Mention"] for block in blocks if "Mention" in block]
    words = (
        "@" + b["Mention"]["uri"]["File"]["abs_path"] if "Mention" in b else b.get("Text", "")
        for b in blocks
    )
    return count("".join(words), [mention["content"] for mention in mentions])


def in_reply(reply: Json) -> Lines:
    inputs = [block["ToolUse"]["input"] for block in reply["content"] if "ToolUse" in block]
    return count(
        [[block.get("Text"), block.get("Thinking", {}).get("text")] for block in reply["content"]],
        [i["value"] if i.keys() == {"type", "value"} else i for i in inputs],
        [result["content"] for result in reply["tool_results"].values()],
    )


def in_message(message: Json) -> Lines:
    if isinstance(message, str):
        return count()
    if "User" in message:
        return in_prompt(message["User"]["content"])
    if "Agent" in message:
        return in_reply(message["Agent"])
    return count(
        message.get("Compaction", {}).get("Summary"),
        message.get("context"),
        [segment.get("text") for segment in message.get("segments", [])],
        [call["input"] for call in message.get("tool_uses", [])],
        [result["content"] for result in message.get("tool_results", [])],
    )


def said(root: Path) -> Reading:
    for path in root.glob(MARKS[0]):
        threads = [decode(row["data"]) for row in rows(path, "SELECT data FROM threads")]
        yield path, total(in_message(m) for thread in threads for m in thread["messages"])
