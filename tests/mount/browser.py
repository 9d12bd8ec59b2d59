#!/usr/bin/env python3
"""Shows in Chromium that a page of hostile text runs nothing and fetches nothing.

Every address in that text is of a server that this script starts on the loopback interface.
"""

import base64
import json
import os
import re
import subprocess
import tempfile
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RAN = "data-ran"
SCRIPT = f"document.documentElement.setAttribute('{RAN}',1)"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ATTRIBUTES = {"class", "id", "href", "src", "alt", "datetime", "type", "checked", "disabled", "open", "start", "align"}
pages: dict[str, bytes] = {}
requests: list[str] = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(pages.get(self.path, b""))

    def log_message(self, *_: object) -> None:
        pass


class Inspector(HTMLParser):
    """Fails on whatever in a body could act when it is clicked, which loading would not show."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        assert tag not in {"script", "iframe", "object", "embed", "form", "svg", "style", "link", "meta", "base"}, tag
        for name, value in attrs:
            assert name in ATTRIBUTES, (tag, name)
            assert name != "href" or re.fullmatch("#[0-9a-f]{12}", value or ""), value
            assert name != "src" or value == f"data:image/png;base64,{PIXEL}", value


def hostile_lines(url: str) -> list[str]:
    return [
        f"<script>{SCRIPT}</script>",
        f'"><img src="{url}/img" onerror="{SCRIPT}">',
        f"</title></pre></code></summary><iframe src={url}/frame></iframe>",
        f"<style>@import '{url}/css';</style><link rel=stylesheet href={url}/link>",
        f'<svg onload="{SCRIPT}"><image href="{url}/svg"/></svg>',
        f"![a]({url}/picture) [b](javascript:{SCRIPT}) <{url}/auto> [![c]({url}/nested)]({url}/to)",
        f"![d][ref]\n\n[ref]: {url}/reference",
        f'```"><script>{SCRIPT}</script>\ncode\n```',
        f"```diff\n+</ins></pre><img src={url}/diff>\n```",
        f"|a|\n|-|\n|<img src={url}/cell> ![e]({url}/cell)|",
        f"- [ ] <img src={url}/task>",
    ]


def messages(text: str, url: str) -> list[dict[str, object]]:
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{SCRIPT}"><image href="{url}/in"/></svg>'
    images = [("image/png", PIXEL), ("image/svg+xml", base64.b64encode(drawing.encode()).decode()), (text, PIXEL)]
    attached = [{"type": "image", "source": {"type": "base64", "media_type": t, "data": d}} for t, d in images]
    calls = [
        {"id": text, "name": text, "arguments": {text: text}},
        {"id": "w", "name": "Write", "arguments": {"file_path": text, "content": text}},
        {"id": "t", "name": "TodoWrite", "arguments": {"todos": [{"content": text}]}},
    ]
    return [
        {"role": "user", "content": [{"type": "text", "text": text}, *attached]},
        {"role": "assistant", "content": text, "reasoning": text, "model": text, "tool_calls": calls},
        {"role": "tool", "tool_call_id": text, "content": text, "is_error": True, "said": text},
        {"role": "tool", "tool_name": text, "content": text},
        {"role": "user", "kind": "injected", "content": text},
        {"role": "system", "kind": "compaction", "content": text},
    ]


def sesfs(*arguments: str, given: str = "") -> str:
    done = subprocess.run(["sesfs", *arguments], input=given, stdout=subprocess.PIPE, text=True, timeout=60, check=True)
    return done.stdout


def visit(url: str, page: str) -> tuple[str, list[str]]:
    """The page's DOM once it has loaded, and what else was asked of the server."""
    pages["/page"] = page.encode()
    requests.clear()
    with tempfile.TemporaryDirectory(dir=os.environ["HOME"], ignore_cleanup_errors=True) as profile:
        flags = [
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *(f"--user-data-dir={profile}", "--virtual-time-budget=3000", "--dump-dom"),
        ]
        done = subprocess.run(["chromium", *flags, f"{url}/page"], capture_output=True, timeout=120, check=True)
    return done.stdout.decode(), [path for path in requests if path != "/page"]


def has_run(dom: str) -> bool:
    return bool(re.search(f"<html[^>]* {RAN}", dom))


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    lines = hostile_lines(url)

    dom, fetched = visit(url, "<html><body>" + "\n".join(lines))
    assert has_run(dom) and {"/img", "/frame", "/css"} <= set(fetched), "as HTML, the text does nothing"

    mount = os.environ["MNT"]
    os.mkdir(f"{mount}/all/hostile")
    with open(f"{mount}/all/hostile/meta.json", "w") as file:
        json.dump({"title": lines[2], "cwd": f"/srv/{lines[1]}"}, file)
    with open(f"{mount}/all/hostile/messages.jsonl", "a") as file:
        file.writelines(json.dumps(message) + "\n" for line in lines for message in messages(line, url))

    whole = sesfs("export", "hostile", "--format", "html")
    for page in (whole, sesfs("cat", "hostile/slices/brief.html")):
        # The markup must be harmless by itself, also with everything unfolded.
        bare, policies = re.subn('<meta http-equiv="Content-Security-Policy".*', "", page)
        assert policies == 1
        dom, fetched = visit(url, bare.replace("<details", "<details open"))
        assert not has_run(dom) and not fetched, fetched
        assert f"&lt;script&gt;{SCRIPT}&lt;/script&gt;" in dom and "<img" in dom
        Inspector().feed(dom.partition("<body>")[2])

    dom, fetched = visit(url, whole.replace("<main>", "<main>" + "\n".join(lines[:2])))
    assert "<main>" in dom and not has_run(dom) and not fetched, "the policy stops nothing"


if __name__ == "__main__":
    main()
