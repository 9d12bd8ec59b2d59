"""Plays an agent's file into a mount, while others hold, follow, read and edit its session.

usage: replay.py MOUNT SEED [CLAUDE_CODE_FILE]
Needs the scratch HOME of that mount. Without a file, the seed makes one up.
"""

import hashlib
import json
import mmap
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

FILES = ("transcript.md", "messages.jsonl")
QUIET_MOMENTS = 5
PATIENCE = 60
TOOLS = (
    'tail -n 1 "$0"',
    'tac "$0" | cksum',
    'grep -I . "$0" | cksum',
    'rg --no-config --mmap . "$0" | cksum',
    'git hash-object "$0"',
)
HEADING = re.compile(rb"^## \w+ \[\d+ (?:\S+ )?(\w+)\]$", re.MULTILINE)


def invent(rng, turns=24):
    """The lines of a session with replies in blocks, rewinds and one compaction."""
    lines, turn_ends, parent = [], [], None

    def add(kind, message=None, **more):
        nonlocal parent
        record = {"type": kind, "uuid": f"r{len(lines)}", "parentUuid": parent, "cwd": "/srv/demo"}
        record["timestamp"] = f"2026-03-01T10:{len(lines) // 60:02}:{len(lines) % 60:02}Z"
        lines.append(json.dumps(record | {"message": message} | more).encode() + b"\n")
        parent = record["uuid"]

    def words():
        return " ".join(f"é{len(lines)}-{n}" for n in range(rng.choice((1, 20, 700))))

    def reply(name, block):
        usage = {"input_tokens": 5, "output_tokens": len(lines)}
        add("assistant", {"id": name, "role": "assistant", "content": [block], "usage": usage})

    rewinds = rng.sample(range(3, turns // 2), 2)
    for turn in range(turns):
        if turn in rewinds:
            parent = rng.choice(turn_ends[:-1])
        if turn == turns // 2:
            add("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=parent)
            add("user", {"role": "user", "content": words()}, isCompactSummary=True)
        add("user", {"role": "user", "content": "teh " + words()})
        calls = [f"c{turn}-{n}" for n in range(rng.randrange(3))]
        reply(f"m{turn}", {"type": "thinking", "thinking": words()})
        reply(f"m{turn}", {"type": "text", "text": words()})
        for call in calls:
            reply(f"m{turn}", {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": words()}})
        for call in calls:
            result = {"type": "tool_result", "tool_use_id": call, "content": words()}
            add("user", {"role": "user", "content": [result]})
        turn_ends.append(parent)
    return lines


def by_read(fd):
    return b"".join(iter(lambda: os.read(fd, 3000), b""))


def by_map(fd):
    with mmap.mmap(fd, 0, mmap.MAP_SHARED, mmap.PROT_READ) as mapped:
        return mapped[:]


def by_seek(whence):
    return lambda fd: os.pread(fd, os.lseek(fd, 0, whence), 0)


def by_copy(copy, directory=None):
    def way(fd):
        with tempfile.NamedTemporaryFile(dir=directory) as out:
            while copy(fd, out.fileno()):
                pass
            return Path(out.name).read_bytes()

    return way


def describe(last_heading, text):
    return last_heading[1].decode(), len(text), hashlib.sha256(text).digest()


class Replay:
    def __init__(self, mount, seed):
        self.seed = seed
        self.id = f"replay-{seed}"
        self.dir = Path(mount, "by-id", self.id)
        self.source = Path.home() / ".claude/projects/-srv-demo" / f"{self.id}.jsonl"
        self.done = threading.Event()
        self.editing = threading.Lock()
        self.faults, self.transcripts, self.counts = [], set(), {"reads": 0, "saves": 0}
        self.ways = {
            "read": by_read,
            "mmap": by_map,
            "lseek to the end": by_seek(os.SEEK_END),
            "lseek to a hole": by_seek(os.SEEK_HOLE),
            "sendfile": by_copy(lambda fd, out: os.sendfile(out, fd, None, 1 << 20)),
            # The kernel copies only within one filesystem.
            "copy_file_range": by_copy(lambda fd, out: os.copy_file_range(fd, out, 1 << 20), self.dir),
        }

    def plain(self, path):
        """From a process that shares no cache with the mount."""
        env = os.environ | {"XDG_CACHE_HOME": str(Path.home() / "other-cache")}
        return subprocess.check_output(["sesfs", "cat", f"by-id/{self.id}/{path}"], env=env)

    def get(self, name, way):
        with open(self.dir / name, "rb", buffering=0) as file:
            return self.ways[way](file.fileno())

    def witness(self, name, text, how):
        """What any reader gets must be one path through the session."""
        self.counts["reads"] += 1
        assert b"\0" not in text, f"{how} gave a NUL in {name}"
        assert text.endswith(b"\n"), f"{how} gave part of a line of {name}"
        if name == "transcript.md":
            headings = list(HEADING.finditer(text))
            fallback = None
            if headings[-1][0].startswith(b"## assistant"):
                fallback = describe(headings[-2], text[: headings[-1].start() - 1])
            self.transcripts.add((describe(headings[-1], text), fallback))
            return
        before = {"n": 0}
        for message in map(json.loads, text.split(b"\n")[:-1]):
            follows = message["n"] == before["n"] + 1 and message.get("parent") == before.get("id")
            assert follows or message["id"] == before["id"], f"{how} gave a mix of versions of {name}"
            before = message

    def read(self, rng):
        name, way = rng.choice(FILES), rng.choice(list(self.ways))
        self.witness(name, self.get(name, way), way)

    def look(self, rng):
        path = self.dir / rng.choice(FILES)
        path.chmod(0o600) if rng.random() < 0.02 else path.stat()

    def hold(self, rng):
        name = rng.choice(FILES)
        with open(self.dir / name, "rb", buffering=0) as file:
            file.read(9)
            self.done.wait(rng.uniform(0, 3))
            file.seek(0)
            way = rng.choice(list(self.ways))
            self.witness(name, self.ways[way](file.fileno()), f"a holder's {way}")

    def follow(self, rng):
        name, text = rng.choice(FILES), b""
        with open(self.dir / name, "rb", buffering=0) as file:
            for _ in range(rng.randrange(1, 1000)):
                text += by_read(file.fileno())
                self.done.wait(0.001)
        self.witness(name, text, "a follower")

    def edit(self, rng):
        self.done.wait(rng.uniform(0.1, 0.6))
        path = self.dir / rng.choice(FILES)
        with self.editing:
            buffer = path.read_bytes().replace(b"teh ", b"the ", 1)
            time.sleep(rng.uniform(0, 0.1))  # the agent goes on
            if rng.random() < 0.5:
                path.write_bytes(buffer)
            else:
                (self.dir / "buffer.tmp").write_bytes(buffer)
                (self.dir / "buffer.tmp").rename(path)
            self.counts["saves"] += 1
            time.sleep(rng.uniform(0, 0.05))
            subprocess.run(["ln", "-sfn", "branches/main", self.dir / "current"], check=True)

    def keep_doing(self, job, number):
        rng = random.Random(self.seed * 100 + number)
        try:
            while not self.done.wait(0.002):
                job(rng)
        except Exception as fault:
            self.faults.append(f"{job.__name__}: {fault!r}")

    def wait_for(self, name, text):
        until = time.monotonic() + PATIENCE
        while self.get(name, "read") != text:
            assert time.monotonic() < until, f"{name} stays behind the agent's file"
            time.sleep(0.02)

    def check_quiet_moment(self):
        for name in FILES:
            copy = Path.home() / "plain"
            copy.write_bytes(text := self.plain(name))
            self.wait_for(name, text)
            assert (self.dir / name).stat().st_size == len(text), f"stat is wrong for {name}"
            for way in self.ways:
                assert self.get(name, way) == text, f"{way} is wrong for {name}"
            script = ["sh", "-ec", "\n".join(TOOLS)]
            got, wanted = (subprocess.check_output(script + [path]) for path in (self.dir / name, copy))
            assert got == wanted, f"the tools are wrong for {name}"

    def write(self, lines, rng):
        with open(self.source, "ab", buffering=0) as out:
            for line in lines:
                cut = rng.randrange(len(line)) if rng.random() < 0.3 else 0
                for part in (line[:cut], line[cut:]):
                    out.write(part)
                    time.sleep(rng.choice((0, 0, 0.002, 0.03)))

    def check_transcripts(self):
        """Markdown only grows, so each is the start of the path to its last message."""
        # A reply that a save has copied gets a new id each time that it grows. The rest can still be checked.
        gone = {last for (last, _, _), _ in self.transcripts if not (self.dir / f"@{last}").exists()}
        seen = {fallback if fallback and whole[0] in gone else whole for whole, fallback in self.transcripts}
        paths = {last: (self.dir / f"@{last}/transcript.md").read_bytes() for last in {each[0] for each in seen}}
        for last, size, digest in seen:
            assert hashlib.sha256(paths[last][:size]).digest() == digest, f"a mix of versions before {last}"

    def run(self, lines, rng):
        first = next(n for n, line in enumerate(lines) if json.loads(line).get("type") == "assistant")
        self.source.parent.mkdir(parents=True, exist_ok=True)
        self.source.write_bytes(b"".join(lines[:first]))
        until = time.monotonic() + PATIENCE
        while not self.dir.exists() and time.monotonic() < until:
            time.sleep(0.02)
        jobs = [self.hold] * 3 + [self.follow] * 2 + [self.read, self.look, self.edit]
        threads = [threading.Thread(target=self.keep_doing, args=(job, n)) for n, job in enumerate(jobs)]
        for thread in threads:
            thread.start()
        try:
            stops = sorted(rng.sample(range(first, len(lines)), QUIET_MOMENTS - 1)) + [len(lines)]
            for start, stop in zip([first] + stops, stops):
                self.write(lines[start:stop], rng)
                with self.editing:
                    self.check_quiet_moment()
        finally:
            self.done.set()
            for thread in threads:
                thread.join()
        assert not self.faults, self.faults
        self.check_transcripts()
        assert all(self.counts.values()), self.counts
        print(f"seed {self.seed}: {len(lines)} lines, {self.counts['reads']} reads, {self.counts['saves']} saves: right")


def main(mount, seed, file=None):
    rng = random.Random(int(seed))
    lines = Path(file).read_bytes().splitlines(keepends=True) if file else invent(rng)
    Replay(mount, int(seed)).run(lines, rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
