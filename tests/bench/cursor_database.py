"""Generates the database of Cursor's IDE, of any size, and adds to it as Cursor does."""

import json
import random
import sqlite3
import uuid
from pathlib import Path
from typing import Any

RARE_WORD = "quincunx"  # in one prompt of the first chat, and nowhere else
TURNS = 10  # in a chat, each with a prompt and three steps of reasoning, text and a call
START = 1_770_000_000_000
SCHEMA = """
    CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
"""
UNUSED_FIELDS: dict[str, Any] = {f"unusedFieldOfBubble{n}": [] for n in range(60)}
Json = dict[str, Any]


class Database:
    """The same chats every time. Text is cut from one long passage, which is fast."""

    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path)
        self.random = random.Random(1)
        words = [f"{self.random.getrandbits(8 + n % 24):x}" for n in range(20_000)] + ["\n"]
        weights = [1 / rank for rank in range(1, len(words))] + [0.8]
        self.passage = " ".join(self.random.choices(words, weights, k=500_000))

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def text(self, mean: int) -> str:
        length = 12 + int(self.random.expovariate(1 / mean))
        start = self.random.randrange(len(self.passage) - length)
        return self.passage[start : start + length]

    def put(self, key: str, value: Json | bytes, table: str = "cursorDiskKV") -> None:
        stored = value if isinstance(value, bytes) else json.dumps(value, separators=(",", ":"))
        self.db.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, stored))

    def add_bubble(self, composer: Json, bubble: Json) -> None:
        header = {"bubbleId": self.new_id(), "type": bubble["type"]}
        composer["fullConversationHeadersOnly"].append(header)
        key = f"bubbleId:{composer['composerId']}:{header['bubbleId']}"
        self.put(key, header | UNUSED_FIELDS | bubble)

    def add_turn(self, composer: Json, prompt: str) -> None:
        """Cursor also has each step as a blob for the model, and a checkpoint for each turn."""
        self.add_bubble(composer, {"type": 1, "text": prompt})
        self.put(f"checkpointId:{composer['composerId']}:{self.new_id()}", self.text(20_000).encode())
        for _ in range(3):
            output = self.text(3_000)
            call = {"name": "run_terminal_command_v2", "toolCallId": self.new_id(), "status": "completed"}
            call["params"] = json.dumps({"command": self.text(40)})
            call["result"] = json.dumps({"output": output})
            self.add_bubble(composer, {"type": 2, "thinking": {"text": self.text(400)}})
            self.add_bubble(composer, {"type": 2, "text": self.text(300)})
            self.add_bubble(composer, {"type": 2, "toolFormerData": call})
            self.put(f"agentKv:blob:{self.random.getrandbits(256):064x}", output.encode())

    def add_chat(self, number: int) -> str:
        composer: Json = {"composerId": self.new_id(), "createdAt": START + number * 600_000}
        composer |= {"name": f"Chat {number}", "fullConversationHeadersOnly": []}
        for turn in range(TURNS):
            self.add_turn(composer, self.text(200) if number or turn else f"What is a {RARE_WORD}?")
        self.put(f"composerData:{composer['composerId']}", composer)
        return str(composer["composerId"])

    def say(self, chat: str, text: str) -> None:
        """Commits one more prompt. As in Cursor, the chat's time does not move."""
        key = f"composerData:{chat}"
        (value,) = self.db.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
        composer = json.loads(value)
        self.add_bubble(composer, {"type": 1, "text": text})
        self.put(key, composer)
        self.db.commit()

    def chats(self) -> list[str]:
        query = "SELECT key FROM cursorDiskKV WHERE key GLOB 'composerData:*' ORDER BY rowid"
        return [key.partition(":")[2] for (key,) in self.db.execute(query)]

    def size(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self.db.execute(query).fetchone()[0])

    def close(self) -> None:
        self.db.close()


def write_database(path: Path, size: int) -> None:
    database = Database(path)
    database.db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -100000; {SCHEMA}")
    headers: list[Json] = []
    while database.size() < size:
        folder = {"uri": {"fsPath": f"/srv/project-{len(headers) % 20}"}}
        headers.append({"composerId": database.add_chat(len(headers)), "workspaceIdentifier": folder})
    database.put("composer.composerHeaders", {"allComposers": headers}, "ItemTable")
    database.db.commit()
    database.db.execute("PRAGMA journal_mode = WAL")
    database.close()
