"""The rows that write to the store."""

import json
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from rig import Mount, Result, Rig, medians, require, seconds, wait_until

SHORT_MESSAGES = 100
COMMITS_TIMED = 300
INDEXER_WAIT = 3  # seconds: it lets changes gather first
WORDS = "the test fails because a token expires before its clock is frozen by setup".split()


def line(n: int, words: int = 30) -> str:
    text = " ".join(random.Random(n).choices(WORDS, k=words))
    return json.dumps({"role": ("user", "assistant")[n % 2], "content": f"m{n} {text}"}) + "\n"


def make_session(rig: Rig, mount: Mount, name: str, messages: int, words: int = 30) -> Path:
    session = mount.dir / "all" / name
    session.mkdir()
    with (rig.home / "lines").open("w") as file:
        file.writelines(line(n, words) for n in range(messages))
    rig.run("cp", rig.home / "lines", session / "messages.jsonl")
    made = json.loads((session / "meta.json").read_text())["messages"]
    require(made == messages, "messages are missing")
    return session


def leave_history_alone(rig: Rig) -> None:
    """Keeps the mount from committing what a row has only just set up."""
    (rig.home / ".config/sesfs").mkdir(parents=True)
    (rig.home / ".config/sesfs/config.json").write_text('{"history": {"follow": false}}')


def append(rig: Rig) -> Iterator[Result]:
    """One durable line."""
    data = line(0).encode()
    with rig.mount() as mount:
        lines = make_session(rig, mount, "s", 2) / "messages.jsonl"
        with lines.open("ab", 0) as ours, (rig.home / "plain").open("ab", 0) as plain:

            def directly() -> None:
                plain.write(data)
                os.fdatasync(plain.fileno())

            mounted, direct = medians(1000, lambda: ours.write(data), directly)
    yield Result("durable append", mounted, "s", "`write`, `fdatasync`", direct, 1.7)


def add_to(session: Path, text: str) -> None:
    with (session / "messages.jsonl").open("a") as file:
        file.write(text)


def long(rig: Rig) -> Iterator[Result]:
    """What must not depend on a session's length."""
    names = count()
    works: dict[str, Callable[[Path], object]] = {
        "`slices/last-10.md`": lambda session: (session / "slices/last-10.md").read_bytes(),
        "append": lambda session: add_to(session, line(0)),
        "fork": lambda session: (session / f"branches/b{next(names)}").mkdir(),
        "`context.jsonl`": lambda session: (session / "context.jsonl").read_bytes(),
    }
    summary = json.dumps({"role": "user", "kind": "compaction", "content": "So far, so good."})
    with rig.mount() as mount:
        lengths = (rig.size.long_messages, SHORT_MESSAGES)
        sessions = [make_session(rig, mount, f"s{length}", length) for length in lengths]
        for session in sessions:
            add_to(session, summary + "\n" + "".join(map(line, range(10))))
    rig.sesfs("history")
    rig.peak_bytes = 0  # making them in one save is what the `save` rows measure
    with rig.mount():
        for name, work in works.items():
            ours, short = medians(41, *(partial(work, session) for session in sessions))
            yield Result(f"{name}, long session", ours, "s", "100 messages", short, 1.5)


def indexer(rig: Rig) -> Iterator[Result]:
    """All the CPU that the mount spends on one new message, until search finds it."""
    leave_history_alone(rig)
    with rig.mount() as mount:
        lengths = (rig.size.long_messages, SHORT_MESSAGES)
        sessions = [make_session(rig, mount, f"s{length}", length) for length in lengths]
    rig.peak_bytes = 0
    numbers = count(rig.size.long_messages)

    def spent_on(session: Path) -> float:
        before = mount.cpu_seconds()
        add_to(session, line(n := next(numbers)))
        time.sleep(INDEXER_WAIT)
        spent = mount.cpu_seconds() - before
        require(mount.is_indexed() and any((mount.dir / f"search/m{n}").iterdir()), "it was not indexed")
        return spent

    with rig.mount() as mount:
        wait_until(mount.is_indexed, 0.25)
        rounds = [[spent_on(session) for session in sessions] for _ in range(8)]
    ours, short = map(statistics.median, zip(*rounds[1:]))
    yield Result("CPU to add and index a message, long session", ours, "s", "100 messages", short, 1.5)


def save(rig: Rig) -> Iterator[Result]:
    """A transcript saved with one word changed in its middle message."""
    messages = rig.size.saved_bytes // 1000
    leave_history_alone(rig)
    edited = rig.home / "edited.md"
    times = []
    with rig.mount() as mount:
        for attempt in range(3):
            transcript = make_session(rig, mount, f"s{attempt}", messages, 175) / "transcript.md"
            rig.run("cp", transcript, edited)
            rig.run("sed", "-i", f"s/^m{messages // 2} /changed /", edited)
            times.append(seconds(partial(rig.run, "cp", edited, transcript)))
            require((transcript.parent / "branches/edit-1").exists(), "no fork")
    yield Result("one-word save", statistics.median(times), most=rig.size.saved_bytes / 1e7)


def history(rig: Rig) -> Iterator[Result]:
    """The git history of one session, against a commit by the git command for each message."""
    messages = rig.size.history_messages
    leave_history_alone(rig)
    with rig.mount() as mount:
        make_session(rig, mount, "s", messages)
    rig.peak_bytes = 0
    ours = seconds(lambda: rig.weigh("history"))
    repository = rig.sesfs("history", "s").decode().strip()
    commits = int(rig.run("git", "-C", repository, "rev-list", "--all", "--count"))
    require(commits >= messages, "commits are missing")
    git = ("git", "-C", str(rig.home / "plain"), "-c", "user.name=a", "-c", "user.email=a@b")
    rig.run("git", "init", rig.home / "plain")
    (rig.home / "plain/message").touch()
    rig.run(*git, "add", "message")

    def commit_each() -> None:
        for n in range(COMMITS_TIMED):
            (rig.home / "plain/message").write_text(line(n))
            rig.run(*git, "commit", "-qam", f"message {n}")

    theirs = seconds(commit_each) * messages / COMMITS_TIMED
    yield Result("`sesfs history`", ours, "s", "`git commit` each", theirs, 0.2)


def sync(rig: Rig) -> Iterator[Result]:
    """One new message, in a store of many sessions, to a remote on the same disk."""
    remote = rig.home / "remote.git"
    rig.run("git", "init", "--bare", remote)
    times = []
    with rig.mount() as mount:
        for n in range(rig.size.sessions):
            (mount.dir / f"all/s{n}").mkdir()
            add_to(mount.dir / f"all/s{n}", line(n))
        rig.sesfs("sync", remote)
        for n in range(5):
            before = rig.run("git", "-C", remote, "for-each-ref")
            add_to(mount.dir / f"all/s{n}", line(1))
            times.append(seconds(lambda: rig.sesfs("sync", remote)))
            require(rig.run("git", "-C", remote, "for-each-ref") != before, "nothing was sent")
    yield Result("`sesfs sync` of one message", statistics.median(times), most=1)
