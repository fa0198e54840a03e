import json
import logging
import re
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from monitoring.notifying.courier import Courier
from monitoring.notifying.endpoint import Endpoint
from monitoring.notifying.notifiers import Notifiers, Pace
from monitoring.notifying.webhook import Webhook, signature, signing_key
from monitoring.sinks import DeliveryError, Notice, SinkReading, UnwantedError
from tests.harness.alertmanager import Receiver, free_port
from tests.monitoring.fakes import make_alert

BRISK = Pace(poll=0.02, first_retry=0.01, longest_retry=0.02, drain=60, drain_without_progress=60)
SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"  # Of the Standard Webhooks test vector.
NOTICES = [Notice("id1", b"{}")]


@contextmanager
def webhook(url, timeout=30.0):
    with closing(Endpoint(httpx.URL(url), timeout)) as endpoint:
        yield Webhook(endpoint, signing_key(SECRET))


def send(database, cases, url, accounts, timeout=30.0):
    with webhook(url, timeout) as sink:
        courier = Courier(database, sink, kind="webhook", at_once=1)
        with Notifiers(database, [courier], BRISK) as notifiers:
            cases.add(map(make_alert, accounts))
    return notifiers.readings()["webhook"]


def account_of(request):
    return json.loads(request.body)["accounts"][0]


def test_the_signature_matches_the_published_test_vector():
    signed = signature(
        signing_key(SECRET), "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}'
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_the_documented_receiver_accepts_an_alert_and_no_forgery(database, cases):
    manual = (Path(__file__).parents[2] / "docs/reference/notifiers.md").read_text()
    example = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], example)
    with Receiver() as receiver:
        send(database, cases, receiver.url, ['é "<b>'])
    ((_, headers, body),) = receiver.accepted
    assert headers["webhook-id"] == json.loads(body)["id"] == make_alert('é "<b>').id
    assert headers["content-type"] == "application/json"
    assert example["is_genuine"](SECRET, headers, body)
    assert not example["is_genuine"](SECRET, headers, body + b" ")
    assert not example["is_genuine"](SECRET, headers | {"webhook-id": "other"}, body)
    assert not example["is_genuine"]("whsec_b3RoZXI=", headers, body)


def test_a_receiver_that_fails_stalls_and_recovers_gets_everything_in_order(database, cases):
    over = threading.Event()
    answers = iter([lambda: 200, lambda: 500, lambda: over.wait() and 500, lambda: 429])
    with Receiver(lambda request: next(answers, lambda: 204)()) as receiver:
        reading = send(database, cases, receiver.url, "abc", timeout=0.5)
        over.set()
    # On a busy machine an honest answer can time out too, so repeats are dropped as a receiver would.
    by_id = {request.headers["webhook-id"]: account_of(request) for request in receiver.accepted}
    assert list(by_id.values()) == ["a", "b", "c"]
    assert (reading.pending, reading.sent, reading.abandoned) == (0, 3, 0)
    assert reading.failures >= 3


def test_an_alert_that_is_always_refused_is_counted_logged_and_passed(database, cases, caplog):
    with Receiver(lambda request: 422 if account_of(request) == "b" else 200) as receiver:
        reading = send(database, cases, receiver.url, "abc")
    assert "".join(map(account_of, receiver.requests)) == "abbbc"
    assert reading == SinkReading(pending=0, sent=2, failures=2, abandoned=1)
    assert f"Gave up on alert {make_alert('b').id} for webhook after 3 tries" in caplog.text


@pytest.mark.parametrize(
    ("answer", "error", "wait"),
    [
        pytest.param(400, UnwantedError, 0, id="a refusal"),
        pytest.param(401, DeliveryError, 0, id="a wrong secret costs no alert"),
        pytest.param(408, DeliveryError, 0, id="the receiver's own timeout"),
        pytest.param((429, {"Retry-After": "120"}), DeliveryError, 120, id="a rate limit"),
        pytest.param((503, {"Retry-After": "7"}), DeliveryError, 7, id="an outage"),
        pytest.param((429, {"X-RateLimit-Reset": "90"}), DeliveryError, 90, id="a limit that resets"),
        pytest.param((500, {"RateLimit-Reset": "900"}), DeliveryError, 0, id="a limit that is not reached"),
        pytest.param((307, {"Location": "/elsewhere"}), DeliveryError, 0, id="a redirect is not followed"),
    ],
)
def test_what_an_answer_means(answer, error, wait):
    with (
        Receiver(lambda request: answer) as receiver,
        webhook(receiver.url) as sink,
        pytest.raises(DeliveryError) as raised,
    ):
        sink.deliver(NOTICES, maybe_sent=False)
    assert (raised.type, raised.value.retry_after, len(receiver.requests)) == (error, wait, 1)


def test_no_secret_of_the_url_is_logged(database, cases, caplog):
    caplog.set_level(logging.DEBUG)
    answers = iter([500, 302, 400, 400, 400])
    with Receiver(lambda request: next(answers, 200)) as receiver:
        send(database, cases, receiver.url.replace("//", "//me:hunter2@") + "/hunter2?key=hunter2", "ab")
    assert receiver.accepted[0].path == "/hunter2?key=hunter2"
    assert "answered 500" in caplog.text
    assert "hunter2" not in caplog.text
    with (
        webhook(f"http://me:hunter2@127.0.0.1:{free_port()}/hunter2") as sink,
        pytest.raises(DeliveryError, match="no answer from 127") as raised,
    ):
        sink.deliver(NOTICES, maybe_sent=False)
    assert "hunter2" not in str(raised.value)
