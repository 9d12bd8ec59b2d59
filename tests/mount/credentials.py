#!/usr/bin/env python3
"""Invents credentials, plants them in sessions, and looks for pieces of them.

plant        makes a Claude Code session for each kind, and prints a line for each: its id, kind and value
dump MOUNT   prints every name, target and byte in a mount, the unlisted ones too
shown LINES  prints those of plant's lines of whose value standard input has any piece
"""

import base64
import json
import os
import random
import re
import string
import sys
from collections.abc import Iterator
from pathlib import Path

ALPHABETS = {"a": string.ascii_letters + string.digits, "h": "0123456789abcdef", "u": string.ascii_uppercase + "234567"}
PIECE = 10
SLICES = [f"{spec}.{ending}" for spec in ("1-", "brief", "chat", "tokens-9999") for ending in ("md", "jsonl", "html")]

# <36a> is the value: so many characters of that alphabet. ¦ keeps scanners of this file quiet.
KINDS = {
    "age-key": "AGE-SECRET-¦KEY-1<58u>",
    "anthropic-key": "sk-¦ant-api03-<93a>",
    "assignment": "ACME_API_KEY=<32a>",
    "atlassian-token": "ATATT¦3<60a>",
    "authorization": "Authorization: Bearer <40a>",
    "aws-access-key": "AK¦IA<16u>",
    "command-line": "mysql -u root -p<14a> shop",
    "cookie": "Cookie: sid=<32h>",
    "databricks-token": "da¦pi<32h>",
    "digitalocean-token": "dop¦_v1_<64h>",
    "docker-token": "dckr¦_pat_<27a>",
    "github-token": "gh¦p_<36a>",
    "gitlab-token": "gl¦pat-<20a>",
    "google-api-key": "AI¦za<35a>",
    "google-oauth": "ya¦29.<90a>",
    "groq-key": "gs¦k_<52a>",
    "huggingface-token": "h¦f_<34a>",
    "jwt": "ey¦JhbGciOiJIUzI1NiJ9.ey¦JzdWIiOiIxIn0.<43a>",
    "linear-key": "lin¦_api_<40a>",
    "npm-token": "np¦m_<36a>",
    "openai-key": "sk-¦proj-<120a>",
    "password": '{"password": "<16a>"}',
    "private-key": "-----BEGIN OPENSSH PRIV¦ATE KEY-----\n<70a>\n-----END OPENSSH PRIV¦ATE KEY-----",
    "pypi-token": "pypi-¦Ag<80a>",
    "sendgrid-key": "S¦G.0123456789abcdefghijkl.<43a>",
    "shopify-token": "shp¦at_<32h>",
    "slack-token": "xo¦xb-1234-5678-<24a>",
    "stripe-key": "sk_¦live_<24a>",
    "telegram-token": "123456789:A¦A<33a>",
    "url-password": "postgres://app:<18a>@db.example/shop",
    "url-signature": "https://files.example/a?sv=1&sig=<44a>",
    "vault-token": "hv¦s.<90a>",
    "webhook": "https://hooks.¦slack.com/services/T0/B0/<24a>",
}


def invent(shape: str, dice: random.Random) -> tuple[str, str]:
    """The text, and the value in it."""
    before, length, alphabet, after = re.split(r"<(\d+)(\w)>", shape.replace("¦", ""))
    value = "".join(dice.choices(ALPHABETS[alphabet], k=int(length)))
    return before + value + after, value


def turns(text: str, word: str, cwd: str) -> Iterator[tuple[str, object]]:
    """`word` is the text, if that can be a part of a name."""
    data = base64.b64encode(f"Attached: {text}\n".encode()).decode()
    document = {"type": "document", "source": {"type": "base64", "media_type": "text/plain", "data": data}}
    calls = [
        ("Bash", {"command": f"echo {text}"}),
        ("Write", {"file_path": f"{cwd}/{word}/env", "content": f"# set\n{text}\nmode=test\n"}),
        ("Edit", {"file_path": f"{cwd}/{word}/env", "old_string": f"{text}\nmode=test", "new_string": f"{text}\nmode=live"}),
        ("Write", {"file_path": f"{Path.home()}/.profile", "content": f"{text}\n"}),
        ("TodoWrite", {"todos": [{"content": f"Revoke {text}", "status": "pending"}]}),
        ("Task", {"prompt": f"Check {text}"}),
        ("Odd", {"deep": [{"list": [text]}], word: 1}),
    ]
    yield "user", [{"type": "text", "text": f"{text}\nis the one to use"}, document]
    yield "assistant", [{"type": "thinking", "thinking": f"So {text}"}, {"type": "text", "text": f"Using {text}"}]
    for n, (name, arguments) in enumerate(calls):
        yield "assistant", [{"type": "tool_use", "id": f"call{n}", "name": name, "input": arguments}]
        yield "user", [{"type": "tool_result", "tool_use_id": f"call{n}", "content": f"Saw {text}", "is_error": not n}]
    for columns in range(40, 121, 20):  # overviews cut a line at some width
        yield "user", f"{'word ' * (columns // 5 - 4)}{text}"
        yield "assistant", "Noted."


def write_session(path: Path, about: dict[str, object], said: list[tuple[str, object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for n, (role, content) in enumerate(said):
            links = {"uuid": f"{path.stem}-{n}", "parentUuid": f"{path.stem}-{n - 1}" if n else None}
            record = {"type": role, "timestamp": f"2026-03-04T05:06:{n:02}Z", "message": {"role": role, "content": content}}
            print(json.dumps(about | links | record), file=file)


def plant() -> None:
    dice = random.Random(1)
    cwd = f"{Path.home()}/shop"
    folder = Path.home() / ".claude/projects" / re.sub("[/.]", "-", cwd)
    for n, (kind, shape) in enumerate(KINDS.items()):
        text, value = invent(shape, dice)
        word = text if re.fullmatch(r"[\w.=-]+", text) else "plain"
        session = f"{n + 1:08}-0000-4000-8000-000000000000"
        about: dict[str, object] = {"sessionId": session, "cwd": cwd, "gitBranch": f"try/{word}"}
        write_session(folder / f"{session}.jsonl", about, list(turns(text, word, cwd)))
        helper = about | {"isSidechain": True, "agentId": f"a{n}", "cwd": f"{cwd}/{word}"}
        write_session(folder / session / f"subagents/agent-a{n}.jsonl", helper, [("user", f"Check {text}"), ("assistant", text)])
        if n % 2:  # the others are named after their first prompt
            with (folder / f"{session}.jsonl").open("a") as file:
                print(json.dumps({"type": "custom-title", "customTitle": f"Try {text}", "sessionId": session}), file=file)
        print(session, kind, value)


def dump(path: Path) -> Iterator[bytes]:
    yield os.fsencode(path.name) + b"\n"
    if path.is_symlink():
        target = path.readlink()
        yield os.fsencode(target) + b"\n"
        # What lies in .head comes with the current branch.
        if target.parts[0].startswith(".") and target.parts[0] not in ("..", ".head"):
            yield from dump(path.parent / target)
    elif path.is_dir():
        for name in [*os.listdir(path), *(SLICES if path.name == "slices" else [])]:
            yield from dump(path / name)
    else:
        content = path.read_bytes()
        assert path.name == "status.json" or len(content) == path.stat().st_size, path
        yield content


def shown(lines: list[str], text: str) -> Iterator[str]:
    words = "\n".join(set(re.findall(f"[a-z0-9]{{{PIECE},}}", text.lower())))
    for line in lines:
        value = line.split()[-1].lower()
        if any(value[at : at + PIECE] in words for at in range(len(value) - PIECE + 1)):
            yield line


def main() -> None:
    match sys.argv[1:]:
        case ["plant"]:
            plant()
        case ["dump", mount]:
            for name in [*os.listdir(mount), ".trash"]:
                sys.stdout.buffer.writelines(dump(Path(mount, name)))
        case ["shown", lines]:
            with open(lines) as file:
                sys.stdout.writelines(shown(file.readlines(), sys.stdin.buffer.read().decode(errors="replace")))
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
