"""One agent, the stand-in and the mount together. What the stand-in saw is what sesfs is held to."""

import contextlib
import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chatgpt import THOUGHT
from model import Model, Turn
from programs import Agent
from protocols import Call
from scratch import Home, load, load_lines
from screen import Screen, eventually, started
from talk import Fault, Talk, check_same, from_messages, without_additions
from tools import COMMANDS, NOTES

SECONDS_TO_SHOW = 15
NUMBERS = itertools.count(1)  # no two prompts are alike


@dataclass
class Session:
    id: str
    talk: Talk  # of its current branch


def notes_in(folder: Path) -> str:
    return f"These are the notes of {folder.name}."


def make_project(folder: Path) -> None:
    folder.mkdir()
    (folder / NOTES).write_text(notes_in(folder) + "\n")


@dataclass(frozen=True)
class Rig:
    agent: Agent
    home: Home
    model: Model
    mount: Path
    project: Path
    elsewhere: Path
    models: set[str] = field(default_factory=set)  # those that the agent has asked for

    def directory(self, session: Session) -> Path:
        return self.mount / "by-id" / session.id

    @contextlib.contextmanager
    def running(self, command: str, cwd: Path) -> Iterator[Screen]:
        with started(self.home, command, cwd, self.agent.variables) as screen:
            screen.wait_for(self.agent.ready)
            yield screen
            screen.enter(self.agent.leave)
            screen.wait_for_end()

    def play(self, screen: Screen, rounds: list[list[Call]]) -> Turn:
        """Types a prompt, to which the model makes those calls. By default they read the notes."""
        number = next(NUMBERS)
        rounds = rounds or [[self.agent.tools.run(command) for command in COMMANDS]]
        turn = self.model.turn = Turn(f"Question {number}: see to the notes.", rounds, f"Answer {number}: “naïve” ☃.")
        screen.enter(turn.prompt)
        screen.wait_for(f"Answer {number}:")
        if self.models and turn.model not in self.models:
            raise Fault(f"the agent asked for {turn.model}, and not for its own model")
        self.models.add(turn.model)
        return turn

    def holder(self, prompt: str) -> Path:
        """The one session of the agent's that has `prompt`."""
        try:
            sessions = list((self.mount / "by-agent" / self.agent.format).iterdir())
            found = [each for each in sessions if prompt in (each / "transcript.md").read_text()]
        except FileNotFoundError:
            found = []
        if len(found) != 1:
            raise Fault(f"{len(found)} sessions in the mount have {prompt!r}")
        return found[0]

    def shown(self, prompt: str, talk: Talk) -> Session:
        """The session that has `prompt`, which must be `talk`."""
        directory = self.holder(prompt)
        check_same("messages.jsonl", from_messages(load_lines(directory / "messages.jsonl")), talk)
        words = [re.escape(entry.text.strip()) for entry in talk if entry.kind in ("user", "reply")]
        if not re.search(".*?".join(words), (directory / "transcript.md").read_text(), re.DOTALL):
            raise Fault("transcript.md lacks a prompt or a reply")
        return Session(load(directory / "meta.json")["id"], talk)

    def ask(self, screen: Screen, history: Talk, folder: Path, *rounds: list[Call]) -> Session:
        """One turn. The model must get `history`, the calls run in `folder`, and the mount follow."""
        turn = self.play(screen, list(rounds))
        # OpenCode sends another model's reasoning as that model's text.
        talk = [entry for entry in without_additions(turn.talk) if entry.text != THOUGHT]
        start = [entry.text for entry in talk].index(turn.prompt)
        check_same("the request", talk[:start], history)
        if not any(notes_in(folder) in entry.text for entry in talk[start:]):
            raise Fault(f"the calls did not run in {folder}")
        return eventually(lambda: self.shown(turn.prompt, talk), SECONDS_TO_SHOW)

    def resume_command(self, session: Session, *options: str) -> str:
        return shlex.join(["sesfs", "resume", str(self.directory(session)), "--in", self.agent.format, *options])

    def printed_command(self, session: Session) -> str:
        return self.home.run("sh", "-c", self.resume_command(session, "--print"), cwd=self.project)

    def change_prompt(self, session: Session, old: str) -> str:
        new = re.sub(r":.*", f": this is change {next(NUMBERS)}.", old)
        self.home.run("vim", "-esNu", "NONE", f"+%s/^\\V{old}/{new}/", "+wq", self.directory(session) / "transcript.md")
        return new

    def only_child(self, parent: Session) -> Session:
        """Without its talk."""
        children = list((self.directory(parent) / "children").glob("*"))
        if len(children) != 1:
            raise Fault(f"children/ has {len(children)} sessions")
        return Session(load(children[0] / "meta.json")["id"], [])

    def check_child(self, child: Session, parent: Session) -> None:
        directory = self.directory(parent)
        meta = load(self.directory(child) / "meta.json")
        origin = (meta.get("parent"), meta.get("forked_from"))
        position = (parent.id, (directory / "current" / "tip").read_text().strip())
        if origin != position:
            raise Fault(f"the new session comes from {origin}, not {position}")
        if not (directory / "children" / meta["name"]).is_dir():
            raise Fault("children/ lacks the new session")
