from collections import Counter
from pathlib import Path

from raw import Lines, Reading, count, records, total, unquoted
from scratch import Json

MARKS = ["sessions"]

LEFT_OUT: dict[str, str] = {
    "*.systemPrompt": "the agent's own system prompt",
    "*{_system_prompt}*": "the agent's own system prompt",
    "*{llm.tools_snapshot}*": "the definitions of the tools",
    "*{tool.call}.d[ei]sp*": "a call again, as the screen drew it",
    "*{tool.call}.description": "a call again, as the screen drew it",
    "*{permission.record_approval_result}.action": "a call again, as the screen drew it",
    "*{permission.record_approval_result}.sessionApprovalRule": "a rule made from a call",
    "*.contextSummary": "the summary again, after a fixed preface",
    "*/context.jsonl:*": "a copy of the wire, read only if that has no turn",
    "*{SubagentEvent}*": "a copy from the subagent's own wire",
    "*/state.json:.custom_title": "cut from the first prompt",
}


def parts(content: Json) -> Lines:
    if not isinstance(content, list):
        return count(content)
    return count([[part.get("text"), part.get("think")] for part in content])


def flat(message: Json) -> Lines:
    calls = message.get("tool_calls") or message.get("toolCalls") or []
    arguments = [unquoted(call.get("function", call)["arguments"]) for call in calls]
    return parts(message.get("content")) + count(arguments)


def code_record(record: Json) -> Lines:
    if record["type"] == "context.append_message":
        is_escaped = record["message"].get("origin", {}).get("kind") == "shell_command"
        return Counter() if is_escaped else flat(record["message"])
    event = record.get("event", {})
    said_parts = parts([event.get("part", {})]) + parts(event.get("result", {}).get("output"))
    return said_parts + count(event.get("args"), record.get("summary"))


def cli_wire(path: Path) -> Lines:
    lines: Lines = Counter()
    arguments: list[str] = []
    for event in (record["message"] for record in records(path) if "message" in record):
        payload = event["payload"]
        result = payload.get("return_value", {})
        lines += parts(payload.get("user_input")) + parts([payload]) + parts(result.get("output"))
        lines += count(result.get("message"))
        if event["type"] == "ToolCall":
            arguments.append(payload["function"]["arguments"] or "")
        elif event["type"] == "ToolCallPart":
            arguments[-1] += payload["arguments_part"] or ""
    return lines + count([unquoted(text) for text in arguments])


def said(root: Path) -> Reading:
    for path in root.glob("sessions/*/*/agents/*/wire.jsonl"):
        yield path, total(map(code_record, records(path)))
    for path in root.glob("sessions/*/*/wire.jsonl"):
        context = (r for r in records(path.with_name("context.jsonl")) if r["role"][0] != "_")
        yield path, cli_wire(path) or total(map(flat, context))
