import hmac
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lurewatch.networks import open_network
from lurewatch.settings import Settings
from streams.live.source import SourceError
from streams.mastodon.lines import UNREADABLE_LINE
from streams.mastodon.webhooks import LARGEST_BODY
from tests.harness.events import lines_of
from tests.harness.networks import Heard, brief_patience, fake_network, listen, person, toot, webhook

SECRET = "made-up-secret"
NEW_POST = webhook("status.created", toot(1))


def request(message, secret=SECRET, method="POST", length=None):
    (body,) = lines_of([message])
    signature = f"X-Hub-Signature: sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}\r\n"
    head = f"{method} / HTTP/1.1\r\nContent-Length: {length or len(body)}\r\n{signature * bool(secret)}\r\n"
    return head.encode() + body


def source_on(port, instance):
    settings = Settings(mastodon_webhook_secret=SECRET, mastodon_webhook_listen=f"127.0.0.1:{port}")
    return open_network(instance.http, settings)


@pytest.fixture
def receiver():
    """Without a token. Gives its deliveries, which the test must draw, and its address."""
    with fake_network({}) as instance, brief_patience():
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = spare.getsockname()
        with closing(source_on(address[1], instance).deliveries({}, threading.Event())) as deliveries:
            next(deliveries)  # The listener starts with the first.
            yield deliveries, address
    assert not instance.requests


def exchange(receiver, *requests):
    deliveries, address = receiver

    def send(content):
        with socket.create_connection(address, timeout=30) as connection:
            connection.sendall(content)
            return int(connection.recv(99).split()[1])

    heard = Heard()
    with ThreadPoolExecutor(len(requests)) as senders:
        answers = [senders.submit(send, content) for content in requests]
        while not all(answer.done() for answer in answers):
            heard.add(next(deliveries))
    return [answer.result() for answer in answers], heard


def test_the_answer_waits_until_the_delivery_is_safe(receiver):
    deliveries, address = receiver
    with socket.create_connection(address) as connection:
        connection.sendall(request(NEW_POST))
        next(delivery for delivery in deliveries if delivery.lines)
        with pytest.raises(BlockingIOError):
            connection.recv(99, socket.MSG_DONTWAIT)
        next(deliveries)
        assert connection.recv(99).startswith(b"HTTP/1.1 200")


def test_a_retry_gives_the_same_lines_for_the_store_to_drop(receiver):
    statuses, heard = exchange(receiver, request(NEW_POST), request(NEW_POST))
    assert (statuses, heard.ids()) == ([200, 200], ["1", "1"])
    assert heard.lines[:2] == heard.lines[2:]


def test_faulty_requests_are_turned_away(receiver):
    statuses, heard = exchange(
        receiver,
        request(NEW_POST, secret="another"),
        request(NEW_POST, secret=""),
        request(b"{not json", secret="another"),
        request(NEW_POST, method="PUT"),
        request(b" " * (LARGEST_BODY + 1)),
        request(NEW_POST, length="-1"),
    )
    assert (statuses, heard.lines) == ([401, 401, 401, 405, 413, 411], [])


def test_signed_garbage_is_counted_but_not_kept(receiver):
    statuses, heard = exchange(receiver, request(b"{psst"))
    assert (statuses, heard.lines) == ([400], [UNREADABLE_LINE])


def test_nothing_private_is_delivered(receiver, data):
    report = (data / "streams/mastodon/docs_webhook_report_created.json").read_bytes()
    sign_up = webhook("account.created", {"email": "psst@example.com", "ip": "psst", "account": person()})
    direct = webhook("status.created", toot(1, visibility="direct", content="psst"))
    statuses, heard = exchange(receiver, *map(request, (report, sign_up, direct)))
    assert (statuses, len(heard.lines), len(heard.events("profile"))) == ([200] * 3, 1, 1)
    assert b"psst" not in heard.lines[0]


def test_a_port_in_use_is_an_error():
    with fake_network({}) as instance, pytest.raises(SourceError, match="Cannot listen"):
        listen(source_on(instance.server_port, instance))
