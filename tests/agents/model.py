"""The stand-in for a model service. It answers each prompt with two calls, and then with text."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from protocols import PROTOCOLS, Call, Reply, new_id
from talk import Entry, Json, Talk, without_additions

NOTES = "notes.txt"
COMMANDS = (f"cat {NOTES}", "cat absent.txt")  # the second fails

# Each agent's tool that runs a command, and the name of its argument.
SHELL_TOOLS = {"Bash": "command", "bash": "command", "exec_command": "cmd", "run_shell_command": "command"}


def answer_to(prompt: str) -> str:
    return f"Answer {prompt.split()[1]} “naïve” ☃."


def shell_tool(body: Json) -> str | None:
    offered = json.dumps(body.get("tools", []))
    return next((tool for tool in SHELL_TOOLS if f'"name": "{tool}"' in offered), None)


class Model(ThreadingHTTPServer):
    """Listens on a free port of loopback, and writes each request to a file in `log`."""

    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = log
        self.answered: dict[str, Talk] = {}  # by prompt: the last request, and the answer to it
        self.aside = "Notes"  # the reply to any other request, as for a title or a summary
        log.mkdir()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply(self, request: Talk, tool: str | None) -> Reply:
        talk = without_additions(request)
        prompt = next((entry.text for entry in reversed(talk) if entry.kind == "user"), None)
        if not tool or not prompt or prompt in self.answered:
            return Reply(self.aside)
        if talk[-1].kind != "result":
            calls = [Call(new_id("call"), tool, {SHELL_TOOLS[tool]: command}) for command in COMMANDS]
            return Reply("I will look.", calls)
        self.answered[prompt] = [*request, Entry("reply", answer_to(prompt))]
        return Reply(answer_to(prompt))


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
        reply = self.server.reply(list(protocol.read(body)), shell_tool(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol.stream(reply, body.get("model", "stand-in")):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
