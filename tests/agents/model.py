"""The stand-in for a model service. It plays the turn that it is given: calls, and then an answer."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from protocols import PROTOCOLS, Call, Reply
from talk import Entry, Talk, without_additions


@dataclass
class Turn:
    prompt: str
    rounds: list[list[Call]]  # those that are still to be made
    answer: str

    # These are set once it is answered.
    talk: Talk = field(default_factory=list)  # the last request, and the answer
    model: str = ""  # the one that the agent asked for


class Model(ThreadingHTTPServer):
    """Listens on a free port of loopback, and writes each request to a file in `log`."""

    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = log
        self.turn: Turn | None = None
        self.aside = "Notes"  # the reply to any other request, as for a title or a summary
        log.mkdir()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextlib.contextmanager
    def summarising(self, summary: str) -> Iterator[None]:
        usual, self.aside = self.aside, summary
        try:
            yield
        finally:
            self.aside = usual

    def reply(self, request: Talk, model: str, has_tools: bool) -> Reply:
        turn = self.turn
        if not (has_tools and turn and Entry("user", turn.prompt) in without_additions(request)):
            return Reply(self.aside)
        if turn.rounds:
            return Reply("I will look.", turn.rounds.pop(0))
        turn.talk, turn.model = [*request, Entry("reply", turn.answer)], model
        self.turn = None
        return Reply(turn.answer)


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        protocol = next((PROTOCOLS[end] for end in PROTOCOLS if path.endswith(end)), None)
        if not protocol:
            self.send_error(404)
            return
        (self.server.log / f"{time.time_ns()}.json").write_bytes(data)
        body = json.loads(data)
        model = body.get("model") or Path(path).name.split(":")[0]
        reply = self.server.reply(list(protocol.read(body)), model, bool(body.get("tools")))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if protocol.streams else "application/json")
        self.end_headers()
        for event in protocol.write(reply, model):
            text = event if isinstance(event, str) else json.dumps(event)
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write((f"{name}data: {text}\n\n" if protocol.streams else text).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
