"""A program on a terminal, in a tmux server that has its socket in the scratch home."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from scratch import Home
from talk import Fault

T = TypeVar("T")


def eventually(check: Callable[[], T], seconds: float) -> T:
    """Calls `check` until it raises no Fault, or raises the last."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(Fault):
            return check()
        time.sleep(0.2)
    return check()


@dataclass(frozen=True)
class Screen:
    home: Home

    def tmux(self, *arguments: str | Path) -> str:
        return self.home.run("tmux", "-f", "/dev/null", "-S", self.home.path / "tmux.socket", *arguments)

    def text(self) -> str:
        return re.sub(r" +$", "", self.tmux("capture-pane", "-pJ", "-S", "-10"), flags=re.MULTILINE)

    def has_ended(self) -> bool:
        return self.tmux("display", "-p", "#{pane_dead}").strip() == "1"

    def wait_for(self, pattern: str, seconds: float = 90) -> None:
        def shows() -> bool:
            if not (re.search(pattern, self.text()) or self.has_ended()):
                raise Fault(f"the screen does not show {pattern!r}")
            return not self.has_ended()

        if not eventually(shows, seconds):
            raise Fault("the program has ended")

    def type(self, line: str) -> None:
        self.tmux("send-keys", "C-u")
        self.tmux("send-keys", "-l", line)
        self.wait_for(re.escape(line), 10)

    def enter(self, line: str) -> None:
        """An agent drops keys while it loads, and takes those without a pause for a paste."""
        time.sleep(1)
        eventually(lambda: self.type(line), 40)
        time.sleep(1)
        self.tmux("send-keys", "Enter")

    def wait_for_end(self) -> None:
        def has_ended() -> None:
            if not self.has_ended():
                raise Fault("the program does not end")

        eventually(has_ended, 60)


@contextlib.contextmanager
def started(home: Home, command: str, cwd: Path, variables: dict[str, str]) -> Iterator[Screen]:
    """Gives `command` to a shell. A Fault gains a picture of the screen."""
    screen = Screen(home)
    settings = [f"{name}={value}" for name, value in {**home.environment, "TERM": "tmux-256color", **variables}.items()]
    screen.tmux("start", ";", "set", "-g", "exit-empty", "off", ";", "set", "-g", "remain-on-exit", "on")
    screen.tmux("new", "-d", "-x", "160", "-y", "60", "-c", cwd, "env", "-i", *settings, "bash", "-c", command)
    try:
        yield screen
    except Fault as fault:
        raise Fault("\n".join([str(fault), *filter(str.strip, screen.text().splitlines())])) from None
    finally:
        screen.tmux("kill-session")
