"""The rows for one large file that holds all of an agent's sessions."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chatgpt_export
import cursor_database
from rig import Mount, Result, Rig, medians, require, seconds, wait_until

MESSAGES = 20


@dataclass(frozen=True)
class Store:
    format: str
    title: str
    file: str  # in the folder that --source names
    write: Callable[[Path, int], None]  # about this many bytes
    rare_word: str  # which it writes on one line


CURSOR = Store(
    "cursor",
    "Cursor database",
    "globalStorage/state.vscdb",
    cursor_database.write_database,
    cursor_database.RARE_WORD,
)
CHATGPT = Store(
    "chatgpt",
    "ChatGPT export",
    "conversations.json",
    lambda path, size: chatgpt_export.write_export(path.parent, size),
    chatgpt_export.RARE_WORD,
)


def use_store(rig: Rig, store: Store, size: int) -> Path:
    """Makes it in the rig's home, since a row may change it, and takes it as the source."""
    path = rig.home / store.format / store.file
    path.parent.mkdir(parents=True)
    store.write(path, size)
    rig.run("sync", "--file-system", path)
    rig.sources = ["--source", f"{store.format}={rig.home / store.format}"]
    return path


def list_and_grep(rig: Rig, store: Store, path: Path) -> Iterator[Result]:
    """From an empty cache, and until the index is complete, so that the peak takes in all three."""
    start = time.perf_counter()
    with rig.mount() as mount:
        listed = rig.run("ls", mount.dir / "all").count(b"\n")
        listing = time.perf_counter() - start
        grep = partial(rig.run, "grep", "-rF", store.rare_word, mount.dir / "all")
        require(b"/transcript.md:" in grep(), "grep finds nothing")
        first = time.perf_counter() - start
        wait_until(mount.is_indexed, 0.25)
        require(len(list((mount.dir / "search" / store.rare_word).iterdir())) == 1, "search misses it")
        require(not (mount.dir / "errors.log").read_text(), "something was damaged")
        ours, raw = medians(3, grep, partial(rig.run, "grep", "-acF", store.rare_word, path))
    for work, time_taken in (
        (f"mount and `ls all`, {store.title}", listing),
        (f"mount and first `grep -r`, {store.title}", first),
        (f"repeated `grep -r`, {store.title}", ours),
    ):
        yield Result(work, time_taken, "s", "`grep` of the raw file", raw)
    yield Result(f"sessions, {store.title}", listed, "")
    require(len(json.loads(rig.sesfs("list", "--json", "--limit", "0"))) == listed, "the lists differ")
    rig.weigh("list")


def shows(mount: Mount, chat: str, text: str) -> bool:
    return text in (mount.dir / "by-id" / chat / "transcript.md").read_text()


def cursor(rig: Rig) -> Iterator[Result]:
    """New messages go to old chats and new ones alike, while the database stays open."""
    path = use_store(rig, CURSOR, rig.size.huge_bytes)
    yield from list_and_grep(rig, CURSOR, path)
    with closing(cursor_database.Database(path)) as database, rig.mount() as mount:
        chats = database.chats()
        require(len(list((mount.dir / "all").iterdir())) == len(chats), "chats are missing")
        wait_until(mount.is_indexed, 0.25)
        waits = []
        for n in range(MESSAGES):
            chat, text = chats[n * len(chats) // MESSAGES], f"message {n}."
            time.sleep(0.1)
            database.say(chat, text)
            waits.append(seconds(partial(wait_until, partial(shows, mount, chat, text), 0.002)))
    yield Result(f"a new Cursor message shows, median of {MESSAGES}", statistics.median(waits))
    yield Result(f"a new Cursor message shows, slowest of {MESSAGES}", max(waits), most=1)


def chatgpt(rig: Rig) -> Iterator[Result]:
    """One file that holds all conversations, and is far past the limit on a document."""
    yield from list_and_grep(rig, CHATGPT, use_store(rig, CHATGPT, rig.size.huge_bytes // 2))
