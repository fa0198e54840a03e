"""Enrich workers and the detector, joined by a real broker."""

import signal
from contextlib import ExitStack

from confluent_kafka.admin import AdminClient

from lurewatch.kafka import connect
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.kafka import worker
from streams.kafka.parcels import Parcel
from streams.live.packing import Piece, unpack
from tests.harness.events import lines_of, post
from tests.harness.kafka_runs import SETTINGS, drain, enrich_all, read_all
from tests.harness.processes import started, wait_until
from tests.harness.replays import exported, simulated_lines

POSTS = lines_of([post(at, f"a{at}") for at in range(10)])


def parcel(start, end, partition=0):
    enriched = enrich(Chunk("", "", POSTS[start:end]))
    return Parcel(
        topic_id="1",
        partition=partition,
        end=end,
        offsets=list(range(start, end)),
        line_counts=[1] * (end - start),
        batch=Piece(enriched.batch, [], end - start).to_bytes(),
    ).to_bytes()


def authors(read):
    batch, _ = unpack(read.batches)
    assert batch.events["line"].tolist() == list(range(1, len(batch) + 1))
    return [int(batch.names[key][1:]) for key in batch.events["account"].tolist()]


def test_three_workers_with_one_killed_and_one_added_give_what_one_gives(kafka, tmp_path):
    lines, partitions = simulated_lines(), range(6)
    alone, topic = kafka.new_topic(6), kafka.new_topic(6)
    kafka.produce(alone, lines, partitions)
    enrich_all(kafka.url(alone))
    drain(kafka.url(alone), tmp_path / "one", packed=True)

    url, admin = kafka.url(topic), AdminClient(kafka.config)
    cluster = connect(url, SETTINGS)
    group = cluster.topics.worker_group(cluster.ensure(topic).topic_id)

    def working():
        members = admin.describe_consumer_groups([group])[group].result().members
        return sum(bool(member.assignment.topic_partitions) for member in members)

    with ExitStack() as stack:
        workers = [stack.enter_context(started("watch", url, "--role", "enrich")) for _ in range(3)]
        wait_until(lambda: working() == 3)
        kafka.produce(topic, lines[:2000], partitions)
        wait_until(lambda: kafka.messages(f"{topic}.enriched"))
        kafka.produce(topic, lines[2000:4000], partitions)
        workers.pop().kill()
        workers.append(stack.enter_context(started("watch", url, "--role", "enrich")))
        kafka.produce(topic, lines[4000:], partitions)
        detecting = ("--role", "detect", "--state", tmp_path / "three", "--stop-at-end", "--no-serve")
        with started("watch", url, *detecting, "--device", "cpu") as detector:
            complaints = detector.communicate(timeout=300)[1]
            assert detector.returncode == 0, complaints
        wait_until(lambda: working() == 3)
        for each in workers:
            each.send_signal(signal.SIGTERM)
        assert [each.wait(60) for each in workers] == [0, 0, 0]

    for what in ("follows", "features"):
        one, three = (sorted(exported(tmp_path / run, what), key=repr) for run in ("one", "three"))
        assert three == one
    alerts = sorted(alert["id"] for alert in exported(tmp_path / "three", "alerts"))
    assert alerts
    assert sorted(each.key().decode() for each in kafka.messages(f"{topic}.alerts")) == alerts


def test_repeats_are_dropped_whole_or_in_part_and_across_runs(kafka):
    topic = kafka.new_topic()
    kafka.create(f"{topic}.enriched", 1)
    kafka.produce(f"{topic}.enriched", [parcel(0, 4), parcel(0, 2), parcel(2, 6), parcel(0, 1, partition=1)])
    read = read_all(kafka.url(topic), packed=True)
    assert authors(read) == [0, 1, 2, 3, 4, 5, 0]
    assert read.origins[4] == f"{topic}, partition 0, offset 4"
    kafka.produce(f"{topic}.enriched", [parcel(4, 6), parcel(4, 8)])
    assert authors(read_all(kafka.url(topic), read.positions, packed=True)) == [6, 7]


def test_a_foreign_message_on_the_enriched_topic_is_reported_and_passed_over(kafka):
    topic, foreign = kafka.new_topic(), [b"hello", parcel(0, 2)[:-9]]
    kafka.create(f"{topic}.enriched", 1)
    kafka.produce(f"{topic}.enriched", [*foreign, parcel(0, 2)])
    read = read_all(kafka.url(topic), packed=True)
    assert authors(read) == [0, 1]
    assert " ".join(read.gaps).count("not an enriched batch") == 2
    assert [letter.value() for letter in kafka.messages(f"{topic}.dead")] == foreign


def test_offsets_dropped_before_a_worker_read_them_reach_the_detector_as_a_gap(kafka):
    topic = kafka.new_topic(1)
    kafka.produce(topic, POSTS[:2])
    enrich_all(kafka.url(topic))
    kafka.produce(topic, POSTS[2:])
    kafka.drop_before(topic, 7)
    enrich_all(kafka.url(topic))
    read = read_all(kafka.url(topic), packed=True)
    assert authors(read) == [0, 1, 7, 8, 9]
    assert [f"dropped 5 messages of {topic}, partition 0" in gap for gap in read.gaps] == [True]


def test_a_large_round_is_halved_and_a_message_too_large_alone_is_rejected(kafka, monkeypatch):
    monkeypatch.setattr(worker, "_LARGEST_PARCEL", 1200)
    topic = kafka.new_topic(1)
    kafka.produce(topic, [b"\n".join(POSTS), *POSTS])
    enrich_all(kafka.url(topic))
    batch, rejected = unpack(read_all(kafka.url(topic), packed=True).batches)
    assert (len(batch), [bad.line for bad in rejected]) == (11, [1])
    assert "too large" in rejected[0].reason
