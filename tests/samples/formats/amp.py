from pathlib import Path

from raw import Lines, Reading, blocks, count, total
from scratch import Json, load

MARKS = ["threads"]

LEFT_OUT = {
    "*:.env.initial.platform.*": "the device, with its identifiers",
    "*:.env.initial.trees.displayName": "the directory's name",
}


def amp_block(block: Json) -> Lines:
    run = block.get("run") or block.get("toolRun") or {}
    result = run.get("result")
    if isinstance(result, dict):
        result = [result.get(key) for key in ("output", "content", "diff")]
    command = f"${block['args']['cmd']}" if "args" in block else None
    return blocks([block]) + count(result, run.get("error"), run.get("reason"), command)


def said(root: Path) -> Reading:
    for path in root.glob("threads/*.json"):
        yield path, total(amp_block(b) for m in load(path)["messages"] for b in m["content"])
