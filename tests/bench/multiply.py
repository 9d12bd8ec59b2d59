"""Makes a large history of a real one: copies of its sessions, each with ids of its own."""

import re
from pathlib import Path

# What stands before some characters of a UUID, of an id of the API, or of a subagent's.
BEFORE_TAG = re.compile(rb'-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-(?=[0-9a-f]{12})|_01(?=\w{20})|(?:"agentId":"|agent-)a(?=[0-9a-f]{6})')
KINDS = (b"0123456789abcdef", b"ghijklmnopqrstuvwxyz", b"ABCDEFGHIJKLMNOPQRSTUVWXYZ")


def cut(data: bytes) -> list[bytes]:
    cuts = [match.end() for match in BEFORE_TAG.finditer(data)]
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)])]


def with_tag(pieces: list[bytes], copy: int) -> bytes:
    """Shifts the first characters of each later piece by the copy's number. Sixteen copies differ."""
    shifted = b"".join(kind[copy % len(kind) :] + kind[: copy % len(kind)] for kind in KINDS)
    table = bytes.maketrans(b"".join(KINDS), shifted)
    return pieces[0] + b"".join(piece[:4].translate(table) + piece[4:] for piece in pieces[1:])


def multiply(history: Path, to: Path, copies: int) -> None:
    for path in (history / "projects").rglob("*"):
        if not path.is_file():
            continue
        name, content = cut(bytes(path.relative_to(history))), cut(path.read_bytes())
        for copy in range(copies):
            target = to / with_tag(name, copy).decode()
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(with_tag(content, copy))
