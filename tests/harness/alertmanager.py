"""A real Alertmanager on loopback, and an HTTP receiver for it or for the signed webhook."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx
import pytest

from tests.harness.processes import wait_until


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver:
    """`answer` maps a request to a status, or to a status and headers. It may block, to stall."""

    def __init__(self, answer=lambda request: 200):
        self.answer = answer
        self.requests = []
        self.accepted = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def alerts(self, status=None, **labels):
        """What an Alertmanager has notified it of, oldest first. A status is `firing` or `resolved`."""
        alerts = [alert for request in list(self.accepted) for alert in json.loads(request.body)["alerts"]]
        return [a for a in alerts if status in (None, a["status"]) and labels.items() <= a["labels"].items()]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.rfile.read(int(headers["content-length"])))
        receiver.requests.append(request)
        answer = receiver.answer(request)
        status, extra = answer if isinstance(answer, tuple) else (answer, {})
        if status < 300:
            receiver.accepted.append(request)
        self.send_response(status)
        for name, value in (extra | {"content-length": "0"}).items():
            self.send_header(name, value)
        self.end_headers()

    def handle(self):
        with suppress(ConnectionError):  # The sender has given up on a stalled request, or was killed.
            super().handle()

    def log_message(self, *_):
        pass


class Alertmanager(NamedTuple):
    url: str
    receiver: Receiver

    def active(self):
        return httpx.get(f"{self.url}/api/v2/alerts").raise_for_status().json()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def alertmanager(folder, *, config=None):
    """Runs one that notifies its own `Receiver` promptly. `config` maps that one's URL to other YAML."""
    executable = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Alertmanager, and put it on PATH")
    port = free_port()
    folder.mkdir(parents=True, exist_ok=True)
    command = [
        executable,
        f"--config.file={folder / 'alertmanager.yml'}",
        f"--storage.path={folder / 'data'}",
        f"--web.listen-address=127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    with Receiver() as receiver, (folder / "log").open("w") as log:
        (folder / "alertmanager.yml").write_text((config or _prompt_config)(receiver.url))
        with subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                running = Alertmanager(f"http://127.0.0.1:{port}", receiver)
                wait_until(lambda: process.poll() is not None or _is_ready(running.url), patience=60)
                assert process.poll() is None, (folder / "log").read_text()
                yield running
            finally:
                process.kill()


def _prompt_config(receiver_url):
    route = {"receiver": "test", "group_by": ["kind"], "group_wait": "100ms", "group_interval": "200ms"}
    receiver = {"name": "test", "webhook_configs": [{"url": receiver_url, "send_resolved": True}]}
    return json.dumps({"route": route, "receivers": [receiver]})


def _is_ready(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/-/ready").is_success
    return False
