"""What is asked of each agent: the columns of the table."""

import secrets
import shutil
from dataclasses import replace
from pathlib import Path

from rig import SECONDS_TO_SHOW, Rig, Session
from scratch import load, load_lines
from screen import eventually
from talk import Entry, Fault, Talk, check_same, from_messages, without_additions
from tools import NOTES

SUMMARY = "The notes were read, and one file is absent."


def follow(rig: Rig) -> Session:
    with rig.running(rig.agent.command, rig.project) as screen:
        first = rig.ask(screen, [], rig.project)
        return rig.ask(screen, first.talk, rig.project)


def go_on(rig: Rig, session: Session, command: str, started_in: Path, works_in: Path) -> Session:
    with rig.running(command, started_in) as screen:
        return rig.ask(screen, session.talk, works_in)


def resume_in_place(rig: Rig, session: Session) -> None:
    longer = go_on(rig, session, rig.resume_command(session), rig.home.path, rig.project)
    if longer.id != session.id:
        raise Fault(f"the turn went into {longer.id}, and not into {session.id}")
    session.talk = longer.talk


def go_on_elsewhere(rig: Rig, session: Session, command: str, started_in: Path) -> None:
    """An agent that works anywhere goes on in the session itself, and any other in a child."""
    longer = go_on(rig, session, command, started_in, rig.elsewhere)
    if longer.id == session.id:
        session.talk = longer.talk
    else:
        rig.check_child(longer, session)


def resume_elsewhere(rig: Rig, session: Session) -> None:
    link = rig.home.path / f"link-{rig.agent.format}"
    link.symlink_to(rig.elsewhere)
    go_on_elsewhere(rig, session, rig.resume_command(session, "--cwd", str(link)), rig.home.path)


def resume_without_project(rig: Rig, session: Session) -> None:
    away = rig.project.rename(rig.home.path / "away")
    try:
        go_on_elsewhere(rig, session, rig.resume_command(session), rig.elsewhere)
    finally:
        away.rename(rig.project)


def resume_changed(rig: Rig, session: Session) -> None:
    session.talk[0] = Entry("user", rig.change_prompt(session, session.talk[0].text))
    command = rig.printed_command(session)
    child = go_on(rig, session, command, rig.home.path, rig.project)
    eventually(lambda: rig.check_child(child, session), SECONDS_TO_SHOW)
    if child.id in rig.printed_command(session):
        raise Fault("a resume would go on in the session that has had a turn since")


def resume_twice(rig: Rig, session: Session) -> None:
    """The agent is left without a turn the first time."""
    session.talk[0] = Entry("user", rig.change_prompt(session, session.talk[0].text))
    children = rig.directory(session) / "children"
    before = len(list(children.glob("*")))
    with rig.running(rig.resume_command(session), rig.home.path):
        pass
    rig.check_child(go_on(rig, session, rig.resume_command(session), rig.home.path, rig.project), session)
    if len(list(children.glob("*"))) != before + 1:
        raise Fault("the second resume wrote a second session")


def from_prompt(talk: Talk, prompt: str) -> Talk:
    talk = without_additions(talk)
    if Entry("user", prompt) not in talk:
        raise Fault(f"the request lacks {prompt!r}")
    return talk[talk.index(Entry("user", prompt)) :]


def calls_of(talk: Talk) -> Talk:
    return [entry for entry in talk if entry.kind in ("call", "result")]


def check_summarised(place: str, talk: Talk, request: Talk) -> None:
    """Each agent words and places a summary in its own way, but the calls that it keeps are exact."""
    if not any(SUMMARY in entry.text for entry in talk):
        raise Fault(f"{place} lacks the summary")
    check_same(f"the calls in {place}", calls_of(talk), calls_of(request))


def resume_compacted(rig: Rig) -> None:
    """The agent makes a summary and goes on. The prompt after the summary is then changed."""
    with rig.running(rig.agent.command, rig.project) as screen:
        session = Session("", [])
        for _ in range(3):
            session = rig.ask(screen, session.talk, rig.project)
        summary = f"<state_snapshot>{SUMMARY}</state_snapshot>"  # as Gemini CLI asks for it
        with rig.model.summarising(summary):
            screen.enter(rig.agent.compact)
            screen.wait_for(rig.agent.compacted)
        own = rig.play(screen, [])
        last_turn = from_prompt(own.talk, own.prompt)
        recorded = [Entry("reply", reply.format(summary)) for reply in rig.agent.compaction_replies]
        if eventually(lambda: rig.shown(own.prompt, session.talk + recorded + last_turn), SECONDS_TO_SHOW).id != session.id:
            raise Fault("the session has another id after its summary")
    context = load_lines(rig.directory(session) / "context.jsonl")
    check_summarised("context.jsonl", from_messages({**each, "kind": None} for each in context), own.talk)

    changed = rig.change_prompt(session, own.prompt)
    with rig.running(rig.resume_command(session), rig.home.path) as screen:
        turn = rig.play(screen, [])
    history = turn.talk[: max(index for index, entry in enumerate(turn.talk) if turn.prompt in entry.text)]
    check_summarised("the request", history, own.talk)
    check_same("the request", from_prompt(history, changed)[1:], last_turn[1:])
    child = Session(load(eventually(lambda: rig.holder(turn.prompt), SECONDS_TO_SHOW) / "meta.json")["id"], [])
    rig.check_child(child, session)


def resume_masked(rig: Rig) -> None:
    """A call and its result hold an invented token. The agent goes on in a masked export."""
    value, run = secrets.token_hex(18), rig.agent.tools.run
    with rig.running(rig.agent.command, rig.project) as screen:
        plain = rig.ask(screen, [], rig.project, [run(f"cat {NOTES}"), run(f"echo ghp_{value} {rig.project}")])
    if sum(value in entry.text for entry in plain.talk) != 2:
        raise Fault("the call and its result do not both have the token")
    earlier = set(rig.model.log.iterdir())
    rig.home.run("sesfs", "export", rig.directory(plain), "--format", rig.agent.format, "--redact")
    exported = eventually(lambda: rig.only_child(plain), SECONDS_TO_SHOW)
    for entry in plain.talk:
        text = entry.text.replace(f"ghp_{value}", "[redacted:github-token]").replace(str(rig.home.path), "~")
        exported.talk.append(replace(entry, text=text))
    go_on(rig, exported, rig.resume_command(exported), rig.home.path, rig.project)
    if any(value in request.read_text() for request in set(rig.model.log.iterdir()) - earlier):
        raise Fault("a request has the token")


def texts_in(folder: Path) -> dict[str, str]:
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def edit(rig: Rig) -> str | None:
    """The agent writes a file and edits it, edits an old one, and fails in an edit."""
    tools = rig.agent.tools
    old, new = (rig.project / rig.agent.format / name for name in ("old.txt", "new/plan é.txt"))
    old.parent.mkdir()
    old.write_text("".join(f"line {number}.\n" for number in range(12)))
    copy = shutil.copytree(rig.project, rig.home.path / f"copy-{rig.agent.format}")
    calls = [
        tools.run(f"cat {NOTES}"),
        tools.write(new, "first\n\tsecond “é”\nthird\n"),
        tools.edit(new, "third", "last"),
        tools.read(old),
        tools.edit(old, "line 5.", "the middle"),
        tools.edit(old, "no such line", "never written"),
    ]
    with rig.running(rig.agent.command, rig.project) as screen:
        directory = rig.directory(rig.ask(screen, [], rig.project, *([call] for call in calls)))
    on_disk, written = texts_in(rig.project), texts_in(directory / "written")
    if not (new.is_file() and "last" in new.read_text() and "the middle" in old.read_text()):
        raise Fault("the agent did not make the edits")
    if str(new.relative_to(rig.project)) not in written or not written.items() <= on_disk.items():
        raise Fault(f"written/ has {written}")
    rig.home.run("git", "apply", directory / "changes.diff", cwd=copy)
    patch = (directory / "changes.diff").read_text()
    wrong = {name for name, _ in texts_in(copy).items() ^ on_disk.items()}
    if wrong == {str(old.relative_to(rig.project))} and f"# {wrong.pop()}: not shown" in patch:
        return "new file"  # the agent does not record the whole of the old one, and the patch says so
    if texts_in(copy) != on_disk:
        raise Fault(f"changes.diff does not give the files that are on disk:\n{patch}")
    return None


def know_every_record(rig: Rig) -> None:
    sources = [each for each in load(rig.mount / "status.json")["sources"] if each["format"] == rig.agent.format]
    if not sources:
        raise Fault("status.json lacks the agent")
    if unknown := [each["unknown_types"] for each in sources if each.get("unknown_types")]:
        raise Fault(f"these types of record are unknown: {unknown}")
    if errors := (rig.mount / "errors.log").read_text():
        raise Fault(f"errors.log has {errors!r}")
