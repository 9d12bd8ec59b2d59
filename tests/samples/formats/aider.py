import re
from collections.abc import Iterator
from pathlib import Path

from raw import Reading, count
from scratch import Json

NAME = ".aider.chat.history.md"
MARKS = [NAME]

LEFT_OUT: dict[str, str] = {
    "*{opening}.text": "what Aider prints before the model's name: the command line can hold keys",
    "*{idle}.text": "a run in which nobody said anything",
    "*{usage}.text": "shown as the reply's usage",
    "*{syntax}.text": "the markers of an edit, which is shown as a call",
}

# A prompt; a notice of one line or of several; a padded notice's next line; or a line of a reply.
PASSAGE = re.compile(
    r"(?P<input>(?<=\n\n)(?:####(?: .*)?  \n)+)"
    r"|(?P<notice>>(?: .*)?  \n|(?<=  \n)> .*\n(?:.*\n)*?.*\S.*  \n)"
    r"|(?P<padded>(?<=   \n)[^>\n].*  \n(?=>))"
    r"|(?P<reply>.*\n)"
)
MODEL = re.compile(r"(Main model|Models?): .* edit format")
SYNTAX = re.compile(r"\s*(<{5,9} SEARCH|={5,9}|>{5,9} REPLACE|`{3,4}\w*|</?source>.*|</?thinking-.*)\s*")


def passages(run: str) -> Iterator[tuple[str, str]]:
    if "  \n" not in run:
        run = re.sub(r"(?m)^((?:>|####) .*)$", r"\1  ", run)
    for match in PASSAGE.finditer(run):
        kind, text = str(match.lastgroup), match[0]
        if kind == "input":
            text = re.sub(r"(?m)^#### ?|  $", "", text)
        elif kind != "reply":
            kind, text = "notice", text.removeprefix(">").removeprefix(" ").rstrip()
        if text.strip():
            yield kind, text.rstrip("\n")


def run_parts(run: str) -> Iterator[Json]:
    found = list(passages(run))
    is_idle, is_opening, last_input = all(kind == "notice" for kind, _ in found), True, ""
    for kind, text in found:
        is_opening &= kind == "notice" and not MODEL.match(text)
        if kind == "input":
            is_echo = last_input[:1] == "/" and last_input.split(None, 1)[1:] == [text.strip()]
            last_input = text
            if is_echo or text == "<blank>":
                continue
        if is_idle or is_opening:
            kind = "idle" if is_idle else "opening"
        elif kind == "notice" and text.startswith(("Tokens: ", "Cost: ")):
            kind = "usage"
        elif kind == "reply" and SYNTAX.fullmatch(text):
            kind = "syntax"
        elif kind == "notice" and (asked := re.fullmatch(r"(?s)(.*\(y/n/instructions\)) (...+)", text)):
            yield {"type": kind, "text": asked[1]}
            kind, text = "input", asked[2]
        yield {"type": kind, "text": text.removeprefix("Running ") if kind == "notice" else text}


def decode(data: bytes) -> Json:
    text = data.decode(errors="replace").replace("\r\n", "\n")
    runs = re.split(r"(?m)^# aider chat started at .*$", text)
    return [part for run in runs for part in run_parts(run)]


def said(root: Path) -> Reading:
    parts = decode((root / NAME).read_bytes())
    lines = count([p["text"] for p in parts if p["type"] in ("input", "notice", "reply")])
    # An outcome is repeated for each edit that it is about, and a file's name moves into the call.
    outcomes = [n for n in lines if n.startswith(("Applied edit to ", "The LLM did not conform"))]
    names = [line for line in lines if re.fullmatch(r"[\w./-]+\.\w+", line)]
    for line in outcomes + names + [line for line in lines if SYNTAX.fullmatch(line)]:
        del lines[line]
    yield root / NAME, lines
