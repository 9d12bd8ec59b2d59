"""Random directories through a checkpoint, a restore and the way back that it prints.

usage: restore_model.py FIRST-SEED COUNT, with sesfs in PATH. Each seed has a scratch home.
"""

import collections
import json
import os
import random
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile

# Few names, so that a file, a directory and a symlink often take each other's place.
NAMES = [b"a", b"b", b"out", b"x.log", b"Y.LOG", b".env", b"a.b", b"-n", b"two words ", b"100%41",
         b"new\nline", b"\xff\xfe", "é".encode(), b"*", b"\\", b"git~1", b"n" * 255]
RULES = [b"*", b"*.log", b"!*.log", b"!x.log", b"a", b"/a", b"!a", b"a/", b"out/", b"!out/", b"out/*",
         b"**/b", b"a/**", b"a/**/b", b"*/a", b".*", b".gitignore", b"!.gitignore", b"!*/", b"?",
         b"??", b"[ab]", b"[!a]", b"\\*", b"two words\\ ", b"\xff*", b"# a"]
FILE_MODES = [0o644, 0o644, 0o600, 0o755, 0o744, 0o700, 0o444, 0o664, 0o611]
DIR_MODES = [0o755, 0o755, 0o700, 0o775, 0o2750]


def state(top):
    """From each path to its mode and content."""
    found = {}
    for parent, dirs, files in os.walk(top):
        for name in dirs + files:
            path = os.path.join(parent, name)
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, top)] = (mode, content)
    return found


def expect_equal(what, got, wanted):
    wrong = {path: (got.get(path), wanted.get(path))
             for path in got.keys() | wanted.keys() if got.get(path) != wanted.get(path)}
    assert not wrong, f"{what}, as (got, wanted): {wrong}"


def as_saved(entries, paths):
    return {path: (stat.S_IFMT(entries[path][0]), entries[path][0] & stat.S_IXUSR, entries[path][1])
            for path in paths if path in entries}


def may_be_in_the_way(entries, saved):
    """Whether a directory is in a saved file's place, or a pipe in or above it."""
    return any((stat.S_ISDIR(mode) and path in saved) or
               (stat.S_ISFIFO(mode) and any((other + b"/").startswith(path + b"/") for other in saved))
               for path, (mode, _) in entries.items())


class Trial:
    def __init__(self, seed, home):
        self.random = random.Random(seed)
        self.names = NAMES[:3] + self.random.sample(NAMES[3:], 4)
        self.home = home
        self.top = os.fsencode(home) + b"/project"
        self.has_git = self.random.random() < 0.5
        os.mkdir(self.top)
        os.makedirs(f"{home}/.claude/projects/p")
        with open(f"{home}/.claude/projects/p/talk.jsonl", "w", encoding="utf-8") as file:
            print(json.dumps({"type": "user", "uuid": "u", "sessionId": "talk", "cwd": f"{home}/project",
                              "message": {"role": "user", "content": "hello"}}), file=file)

    def run(self, *words, check=True):
        env = {name: value for name, value in os.environ.items() if name.endswith(("PATH", "SAN_OPTIONS"))}
        done = subprocess.run(words, env={**env, "HOME": self.home}, capture_output=True, timeout=60,
                              check=False)
        assert not (check and done.returncode), f"{words}: {done.stderr}"
        return done

    def dirs(self):
        return [self.top] + [self.top + b"/" + path for path, (mode, _) in sorted(state(self.top).items())
                             if stat.S_ISDIR(mode) and b".git" not in path.split(b"/")]

    def rules(self):
        return b"\n".join(self.random.sample(RULES, self.random.randint(1, 4))) + b"\n"

    def change(self):
        kind = self.random.choices(["file", "dir", "rules", "link", "pipe", "nothing"],
                                   [40, 25, 12, 10, 1, 12])[0]
        name = b".gitignore" if kind == "rules" else self.random.choice(self.names + [b".gitignore"])
        path = self.random.choice(self.dirs()) + b"/" + name
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)
        if kind in ("file", "rules"):
            with open(path, "wb") as file:
                file.write(self.rules() if name == b".gitignore"
                           else self.random.choice([b"", b"same", b"\r\n\0", self.random.randbytes(9)]))
            os.chmod(path, self.random.choice(FILE_MODES))
        elif kind == "dir":
            os.mkdir(path)
            os.chmod(path, self.random.choice(DIR_MODES))
        elif kind == "link":
            os.symlink(self.random.choice(self.names + [b"..", b"/nowhere"]), path)
        elif kind == "pipe" and name != b".gitignore":  # git would wait at that one
            os.mkfifo(path)

    def make_repository(self, top):
        self.run("git", "init", "-q", "--template=", top)
        os.makedirs(top + b"/.git/info", exist_ok=True)
        with open(top + b"/.git/info/exclude", "wb") as file:
            file.write(self.random.choice([b"", self.rules()]))
        if self.random.random() < 0.2:
            self.run("git", "-C", top, "config", "core.ignoreCase", "true")
        paths = [path for path, (mode, _) in sorted(state(top).items())
                 if stat.S_ISREG(mode) and b".git" not in path and b"git~1" not in path]
        self.run("git", "-C", top, "update-index", "--add", "--",
                 *[path for path in paths if self.random.random() < 0.3])

    def what_git_takes(self, top):
        listed = self.run("git", "-C", top, "ls-files", "-zco", "--exclude-standard").stdout
        for path in listed.split(b"\0")[:-1]:
            if path.endswith(b"/"):
                yield from (path + inner for inner in self.what_git_takes(top + b"/" + path))
            else:
                yield path

    def checkpoint(self):
        commit = self.run("sesfs", "checkpoint", "talk").stdout.strip()
        saved = self.run("git", "-C", f"{self.home}/.local/share/sesfs/checkpoints.git",
                         "ls-tree", "-rz", "--name-only", commit).stdout.split(b"\0")[:-1]
        if self.has_git:
            expect_equal("what was saved", dict.fromkeys(saved, True),
                         dict.fromkeys(self.what_git_takes(self.top), True))
        return as_saved(state(self.top), saved)

    def go_back(self, restore):
        return self.run(*shlex.split(restore.stderr.decode().split("to go back: ")[1]), "--yes")

    def play(self):
        for _ in range(self.random.randint(5, 60)):
            self.change()
        if self.has_git:
            nested = self.random.choice(self.dirs())
            self.make_repository(self.top)
            tracked = self.run("git", "-C", nested, "ls-files").stdout
            if not tracked and nested != self.top:
                self.make_repository(nested)
        saved = self.checkpoint()
        for _ in range(self.random.randint(1, 30)):
            self.change()
        before = state(self.top)
        restore = self.run("sesfs", "restore", "talk", "--yes", check=False)
        restored = state(self.top)
        if restore.returncode:
            assert b"is in the way" in restore.stderr and may_be_in_the_way(before, saved), restore.stderr
            expect_equal("after a refusal", restored, before)
            return "refused"
        expect_equal("after the restore", as_saved(restored, saved), saved)
        if b"is already as" in restore.stderr:
            expect_equal("with nothing to restore", restored, before)
            return "unchanged"
        way_back = self.go_back(restore)
        expect_equal("after going back", state(self.top), before)
        self.go_back(way_back)
        expect_equal("after going back from that", state(self.top), restored)
        return "returned"


def main(first, count):
    outcomes = collections.Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as home:
            try:
                outcomes[Trial(seed, home).play()] += 1
            except AssertionError as error:
                print(f"seed {seed}: {error}")
                outcomes["failed"] += 1
    print(", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common()))
    return int(outcomes["failed"] > 0 or outcomes["returned"] < count // 2)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
