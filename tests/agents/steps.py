"""What is asked of each agent. What the stand-in saw is the truth that sesfs is held to."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from chatgpt import THOUGHT
from model import NOTES, Model, answer_to
from programs import Agent
from scratch import Home, load, load_lines
from screen import Screen, eventually, started
from talk import Fault, Talk, check_same, from_messages, without_additions

SECONDS_TO_SHOW = 15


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
    home: Home
    model: Model
    mount: Path
    project: Path
    elsewhere: Path
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def directory(self, session: Session) -> Path:
        return self.mount / "by-id" / session.id

    @contextlib.contextmanager
    def running(self, agent: Agent, command: str, cwd: Path) -> Iterator[Screen]:
        with started(self.home, command, cwd, agent.variables) as screen:
            screen.wait_for(agent.ready)
            yield screen
            screen.enter(agent.leave)
            screen.wait_for_end()

    def shown(self, agent: Agent, prompt: str, talk: Talk) -> Session:
        """The one session of the agent's that has `prompt`, which must be `talk`."""
        try:
            sessions = list((self.mount / "by-agent" / agent.format).iterdir())
            found = [each for each in sessions if prompt in (each / "transcript.md").read_text()]
        except FileNotFoundError:
            found = []
        if len(found) != 1:
            raise Fault(f"{len(found)} sessions in the mount have {prompt!r}")
        check_same("messages.jsonl", from_messages(load_lines(found[0] / "messages.jsonl")), talk)
        words = [re.escape(entry.text.strip()) for entry in talk if entry.kind in ("user", "reply")]
        if not re.search(".*?".join(words), (found[0] / "transcript.md").read_text(), re.DOTALL):
            raise Fault("transcript.md lacks a prompt or a reply")
        return Session(load(found[0] / "meta.json")["id"], talk)

    def ask(self, screen: Screen, agent: Agent, history: Talk, folder: Path) -> Session:
        """One turn. The model must get `history`, the calls run in `folder`, and the mount follow."""
        prompt = f"Question {next(self.numbers)}: read the notes."
        screen.enter(prompt)
        screen.wait_for(re.escape(answer_to(prompt).split("“")[0]))
        # OpenCode sends another model's reasoning as that model's text.
        talk = [entry for entry in without_additions(self.model.answered[prompt]) if entry.text != THOUGHT]
        turn = [entry.text for entry in talk].index(prompt)
        check_same("the request", talk[:turn], history)
        if not any(notes_in(folder) in entry.text for entry in talk[turn:]):
            raise Fault(f"the calls did not run in {folder}")
        return eventually(lambda: self.shown(agent, prompt, talk), SECONDS_TO_SHOW)

    def command(self, session: Session, agent: Agent, *options: str | Path, cwd: Path | None = None) -> str:
        return self.home.run("sesfs", "resume", self.directory(session), "--in", agent.format, "--print", *options, cwd=cwd)

    def resume(self, session: Session, agent: Agent, command: str, folder: Path) -> Session:
        with self.running(agent, command, self.home.path) as screen:
            return self.ask(screen, agent, session.talk, folder)

    def change_prompt(self, session: Session) -> None:
        old = session.talk[0].text
        new = re.sub(r":.*", f": this is change {next(self.numbers)}.", old)
        self.home.run("vim", "-esNu", "NONE", f"+%s/^\\V{old}/{new}/", "+wq", self.directory(session) / "transcript.md")
        session.talk[0] = replace(session.talk[0], text=new)

    def check_child(self, child: Session, parent: Session) -> None:
        directory = self.directory(parent)
        meta = load(self.directory(child) / "meta.json")
        origin = (meta.get("parent"), meta.get("forked_from"))
        position = (parent.id, (directory / "current" / "tip").read_text().strip())
        if origin != position:
            raise Fault(f"the new session comes from {origin}, not {position}")
        if not (directory / "children" / meta["name"]).is_dir():
            raise Fault("children/ lacks the new session")

    # The steps.

    def converse(self, agent: Agent) -> Session:
        with self.running(agent, agent.command, self.project) as screen:
            first = self.ask(screen, agent, [], self.project)
            return self.ask(screen, agent, first.talk, self.project)

    def resume_in_place(self, session: Session, agent: Agent) -> None:
        longer = self.resume(session, agent, self.command(session, agent), self.project)
        if longer.id != session.id:
            raise Fault("the turn went into another session")
        session.talk = longer.talk

    def resume_changed(self, session: Session, agent: Agent) -> None:
        self.change_prompt(session)
        command = self.command(session, agent, cwd=self.project)
        if self.command(session, agent, cwd=self.project) != command:
            raise Fault("a second resume wrote a second session")
        child = self.resume(session, agent, command, self.project)
        eventually(lambda: self.check_child(child, session), SECONDS_TO_SHOW)
        if child.id in self.command(session, agent, cwd=self.project):
            raise Fault("a resume would go on in the session that has had a turn since")

    def resume_elsewhere(self, session: Session, agent: Agent) -> None:
        link = self.home.path / f"link-{agent.format}"
        link.symlink_to(self.elsewhere)
        self.go_on_elsewhere(session, agent, self.command(session, agent, "--cwd", link))

    def resume_without_project(self, session: Session, agent: Agent) -> None:
        away = self.project.rename(self.home.path / "away")
        try:
            self.go_on_elsewhere(session, agent, self.command(session, agent, cwd=self.elsewhere))
        finally:
            away.rename(self.project)

    def go_on_elsewhere(self, session: Session, agent: Agent, command: str) -> None:
        """An agent that works anywhere goes on in the session itself, and any other in a child."""
        longer = self.resume(session, agent, command, self.elsewhere)
        if longer.id == session.id:
            session.talk = longer.talk
        else:
            self.check_child(longer, session)
