"""A real `annalist serve` process, and a proxy that spoils its answers on request."""

import http.client
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[3]
# `npm test` builds it before it runs these tests.
BUILD = ROOT / ".servers/build"


def environment():
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANNALIST_")}
    return {**inherited, "ANNALIST_EMBEDDER": "none", "ANNALIST_JOBS": "none"}


class Service:
    def __init__(self, folder):
        self.folder = folder
        self.token = Path(self.start(port=0)["tokenFile"]).read_text().strip()

    def start(self, port):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                ["node", BUILD / "cli.js", "serve", "--json", "--dir", self.folder / "store", "--port", str(port)],
                env=environment(),
                stdout=subprocess.PIPE,
                stderr=log,
            )
        line = self.process.stdout.readline()
        assert line, f"The server did not start: {(self.folder / 'log').read_text()}"
        started = json.loads(line)
        self.url = started["url"]
        return started

    def create_token(self, name, role, space):
        options = ["--json", "--dir", self.folder / "store", "--name", name, "--role", role, "--space", space]
        created = subprocess.check_output(["node", BUILD / "cli.js", "token", "create", *options], env=environment())
        return json.loads(created)["token"]

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        self.stop()
        self.start(urlsplit(self.url).port)


@dataclass
class Canned:
    """An answer that the proxy gives in the server's place."""

    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b"<html>"


class Proxy(ThreadingHTTPServer):
    """Each request takes the next of `faults`: "lose", "cut", "stall" or a `Canned`. With none left, it is relayed."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.url = urlsplit(target).netloc, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


@dataclass
class Seen:
    path: str
    headers: dict
    body: bytes


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.read_body()
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "transfer-encoding"}
        self.server.requests.append(Seen(self.path, headers, body))
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.close_connection = True
        if fault == "stall":
            self.rfile.read()
            return
        answer = fault if isinstance(fault, Canned) else self.forward(headers, body)
        if fault == "lose":
            return
        self.send_response(answer.status)
        for name, value in {**answer.headers, "transfer-encoding": "chunked", "connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()
        chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(answer.body), answer.body)
        self.wfile.write(chunked[: len(chunked) // 2] if fault == "cut" else chunked)

    do_POST = do_GET

    def read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def forward(self, headers, body):
        connection = http.client.HTTPConnection(self.server.target)
        connection.request(self.command, self.path, body, headers)
        response = connection.getresponse()
        answer = Canned(response.status, {"content-type": response.headers["content-type"]}, response.read())
        connection.close()
        return answer

    def log_message(self, *_):
        pass
