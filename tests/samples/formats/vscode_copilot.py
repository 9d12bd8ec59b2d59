from pathlib import Path

from raw import Lines, Reading, count, records, total, unquoted
from scratch import Json, load

MARKS = ["workspaceStorage", "globalStorage"]

LEFT_OUT = {
    "*.agent.*": "the description of the extension",
    "*.selectedModel.*": "the description of the model",
    "*.result.details": "the model and its price, for the screen",
    "*.promptTokenDetails.*": "labels of a chart",
    "*.metadata.rendered*": "the prompt again, within the editor's context and standing instructions",
    "*.metadata.codeBlocks.*": "the reply again, in pieces",
    "*.variableData.variables.*": "instructions that VS Code attaches by itself, and their labels",
    "*.response.content.value": "a line of progress",
    "*.generatedTitle": "a heading for the screen",
    "*[a-z]Message": "the screen's words for a call that the rounds hold in full",
    "*[a-z]Message.value": "the screen's words for a call that the rounds hold in full",
    "*.jsonl:.v": "text of the input box that a later patch replaces",
}


def replay(path: Path) -> list[Json]:
    """Every request that the log ever had, in its last state."""
    state: Json = {}
    ever = {}
    for patch in records(path):
        if patch["kind"] == 0:
            state = patch["v"]
        else:
            parent = state
            *above, key = patch["k"]
            for step in above:
                parent = parent[step]
            if patch["kind"] == 2:
                parent[key] = parent.get(key, [])[: patch.get("i")] + patch.get("v", [])
            else:
                parent[key] = patch.get("v")
        ever.update({request["requestId"]: request for request in state["requests"]})
    return list(ever.values())


def flattened(node: Json, before: str = "") -> str:
    if node.get("lineBreakBefore") and before and not before.endswith("\n"):
        before += "\n"
    before += node.get("text", "")
    for child in node.get("children", []):
        before = flattened(child, before)
    return before


def on_screen(part: Json) -> Lines:
    return count(part.get("value"), part.get("toolSpecificData", {}).get("commandLine"))


def said_in(request: Json) -> Lines:
    result = request.get("result", {})
    metadata = result.get("metadata", {})
    rounds = [r for r in metadata.get("toolCallRounds", []) if r["response"] or r["toolCalls"]]
    parts = [p["value"] for r in metadata.get("toolCallResults", {}).values() for p in r["content"]]
    return count(
        request["message"]["text"],
        [[r["response"], r.get("thinking", {}).get("text")] for r in rounds],
        [unquoted(call["arguments"]) for r in rounds for call in r["toolCalls"]],
        [part if isinstance(part, str) else flattened(part["node"]) for part in parts],
        result.get("errorDetails", {}).get("message"),
    ) + total(on_screen(part) for part in ([] if rounds else request["response"]))


def said(root: Path) -> Reading:
    for path in root.glob("**/*[cC]hatSessions/*.json*"):
        if path.suffix == ".jsonl":
            yield path, total(map(said_in, replay(path)))
        elif not path.with_suffix(".jsonl").exists():
            yield path, total(map(said_in, load(path)["requests"]))
