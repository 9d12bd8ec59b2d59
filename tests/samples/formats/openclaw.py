import contextlib
import json
import sqlite3
import subprocess
from pathlib import Path

from raw import Reading, records, total
from scratch import Json

from .pi import pi_entry

MARKS = ["agents/*/sessions", "agents/*/agent"]

LEFT_OUT = {
    "*.checkpoint.*": "a copy of a transcript",
    "*:auth_profile_*": "logins",
}


def decode(data: bytes) -> Json:
    unpacked = subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=False)
    return None if unpacked.returncode else unpacked.stdout.decode()


def said(root: Path) -> Reading:
    for path in root.glob("agents/*/sessions/*.jsonl"):
        if ".checkpoint." not in path.name:
            yield path, total(map(pi_entry, records(path)))
    for path in root.glob("agents/*/agent/openclaw-agent.sqlite"):
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            rows = db.execute("SELECT event_json, event_zstd FROM transcript_events").fetchall()
        yield path, total(pi_entry(json.loads(text or decode(packed))) for text, packed in rows)
