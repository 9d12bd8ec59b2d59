from pathlib import Path

from raw import Lines, Reading, blocks, count, total, unquoted
from scratch import Json, load

MARKS = ["sessions"]

LEFT_OUT = {
    "*.promptLogs.*": "the whole conversation again, as it was sent to the model",
    "*.editorState*": "the prompt again",
    "sessions/*.json:.title": "shown, unless it is the placeholder Untitled Session",
    "*.toolCallStates.output.description": "a fixed label",
}


def continue_item(item: Json, answered: set[str]) -> Lines:
    message = item["message"]
    states = [s for s in item.get("toolCallStates", []) if s["toolCallId"] not in answered]
    return (blocks(message["content"]) | count(item.get("conversationSummary"))) + count(
        item.get("reasoning", {}).get("text"),
        [unquoted(call["function"]["arguments"]) for call in message.get("toolCalls", [])],
        [output["content"] for state in states for output in state.get("output", [])],
        [attached["content"] for attached in item["contextItems"] if message["role"] == "user"],
    )


def said(root: Path) -> Reading:
    for path in root.glob("sessions/*.json"):
        if path.name != "sessions.json":
            history = load(path)["history"]
            answered = {item["message"].get("toolCallId") for item in history}
            yield path, total(continue_item(item, answered) for item in history)
