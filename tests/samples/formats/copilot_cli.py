import re
from pathlib import Path

from raw import Lines, Reading, count, records, total
from scratch import Json

MARKS = ["session-state"]

LEFT_OUT = {
    "*:{system.message}*": "the system prompt, repeated at most prompts",
    "*:{session.info}*": "a notice for the screen",
    "*:{permission.requested}*": "the call again, as the question on the screen",
    "*:{tool.user_requested}.data.arguments.description": "the command again",
    "*:{subagent.*}.data.agentDescription": "what that kind of subagent is for",
    "*.intentionSummary": "the call again, for the screen",
    "*.toolTitle": "the tool's name, for the screen",
    "*.result.detailedContent": "the result again, for the screen",
    "*.toolTelemetry.*": "telemetry",
    "*.transformedContent": "the prompt again with the time; check_text.py checks what else it adds",
    "*workspace.yaml:": "not JSON; the unit tests check its title",
}


def said_in(kind: str, data: Json) -> Lines:
    if kind == "user.message":
        sent = re.sub("<current_datetime>.*?</current_datetime>", "", data.get("transformedContent", ""))
        return count(sent.strip()) | count(data["content"])
    if kind == "assistant.message":
        calls = [call["arguments"] for call in data.get("toolRequests", [])]
        return count(data["content"], data.get("reasoningText"), calls)
    if kind == "tool.execution_complete":
        return count(data.get("result", {}).get("content"), data.get("error", {}).get("message"))
    if kind == "tool.user_requested":
        return count("!" + data["arguments"]["command"])
    keys = {
        "system.notification": "content",
        "session.error": "message",
        "session.compaction_complete": "summaryContent",
    }
    return count(data.get(keys.get(kind)))


def said(root: Path) -> Reading:
    for path in root.glob("session-state/**/*.jsonl"):
        yield path, total(said_in(event["type"], event["data"]) for event in records(path))
