from pathlib import Path

from raw import Lines, Reading, count, records, total
from scratch import Json

MARKS = ["projects"]

LEFT_OUT: dict[str, str] = {
    "*{ui_telemetry}*": "telemetry, which repeats replies and arguments",
    "*{tool_result}.toolCallResult.resultDisplay*": "a result again, as the screen drew it",
    "*{chat_compression}.systemPayload.compressedHistory{model}*": "a fixed reply to the summary",
    "*{session_artifact_snapshot}*": "the state of a panel on the screen",
    "*{custom_title}*": "only the last title counts",
}


def parts(entry: Json) -> Lines:
    return total(
        count(
            part.get("text"),
            part.get("functionCall", {}).get("args"),
            part.get("functionResponse", {}).get("response"),
        )
        for part in entry.get("parts", [])
    )


def record_lines(record: Json) -> Lines:
    payload = record.get("systemPayload", {})
    if record.get("subtype") == "chat_compression":
        is_summary = "<system-reminder>" not in payload["compressedHistory"][0]["parts"][0]["text"]
        return total(map(parts, payload["compressedHistory"][:is_summary]))
    if payload.get("phase") == "invocation":
        return count(payload["rawCommand"])
    return parts(record.get("message", {}))


def said(root: Path) -> Reading:
    for path in root.glob("projects/**/*.jsonl"):
        yield path, total(map(record_lines, records(path)))
