"""Rates through a real broker, each beside its peer, and the time from an event to its alert."""

import asyncio
import json
import multiprocessing
import subprocess
import tempfile
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from datetime import datetime
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import typer
from confluent_kafka import Producer

from benchmarks.inputs import SEED, usual_world, warm_up
from benchmarks.measuring import cost_of, lurewatch_command
from benchmarks.needs import skip
from benchmarks.speed.broker import NO_BROKER, own_broker
from tests.harness.broker import Broker

LIVE_RATE = 2000  # Events a second.
_FAUST_EVENTS = 40_000


def timed(*arguments: object) -> tuple[float, float]:
    """Wall seconds and CPU seconds of a command and its workers, start-up included."""
    cost = cost_of(lurewatch_command(*arguments))
    return cost.seconds, cost.cpu_seconds


def count_with_faust(address: str, topic: str, events: int, folder: str, result: Connection) -> None:
    """Timed from its first message to its last, so its start-up does not count against it."""
    import faust

    async def run() -> None:
        options = {"store": "memory://", "web_enabled": False, "topic_partitions": 1, "datadir": folder}
        app = faust.App("counter", broker=f"kafka://{address}", loop=asyncio.get_running_loop(), **options)
        counts = app.Table("counts", default=int, partitions=1)

        @app.agent(app.topic(topic, value_serializer="json"))
        async def count(stream: Any) -> None:
            async for number, event in stream.enumerate(1):
                counts[event.get("account", "")] += 1
                if number == 1:
                    began = time.perf_counter(), time.process_time()
                elif number == events:
                    result.send((time.perf_counter() - began[0], time.process_time() - began[1]))

        await app.start()
        await asyncio.Event().wait()

    asyncio.run(run())


def faust_seconds(broker: Broker, topic: str, events: int, folder: Path) -> tuple[float, float]:
    context = multiprocessing.get_context("spawn")
    answer, result = context.Pipe(duplex=False)
    process = context.Process(
        target=count_with_faust, args=(broker.address, topic, events, str(folder), result)
    )
    process.start()
    try:
        if not answer.poll(180):
            raise TimeoutError("the Faust agent did not finish")
        return answer.recv()
    finally:
        process.kill()
        process.join()


def compare_rates(broker: Broker, recording: Path, folder: Path) -> None:
    lines = recording.read_bytes().splitlines()
    batches, singles, counted = broker.new_topic(), broker.new_topic(1), min(len(lines), _FAUST_EVENTS)
    broker.produce(singles, lines)

    def watch(topic: str) -> tuple[float, float]:
        return timed("watch", broker.url(topic), "--state", folder / topic, "--stop-at-end", "--no-serve")

    def rate(name: str, events: int, seconds: tuple[float, float]) -> np.ndarray:
        rates = events / np.array(seconds)
        print(f"{name:<30}{rates[0]:>9,.0f} events/s {rates[1]:>9,.0f} a CPU second", flush=True)
        return rates

    rate("publish", len(lines), timed("publish", recording, "--to", broker.url(batches)))
    replay = rate("replay", len(lines), timed("replay", recording, "--state", folder / "replay"))
    batched = rate("watch, batches", len(lines), watch(batches))
    single = rate("watch, one event a message", len(lines), watch(singles))
    counting = rate("Faust, counting into a table", counted, faust_seconds(broker, singles, counted, folder))
    print("batches / replay: {:.2f}, by CPU {:.2f} (at least 0.5)".format(*batched / replay))
    print("one a message / Faust: {:.2f}, by CPU {:.2f} (at least 2)".format(*single / counting))


def produce_live(broker: Broker, topic: str, events: list[dict[str, Any]]) -> None:
    """Each event is dated with the moment at which it is produced."""
    producer, began = Producer(broker.config), time.time()
    for number, event in enumerate(events):
        if number % 20 == 0:
            time.sleep(max(0.0, began + number / LIVE_RATE - time.time()))
        event["at"] = time.time()
        producer.produce(topic, json.dumps(event).encode())
    producer.flush()


def spans_of_ticks(record: Path) -> list[tuple[float, float]]:
    """For each tick, when its newest and its oldest event were produced."""
    spans, times = [], []
    for event in map(json.loads, record.read_bytes().splitlines()):
        if event["type"] != "tick":
            times.append(event["at"])
        elif times:
            spans.append((times[-1], times[0]))
            times = []
    return spans


def measure_latency(broker: Broker, recording: Path, seconds: int, folder: Path) -> None:
    events = list(map(json.loads, recording.read_bytes().splitlines()[: seconds * LIVE_RATE]))
    topic, record = broker.new_topic(1), folder / "seen.jsonl"
    options = ("--state", folder / "live", "--record", record, "--port", 0)
    command = lurewatch_command("watch", broker.url(topic), *options)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        try:
            assert watcher.stderr
            next(line for line in watcher.stderr if line.startswith(b"Watching"))
            produce_live(broker, topic, events)
            time.sleep(8)
        finally:
            watcher.terminate()
            watcher.communicate()

    involved, spans = defaultdict(list), spans_of_ticks(record)
    for event in events:
        for account in (event.get("account"), event.get("target")):
            involved[account].append(event["at"])
    from_own, from_oldest, once_warm = [], [], []
    for message in broker.messages(f"{topic}.alerts"):
        alert, out = json.loads(message.value()), message.timestamp()[1] / 1000
        at = datetime.fromisoformat(alert["at"]).timestamp()
        newest, oldest = spans[min(bisect_left(spans, (at - 1e-3,)), len(spans) - 1)]
        own = [involved[account][: bisect_right(involved[account], newest)] for account in alert["accounts"]]
        from_own.append(out - max((times[-1] for times in own if times), default=oldest))
        from_oldest.append(out - oldest)
        if newest > spans[0][0]:  # The first tick also loads the compiled loops.
            once_warm.append(out - oldest)
    print(f"{len(from_own):,} alerts from {len(events):,} events at {LIVE_RATE:,} a second (p99 at most 5 s)")
    for name, waits in (
        ("from its accounts' latest event", from_own),
        ("from its tick's oldest event", from_oldest),
        ("the same, without the first tick", once_warm),
    ):
        print("{}: median {:.2f} s, p99 {:.2f} s".format(name, *np.percentile(waits, (50, 99))))


def main(events: int = 200_000, seconds: int = 40, seed: int = SEED) -> None:
    with tempfile.TemporaryDirectory() as name, own_broker() as broker:
        if not broker:
            skip(NO_BROKER)
        warm_up()
        compare_rates(broker, usual_world(events, seed), Path(name))
        measure_latency(broker, usual_world(events, seed), seconds, Path(name))


if __name__ == "__main__":
    typer.run(main)
