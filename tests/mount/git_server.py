"""Serves git repositories over HTTPS on loopback to me:secret. Usage: ROOT CERT KEY PORT-FILE

A request for /moved/HOST:PORT/PATH is redirected there.
"""

import base64
import http.server
import os
import pathlib
import ssl
import subprocess
import sys

LOGIN = "Basic " + base64.b64encode(b"me:secret").decode()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def reply(self, status: int, headers: list[str], content: bytes) -> None:
        self.send_response(status)
        for header in [*headers, f"Content-Length: {len(content)}"]:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self) -> None:
        body = self.body()
        if self.path.startswith("/moved/"):
            self.reply(301, ["Location: https://" + self.path.removeprefix("/moved/")], b"")
            return
        if self.headers["Authorization"] != LOGIN:
            self.reply(401, ['WWW-Authenticate: Basic realm="git"'], b"")
            return
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": sys.argv[1],
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "me",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
        }
        answer = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | request)
        head, _, content = answer.partition(b"\r\n\r\n")
        self.reply(200, head.decode().split("\r\n"), content)

    do_POST = do_GET


def main() -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2], sys.argv[3])
    server.socket = context.wrap_socket(server.socket, server_side=True)
    pathlib.Path(sys.argv[4]).write_text(str(server.server_port))
    server.serve_forever()


if __name__ == "__main__":
    main()
