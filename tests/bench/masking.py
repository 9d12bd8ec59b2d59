"""The rows that mask secrets."""

import json
import shutil
import statistics
import time
from collections.abc import Iterator
from functools import partial

from rig import MB, Result, Rig, medians, require

ROUNDS = 3
LINE_BYTES = 10 * MB
LINES = {
    "base64": "QUJDeyJhIjoxfQ/+sk9AKIAhf0",
    "passwords": "password=a1b2c3 ",
    "unclosed quotes": 'token="a\\',
    "unfinished keys": "-----BEGIN PRIVATE KEY-----",
    "unfinished commands": "curl mysql ://a:",
}


def first_read(rig: Rig, name: str, *options: str, is_cached: bool = False) -> float:
    """Mounts, and reads that file of every session."""
    if not is_cached:
        shutil.rmtree(rig.home / ".cache", ignore_errors=True)
    start = time.perf_counter()
    with rig.mount(*options) as mount:
        script = 'cat "$1"/all/*/"$2" | wc -c'
        size = int(rig.run("bash", "-o", "pipefail", "-c", script, "-", mount.dir, name))
        require(size > rig.size.raw_bytes // 20, "transcripts are missing")
        return time.perf_counter() - start


def transcripts(rig: Rig) -> Iterator[Result]:
    rig.use_history(rig.size.sessions, rig.size.raw_bytes)
    works = (
        partial(first_read, rig, "transcript.md", "--read-only"),
        partial(first_read, rig, "transcript.md", "--redact"),
        partial(first_read, rig, "slices/redacted.md", "--read-only"),
        partial(first_read, rig, "transcript.md", "--read-only", is_cached=True),
        partial(first_read, rig, "transcript.md", "--redact", is_cached=True),
    )
    times = [[work() for work in works] for _ in range(ROUNDS)]
    plain, masked, slices, plain_again, masked_again = map(statistics.median, zip(*times))
    yield Result("first read of all transcripts, `--redact`", masked, "s", "unmasked", plain, 3)
    yield Result("the same of every `slices/redacted.md`", slices, "s", "unmasked", plain, 3)
    yield Result("`--redact`, mounted again with the cache", masked_again, "s", "unmasked", plain_again)


def long_lines(rig: Rig) -> Iterator[Result]:
    folder = rig.home / "lines/projects/demo"
    folder.mkdir(parents=True)
    rig.sources = ["--source", f"claude-code={rig.home}/lines"]
    for name, unit in LINES.items():
        works = []
        for size in (LINE_BYTES, LINE_BYTES // 10):
            line = f"{unit * (size // len(unit))}\npwd=hunter22"
            record = {"type": "user", "uuid": "m1", "message": {"role": "user", "content": line}}
            (folder / f"line{size}.jsonl").write_text(json.dumps(record) + "\n")
            works.append(partial(rig.sesfs, "cat", f"by-id/line{size}/slices/redacted.md"))
        require(works[0]().endswith(b"pwd=[redacted:password]\n"), "the end is not masked")
        long, short = medians(ROUNDS, *works)
        yield Result(f"masking a 10 MB line of {name}", long, "s", "1 MB", short, 12)


def masking(rig: Rig) -> Iterator[Result]:
    yield from transcripts(rig)
    yield from long_lines(rig)
