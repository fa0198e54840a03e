"""A scripted server on loopback that stands in for Jetstream, Bluesky's API or Mastodon."""

import json
import struct
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

from websockets.utils import accept_key

from streams.live.retrying import Timing
from tests.harness.events import START, lines_of

V1, V2 = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
BRISK = Timing(first_pause=0.005, longest_pause=0.02, between_requests=0.005)


@dataclass
class Request:
    path: str
    query: dict
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url = urlsplit(self.path)
        self.query, self.close_connection = parse_qs(url.query), True
        self.server.requests.append(Request(url.path, self.query, dict(self.headers)))
        acts = self.server.script.get(url.path) or [answer(status=404)]
        with suppress(OSError):
            (acts.pop(0) if len(acts) > 1 else acts[0])(self)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def stay_silent(self):
        """Until the client hangs up. Not even a ping is answered."""
        while self.rfile.read1():
            pass

    def log_message(self, *_):
        pass


class FakeNetwork(ThreadingHTTPServer):
    """`script` gives each path a list of acts: one a request, and the last for all the rest."""

    daemon_threads = True

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.http, self.ws = (f"{scheme}://127.0.0.1:{self.server_port}" for scheme in ("http", "ws"))

    def asked(self, path, parameter):
        return [request.query.get(parameter) for request in self.requests if request.path == path]


@contextmanager
def fake_network(script):
    with FakeNetwork(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def answer(body=b"", status=200, headers=None):
    """`body` may be a function of the query."""

    def act(client):
        (content,) = lines_of([body(client.query) if callable(body) else body])
        client.begin(status, {"Content-Length": len(content), "Connection": "close", **(headers or {})})
        client.wfile.write(content)

    return act


def websocket(messages=(), *, drop=False):
    """`messages` may be a function of the query. After them it drops the connection, or goes silent."""

    def act(client):
        accept = accept_key(client.headers["Sec-WebSocket-Key"])
        client.begin(101, {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})
        for message in messages(client.query) if callable(messages) else messages:
            (content,) = lines_of([message])
            size = len(content)
            long = struct.pack("!BH", 126, size) if size < 2**16 else struct.pack("!BQ", 127, size)
            length = bytes([size]) if size < 126 else long
            client.wfile.write(b"\x81" + length + content)
        if not drop:
            client.stay_silent()

    return act


def server_events(content, *, drop=False):
    def act(client):
        client.begin(200, {"Content-Type": "text/event-stream", "Connection": "close"})
        client.wfile.write(content)
        if not drop:
            client.stay_silent()

    return act


class Heard:
    def __init__(self):
        self.deliveries, self.lines, self.gaps, self.positions = [], [], [], {}

    def add(self, delivery):
        self.deliveries.append(delivery)
        self.lines += delivery.lines
        self.gaps += [delivery.gap] if delivery.gap else []
        self.positions |= delivery.positions

    def events(self, type):
        native = (json.loads(line) for line in self.lines if line.startswith(b'{"type"'))
        return [event for event in native if event["type"] == type]

    def ids(self, type="post"):
        return [event["id"] for event in self.events(type)]


def brief_patience():
    return patch("streams.live.gathering.PATIENCE", 0.01)


def listen(source, until=lambda heard: False, positions=None):
    heard, deadline = Heard(), time.monotonic() + 60
    with brief_patience(), closing(source.deliveries(positions or {}, threading.Event())) as deliveries:
        for delivery in deliveries:
            heard.add(delivery)
            if until(heard):
                return heard
            assert time.monotonic() < deadline, heard.lines
    raise AssertionError("the source ended")


def microseconds(at):
    return round((START + at) * 1e6)


def iso(at):
    return datetime.fromtimestamp(START + at, UTC).isoformat()


def commit(at, who, collection, rkey, record=None):
    """A v1 message. Without a record it is a delete."""
    change = {"operation": "create", "record": record} if record else {"operation": "delete"}
    change |= {"collection": f"app.bsky.{collection}", "rkey": rkey}
    return {"did": f"did:plc:{who}", "time_us": microseconds(at), "kind": "commit", "commit": change}


def follows(at, who="ann", whom="bob"):
    return commit(at, who, "graph.follow", f"to-{whom}", {"subject": f"did:plc:{whom}"})


def hidden(at, who, status):
    account = {"active": False, "status": status}
    return {"did": f"did:plc:{who}", "time_us": microseconds(at), "kind": "account", "account": account}


def v2_frame(kind, **fields):
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", **fields}
    return {"$type": "message", "payload": payload}


def v2_follows(at, seq):
    return v2_frame("commit", did="did:plc:ann", seq=seq, time=iso(at), **follows(at)["commit"])


def person(id="7", **fields):
    usual = {"acct": f"user{id}", "created_at": "2025-01-01T00:00:00Z", "followers_count": 3, "bot": False}
    return {"id": id, **usual, **fields}


def toot(id, **fields):
    usual = {"created_at": iso(0), "visibility": "public", "content": "<p>Hello</p>", "account": person()}
    return {"id": str(id), **usual, **fields}


def notification(id, type, **fields):
    return {"id": str(id), "type": type, "created_at": iso(5), "account": person("8"), **fields}


def frame(event, payload):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    return {"stream": ["public"], "event": event, "payload": text}


def webhook(event, subject):
    return {"event": event, "created_at": iso(9), "object": subject}
