#!/usr/bin/env python3
"""Exports every sample to each agent that has a loader in npm, and has that loader read it back.

The loaders run in a scratch home and a network namespace with no interface up.
"""

import argparse
import json
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import formats
from scratch import Home, Json, Store, copied_stores, load, load_lines, new_home, sessions_in

Said = list[tuple[str, str]]
Verdicts = Iterator[tuple[str, str | None]]  # what was tried, and what is wrong with it

UNSENT_BY_GEMINI = ("/", "?", "<session_context>", "<hook_context>")

# Which messages each loader hands out. The rest are in the file, but it keeps them to itself.
SHOWS: dict[str, Callable[[Json], bool]] = {
    "pi": lambda m: True,
    "claude-code": lambda m: m["role"] != "system" and "kind" not in m,
    "codex": lambda m: m["role"] == "assistant" or (m["role"] == "user" and "kind" not in m),
    "gemini-cli": lambda m: m["role"] in ("assistant", "tool")
    or not m["content"].strip().startswith(UNSENT_BY_GEMINI),
    "opencode": lambda m: True,
    "nanocoder": lambda m: True,
}


@dataclass(frozen=True)
class Sample:
    store: Store
    meta: Json
    messages: list[Json]
    context: list[Json]


def read_samples(stores: list[Store], home: Home) -> Iterator[Sample]:
    for store in stores:
        with home.mounted(store) as mount:
            for session in sessions_in(mount):
                texts = (load_lines(session / name) for name in ("messages.jsonl", "context.jsonl"))
                yield Sample(store, load(session / "meta.json"), *texts)


def longest(samples: list[Sample], most: int | None) -> list[Sample]:
    by_agent: dict[str, list[Sample]] = {}
    for sample in sorted(samples, key=lambda sample: -len(sample.messages)):
        by_agent.setdefault(sample.store.agent, []).append(sample)
    return [sample for own in by_agent.values() for sample in own[:most]]


def run_loader(home: Home, loader: str, files: list[str]) -> list[Json]:
    command = ["unshare", "-rn", "node", str(home.path / "loaders.mjs"), loader, *files]
    output = home.run(*command, cwd=home.path / "project", timeout=120 + 60 * len(files))
    return list(json.loads(output))


def said_in(messages: list[Json]) -> Said:
    return [(m["role"], m["content"]) for m in messages if m.get("kind") != "gap"]


def voice(role: str, text: str) -> str:
    """An export may send a system message, or a result that has no call, as the user's."""
    if text.startswith("[result of "):
        return "tool"
    return "user" if role == "system" else role


def compare_export(sample: Sample, target: str, loaded: Said) -> str | None:
    """What follows the last summary must arrive, in its role, the talk in order, and once."""
    heard = [(voice(role, text), text) for role, text in loaded if text.strip()]
    kinds = [m.get("kind") for m in sample.messages]
    start = max((i for i, kind in enumerate(kinds) if kind == "compaction"), default=-1)
    calls = {call["id"] for m in sample.messages for call in m.get("tool_calls", [])}
    recent = [  # a result without a call goes out as injected text
        m if m["role"] != "tool" or m.get("tool_call_id") in calls else {**m, "kind": "injected"}
        for m in sample.messages[start + 1 :]
    ]
    wanted = said_in([m for m in recent if SHOWS[target](m)])
    talk = iter(entry for entry in heard if entry[0] != "tool")
    for role, text in wanted:
        among = heard if role == "tool" else talk
        if text.strip() and not any(r == voice(role, text) and text.strip() in t for r, t in among):
            return f"it lacks {role}: {text[:80]!r}"
    if start >= 0 and target != "codex":
        if not any(sample.messages[start]["content"].strip() in text for _, text in heard):
            return "it lacks the summary"
    recorded = Counter(text for _, text in said_in(sample.messages))
    for text, times in Counter(text for _, text in heard).items():
        if 0 < recorded[text] < times:
            return f"it repeats {text[:80]!r}"
    return None


def check_exports(samples: list[Sample], target: str, home: Home) -> Verdicts:
    options = ["--format", target, "--cwd", str(home.path / "project")]
    status = json.loads(home.run("sesfs", "cat", "status.json"))
    usual = next(s["dir"] for s in status["sources"] if s["format"] == target)
    files = [
        home.run("sesfs", "export", s.meta["id"], *options, "--to", usual, *s.store.options).strip()
        for s in samples
    ]
    for sample, result in zip(samples, run_loader(home, target, files), strict=True):
        yield sample.meta["name"], result.get("error") or compare_export(
            sample, target, result["said"]
        )


def check_pi_reading(samples: list[Sample], home: Home) -> Verdicts:
    """pi rewrites an old file as it opens it, so it gets copies."""
    own = [sample for sample in samples if sample.store.agent == "pi"]
    files = [str(shutil.copy(sample.meta["source"], home.path)) for sample in own]
    branches, contexts = (run_loader(home, way, files) for way in ("pi-branch", "pi-context"))
    for sample, branch, context in zip(own, branches, contexts, strict=True):
        fault = branch.get("error") or context.get("error")
        for ours, theirs in ((sample.messages, branch), (sample.context, context)):
            for i, (a, b) in enumerate(zip_longest(said_in(ours), theirs.get("said", []))):
                if not fault and a != (b and tuple(b)):
                    fault = f"message {i + 1} is {str(a)[:80]} here and {str(b)[:80]} in pi"
        yield sample.meta["name"], fault


def check_story(samples: list[Sample], home: Home) -> Verdicts:
    """Changes a prompt in vim, resumes in pi, and has pi's loader open what the command names."""
    change = "Answer in French. "
    sample = next(s for s in samples if s.messages == s.context and s.store.agent != "pi")
    prompt = next(m for m in sample.messages if m["role"] == "user" and "kind" not in m)
    with home.mounted(sample.store) as mount:
        session = mount / "by-id" / sample.meta["id"]
        keys = [f"/^## user .* {prompt['id']}]$", f"normal! 2jI{change}", "wq"]
        home.run("vim", "-esNu", "NONE", *(f"+{key}" for key in keys), session / "transcript.md")
        options = ["--in", "pi", "--print", "--cwd", str(home.path / "project")]
        command = shlex.split(home.run("sesfs", "resume", session, *options, *sample.store.options))
        edited = Sample(sample.store, sample.meta, load_lines(session / "messages.jsonl"), [])
    said = run_loader(home, "pi", [command[command.index("--session") + 1]])[0].get("said", [])
    if ["user", change + prompt["content"]] not in said:
        yield sample.meta["name"], "pi does not see the changed prompt"
    else:
        yield sample.meta["name"], compare_export(edited, "pi", said)


def report(title: str, verdicts: Verdicts) -> bool:
    faults = list(verdicts)
    for name, fault in faults:
        if fault:
            print(f"{title}: {name}: {fault}", file=sys.stderr)
    passed = sum(not fault for _, fault in faults)
    print(f"{title:28} {passed} of {len(faults)}", flush=True)
    return passed == len(faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sesfs")
    parser.add_argument("samples", type=Path, help="has a folder named after each format")
    parser.add_argument("packages", type=Path, help="where package.json was installed")
    parser.add_argument("--only", choices=SHOWS, action="append", help="export to this agent")
    parser.add_argument("--most", type=int, help="export only each agent's MOST longest sessions")
    arguments = parser.parse_args()
    with copied_stores(arguments.samples, formats.modules()) as stores, new_home(arguments.build) as home:
        (home.path / "project").mkdir()
        (home.path / "node_modules").symlink_to(arguments.packages.resolve() / "node_modules")
        shutil.copy(Path(__file__).with_name("loaders.mjs"), home.path)
        samples = list(read_samples(stores, home))
        passed = [report("pi reads its own alike", check_pi_reading(samples, home))]
        chosen = longest(samples, arguments.most)
        for target in arguments.only or SHOWS:
            passed.append(report(f"exports to {target}", check_exports(chosen, target, home)))
        passed.append(report("vim, then resume in pi", check_story(samples, home)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
