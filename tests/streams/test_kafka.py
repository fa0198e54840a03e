"""One whole pipeline on a real broker."""

import json
import random
import re
import threading
from types import SimpleNamespace

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions
from msgspec.structs import replace

from lurewatch.commands.publish import publish
from lurewatch.kafka import connect, open_kafka
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.notifying.courier import Courier
from monitoring.notifying.notifiers import Notifiers, Pace
from monitoring.sinks import Notice
from streams.kafka import publisher
from streams.kafka.sender import LARGEST_MESSAGE, Sender, Undelivered
from streams.kafka.source import EventSource
from streams.kafka.topics import Topics
from streams.live.source import Delivery, SourceError
from tests.harness.events import HOUR, event, follow, lines_of, post, write
from tests.harness.kafka_runs import SETTINGS, drain, enrich_all, published, read_all, reading, results
from tests.harness.replays import exported, replay, replay_events, simulated_lines
from tests.monitoring.fakes import make_alert


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    return results(replay_events(simulated_lines(), tmp_path_factory.mktemp("replayed"))[1])


def numbered(start, stop):
    return [b"%d" % number for number in range(start, stop)]


def sent_lines(kafka, topic, partition=0):
    return [
        json.loads(line) for each in kafka.messages(topic, partition) for line in each.value().splitlines()
    ]


@pytest.mark.parametrize("split", [pytest.param(False, id="whole"), pytest.param(True, id="split in roles")])
def test_a_published_recording_gives_what_its_replay_gives(kafka, replayed, tmp_path, split):
    topic = published(kafka, simulated_lines(), tmp_path)
    if split:
        enrich_all(kafka.url(topic))
    assert drain(kafka.url(topic), tmp_path / "state", packed=split).simulated
    assert results(tmp_path / "state") == replayed
    assert replayed["alerts"]
    assert [letter.value() for letter in kafka.messages(f"{topic}.dead")] == [b"{not json"] * 3


def test_one_event_a_message_gives_what_a_replay_gives(kafka, replayed, tmp_path):
    topic = kafka.new_topic(1)
    kafka.produce(topic, simulated_lines())
    drain(kafka.url(topic), tmp_path)
    assert results(tmp_path) == replayed
    drain(kafka.url(topic), tmp_path)
    assert results(tmp_path) == replayed


def test_real_recordings_give_what_their_replay_gives(kafka, data, tmp_path):
    """Through workers, so that the checks on unpacking meet real events."""
    names = ("x-v1-notices", "x-v1-stream/29.json.bz2", "jetstream")
    files = [str(data / "streams" / name) for name in names]
    url = kafka.url(kafka.new_topic())
    publish(files, url)
    enrich_all(url)
    drain(url, tmp_path / "kafka", packed=True)
    replay(files, tmp_path / "replay")
    for what in ("alerts", "features", "follows"):
        assert exported(tmp_path / "kafka", what) == exported(tmp_path / "replay", what)


@pytest.mark.parametrize("split", [pytest.param(False, id="whole"), pytest.param(True, id="split in roles")])
def test_a_malformed_line_is_a_dead_letter_that_names_its_place(kafka, tmp_path, split):
    topic, (first, second) = kafka.new_topic(1), lines_of([post(0, "a"), post(1, "b")])
    kafka.produce(topic, [None, b"", first + b"\n\n\xff\n" + second, b'{"type":"follow"}'])
    if split:
        enrich_all(kafka.url(topic))
    assert drain(kafka.url(topic), tmp_path, packed=split).tally.events == 2

    expected = [
        (f"{topic}, partition 0, offset 2", 3, "not UTF-8 text"),
        (f"{topic}, partition 0, offset 3", 1, "`account` is missing from this follow"),
    ]
    letters = kafka.messages(f"{topic}.dead")
    headers = [{name: value.decode() for name, value in letter.headers()} for letter in letters]
    assert [letter.value() for letter in letters] == [b"\xff", b'{"type":"follow"}']
    assert [(each["origin"], int(each["line"]), each["reason"]) for each in headers] == expected
    assert [(row["source"], row["line"], row["reason"]) for row in exported(tmp_path, "rejected")] == expected


@pytest.mark.parametrize("first_kept", [pytest.param(7, id="some"), pytest.param(10, id="all")])
def test_dropped_offsets_are_reported_once(kafka, first_kept):
    topic = kafka.new_topic(1)
    kafka.produce(topic, numbered(0, 3))
    positions = read_all(kafka.url(topic)).positions
    kafka.produce(topic, numbered(3, 10))
    kafka.drop_before(topic, first_kept)
    read = read_all(kafka.url(topic), positions)
    assert read.lines == numbered(first_kept, 10)
    assert read.gaps == [
        f"Kafka dropped {first_kept - 3} messages of {topic}, partition 0 before they were read"
        f" (offsets 3 to {first_kept - 1})."
    ]
    assert not read_all(kafka.url(topic), read.positions).gaps


def test_transactions_leave_no_gap_and_no_aborted_message(kafka):
    topic, producer = kafka.new_topic(1), Producer(kafka.config | {"transactional.id": "tests"})
    producer.init_transactions(60)
    for value in (b"kept", b"aborted", b"kept", b"aborted"):
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush()
        producer.commit_transaction() if value == b"kept" else producer.abort_transaction()
    read = read_all(kafka.url(topic))
    assert (read.lines, read.gaps, read.backlog) == ([b"kept"] * 2, [], 0)


def test_an_added_partition_is_read_and_a_topic_made_anew_is_reported(kafka):
    topic, admin = kafka.new_topic(1), AdminClient(kafka.config)
    kafka.produce(topic, numbered(0, 2))
    with reading(kafka.url(topic)) as read:
        read.until(lambda: len(read.lines) == 2)
        admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
        kafka.produce(topic, numbered(2, 4), partitions=[1])
        read.until(lambda: len(read.lines) == 4)
    assert (read.lines, read.gaps) == (numbered(0, 4), [])

    admin.delete_topics([topic])[topic].result()
    kafka.create(topic, 1)
    kafka.produce(topic, numbered(4, 9))
    again = read_all(kafka.url(topic), read.positions)
    assert again.lines == numbered(4, 9)
    assert ["deleted and created again" in gap for gap in again.gaps] == [True]


def test_a_restart_of_the_broker_loses_and_repeats_nothing(kafka):
    topic, notices = kafka.new_topic(1), [Notice("a", b"{}")]
    kafka.produce(topic, numbered(0, 100))
    with (
        reading(kafka.url(topic)) as read,
        open_kafka(kafka.url(topic), SETTINGS, packed=False, stop_at_end=False) as feed,
    ):
        read.until(lambda: read.backlog == 0)
        kafka.stop()
        try:
            read.until(lambda: read.backlog > 0)  # So no live tick falls in the outage.
        finally:
            kafka.start()
        kafka.produce(topic, numbered(100, 200))
        read.until(lambda: len(read.lines) >= 200 and read.backlog == 0)
        feed.sinks[0].deliver(notices, maybe_sent=True)
    assert (read.lines, read.gaps) == (numbered(0, 200), [])
    assert len(kafka.messages(f"{topic}.alerts")) == 1


def test_an_alert_that_may_have_been_sent_is_not_sent_again(kafka):
    topic, notices = kafka.new_topic(), [Notice(id, id.encode() * 2) for id in "abcd"]
    for some in (notices[:2], notices[1:], notices):
        with open_kafka(kafka.url(topic), SETTINGS, packed=False, stop_at_end=False) as feed:
            feed.sinks[0].deliver(some, maybe_sent=True)
    sent = [Notice(each.key().decode(), each.value()) for each in kafka.messages(f"{topic}.alerts")]
    assert sent == notices


def test_missing_topics_are_created_with_the_stated_retention(kafka):
    topic, admin = kafka.new_topic(), AdminClient(kafka.config)
    read_all(kafka.url(topic), packed=True)
    for suffix in ("", ".enriched", ".alerts", ".dead"):
        (asked,) = admin.describe_configs([ConfigResource("topic", topic + suffix)]).values()
        assert int(asked.result()["retention.ms"].value) == 3 * 86_400_000


def test_one_partition_gets_a_replays_ticks_paced_or_not(kafka, tmp_path):
    events = [
        post(0, "a"),
        post(1, "b"),
        post(HOUR, "a"),
        event("tick", HOUR + 1, role="live"),
        post(HOUR + 2, "a"),
    ]
    for speed in (None, 20_000):
        lines = sent_lines(kafka, published(kafka, events, tmp_path, speed=speed))
        roles = [line.get("role", line["type"]) for line in lines]
        assert roles == ["sent", "post", "post", "sent", "post", "sent", "post", "last"]


def test_several_partitions_get_batches_in_turn_and_no_ticks(kafka, tmp_path, monkeypatch):
    monkeypatch.setattr(publisher, "MESSAGE_BYTES", 300)
    events = [follow(at, "a", f"b{at}") for at in range(20)]
    topic = published(
        kafka, [events[0] | {"simulated": True}, *events[1:], event("tick", 20)], tmp_path, partitions=2
    )
    parts = [sent_lines(kafka, topic, partition) for partition in (0, 1)]
    assert all(part[0]["simulated"] for part in parts)
    assert sorted(line["target"] for part in parts for line in part) == sorted(
        each["target"] for each in events
    )


def test_a_live_source_is_passed_on_as_native_lines_with_no_ticks(kafka):
    source, topic = kafka.new_topic(1), kafka.new_topic(1)
    kafka.produce(source, [b'{"type":"erase","at":0,"account":7,"unknown":1}', b"{not json"])
    sender = Sender(connect(kafka.url(topic), SETTINGS), topic, patience=60)
    live = EventSource(connect(kafka.url(source), SETTINGS), stop_at_end=True)
    publisher.Publisher(sender, 1, threading.Event()).send_live(live)
    native = b'{"type":"erase","at":"1970-01-01T00:00:00Z","account":"7"}'
    assert read_all(kafka.url(topic)).lines == [native, b"{not json"]


def test_publish_fails_if_the_broker_refuses_a_message(kafka, tmp_path):
    topic = kafka.new_topic()
    kafka.create(topic, 1, {"max.message.bytes": "100"})
    (tmp_path / "events").write_bytes(b"\n".join(simulated_lines()[:100]))
    with pytest.raises(Undelivered, match="too large"):
        publish([str(tmp_path / "events")], kafka.url(topic))


def past_the_limit():
    """Text that a broker's default limit of 1 MB refuses even when it is compressed."""
    return random.Random(0).randbytes(1_100_000).hex()


def with_one_too_large():
    urls = re.findall(".{200000}", past_the_limit())
    return [post(0, "a"), post(1, "large") | {"urls": urls}, post(2, "c")]


def authors_on(kafka, topic):
    return [line["account"] for line in sent_lines(kafka, topic) if line["type"] == "post"]


def test_publish_sends_all_but_an_event_that_is_too_large_and_then_fails(kafka, tmp_path, monkeypatch):
    topic, send = kafka.new_topic(), Sender.send

    def slowly(sender, *arguments, **options):
        send(sender, *arguments, **options)
        sender._producer.flush()  # As in a long recording, the refusal comes before the rest is sent.

    monkeypatch.setattr(Sender, "send", slowly)
    with pytest.raises(Undelivered, match=r"refused 1 of the messages .* too large.*max\.message\.bytes"):
        publish([str(write(tmp_path / "events", with_one_too_large()))], kafka.url(topic))
    assert authors_on(kafka, topic) == ["a", "c"]


def test_a_live_source_is_published_on_past_an_event_that_is_too_large(kafka, caplog):
    topic, deliveries = (
        kafka.new_topic(1),
        [Delivery(lines=[line]) for line in lines_of(with_one_too_large())],
    )
    sender = Sender(connect(kafka.url(topic), SETTINGS), topic, patience=60)
    live = SimpleNamespace(name="live", deliveries=lambda *_: deliveries)
    publisher.Publisher(sender, 1, threading.Event()).send_live(live)
    assert authors_on(kafka, topic) == ["a", "c"]
    assert "too large" in caplog.text


def test_an_alert_that_is_too_large_is_passed_over_and_holds_up_no_other(kafka, caplog):
    topic, alerts = kafka.new_topic(), [make_alert(account) for account in "abcde"]
    alerts[1] = replace(alerts[1], reasons=[past_the_limit()])
    with (
        Database(None) as database,
        open_kafka(kafka.url(topic), SETTINGS, packed=False, stop_at_end=False) as feed,
    ):
        courier = Courier(database, feed.sinks[0], kind="kafka", at_once=500)
        Cases(database).add(alerts)
        with Notifiers(database, [courier], Pace(first_retry=0.01, drain_without_progress=30)):
            pass
    sent = [each.key().decode() for each in kafka.messages(f"{topic}.alerts")]
    assert sent == [alert.id for alert in alerts if alert is not alerts[1]]
    assert (courier.sent, courier.abandoned) == (4, 1)
    assert f"Gave up on alert {alerts[1].id}" in caplog.text


def test_a_message_far_past_the_usual_size_is_read_if_its_topic_allows_it(kafka):
    topic, large = kafka.new_topic(), past_the_limit().encode() * 4
    kafka.create(topic, 1, {"max.message.bytes": str(2 * len(large))})
    sender = Sender(connect(kafka.url(topic), SETTINGS), topic, patience=60)
    for value in (b"first", large, b"x" * (LARGEST_MESSAGE + 1), b"last"):
        sender.send(value)
    with pytest.raises(Undelivered, match="refused 1 of"):
        sender.confirm()
    assert read_all(kafka.url(topic)).lines == [b"first", large, b"last"]


@pytest.mark.parametrize(
    "url",
    [
        pytest.param("kafka://127.0.0.1", id="no port"),
        pytest.param("kafka://me:secret@127.0.0.1:1", id="a login"),
        pytest.param("kafka://127.0.0.1:1/a/b", id="a slash in the topic"),
        pytest.param("127.0.0.1:1", id="no scheme"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(SourceError, match="HOST:PORT") as refused:
        Topics.from_url(url)
    assert "secret" not in str(refused.value)
