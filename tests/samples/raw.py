"""For second readings of the agents' files, which share nothing with sesfs's own.

They ignore order and branches, and only count the lines of what was said. Where an agent records
a thing twice, `|` takes the larger count of each line rather than the sum.
"""

import contextlib
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from scratch import Json

Lines = Counter[str]
Reading = Iterator[tuple[Path, Lines]]


def strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def count(*values: Json) -> Lines:
    """The lines of every string in `values`. A lone surrogate reads as U+FFFD."""
    texts = (re.sub("[\ud800-\udfff]", "\ufffd", text) for text in strings(list(values)))
    return Counter(line for text in texts for line in text.split("\n") if line.strip())


def total(counts: Iterable[Lines]) -> Lines:
    lines: Lines = Counter()
    for more in counts:
        lines.update(more)
    return lines


def unquoted(value: Json) -> Json:
    """The object that a string holds, or else `value`."""
    with contextlib.suppress(TypeError, ValueError):
        if isinstance(inner := json.loads(value), dict):
            return inner
    return value


def records(path: Path) -> Iterator[Json]:
    data = path.read_bytes()
    if path.suffix == ".zst":
        data = subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=True).stdout
    for line in data.decode("utf-8-sig").split("\n"):
        with contextlib.suppress(ValueError):
            while line := line.strip(" \r\0"):
                record, end = json.JSONDecoder().raw_decode(line)
                line = line[end:]
                yield record


def blocks(content: Json) -> Lines:
    if not isinstance(content, list):
        return count(content)
    return total(
        count(*(block.get(key) for key in ("text", "thinking", "input", "arguments")))
        + blocks(block.get("content"))
        for block in content
    )


def chat_message(message: Json) -> Lines:
    calls = [call.get("function", call) for call in message.get("tool_calls") or []]
    return blocks(message.get("content")) + count(
        message.get("reasoning"),
        message.get("reasoning_content"),
        unquoted(message.get("tool_args")),
        [unquoted(call.get("arguments")) for call in calls],
    )
