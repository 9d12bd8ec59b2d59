"""Generates a ChatGPT data export of any size, with the shape and the bulk of a real one."""

import json
import random
import uuid
import zipfile
from pathlib import Path
from typing import IO, Any

RARE_WORD = "quincunx"  # in one prompt of the first conversation, and nowhere else
START = 1_700_000_000
SYLLABLES = [c + v for c in "bdfghklmnprstvw" for v in "aeiou"]
Json = dict[str, Any]


class Writer:
    """The same conversations every time. Text is cut from one long passage, which is fast."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        words = ["".join(self.random.choices(SYLLABLES, k=1 + n % 4)) for n in range(20_000)]
        weights = [1 / rank for rank in range(1, len(words) + 1)]
        lines = self.random.choices(words + [".\n"], weights + [0.8], k=1_000_000)
        self.passage = " ".join(lines)
        self.time = float(START)

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def text(self, mean: int) -> str:
        length = 12 + int(self.random.expovariate(1 / mean))
        start = self.random.randrange(len(self.passage) - length)
        return self.passage[start : start + length].strip()

    def add(self, mapping: Json, parent: str, role: str, text: str) -> str:
        node = self.new_id()
        self.time += 20.25
        metadata = {"request_id": self.new_id(), "timestamp_": "absolute", "message_type": None}
        if role == "assistant":
            metadata |= {"model_slug": "demo-1", "default_model_slug": "auto", "parent_id": parent}
        message = {
            "id": node,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": self.time,
            "update_time": None,
            "content": {"content_type": "text", "parts": [text]},
            "status": "finished_successfully",
            "end_turn": role == "assistant",
            "weight": 1.0,
            "metadata": metadata,
            "recipient": "all",
            "channel": None,
        }
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": []}
        mapping[parent]["children"].append(node)
        return node

    def conversation(self, opening: str) -> Json:
        created, root = self.time, self.new_id()
        mapping: Json = {root: {"id": root, "message": None, "parent": None, "children": []}}
        tip = self.add(mapping, root, "system", "")
        for turn in range(1 + int(self.random.expovariate(1 / 12))):
            tip = self.add(mapping, tip, "user", ("" if turn else opening) + self.text(400))
            if self.random.random() < 0.05:  # a reply that was regenerated
                self.add(mapping, tip, "assistant", self.text(2400))
            tip = self.add(mapping, tip, "assistant", self.text(2400))
        return {
            "title": " ".join(self.text(60).split()[:5]),
            "create_time": created,
            "update_time": self.time,
            "mapping": mapping,
            "current_node": tip,
            "conversation_id": self.new_id(),
            "is_archived": False,
        }


def write_list(out: IO[bytes], size: int) -> None:
    writer = Writer()
    written = out.write(b"[" + json.dumps(writer.conversation(f"{RARE_WORD} ")).encode())
    while written < size:
        written += out.write(b", " + json.dumps(writer.conversation("")).encode())
    out.write(b"]")


def write_export(path: Path, size: int) -> None:
    """Makes the folder `path`, or the zip if it ends in .zip, with a list of `size` bytes."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open("conversations.json", "w", force_zip64=True) as member:
                write_list(member, size)
    else:
        path.mkdir(parents=True, exist_ok=True)
        with (path / "conversations.json").open("wb") as file:
            write_list(file, size)
