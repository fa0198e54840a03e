"""`publish`."""

import math
import threading
from contextlib import ExitStack
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.commands.recordings import NO_HINTS, Reading, open_recordings
from lurewatch.settings import load_settings
from lurewatch.terminal import say

_OUTAGE_SECONDS = 120.0  # One that lasts longer fails the command.


def publish(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="Recordings (files, folders, -), or the URL of one live source."
        ),
    ],
    to: Annotated[str, typer.Option(help="kafka://HOST:PORT[/TOPIC]", metavar="URL")],
    partitions: Annotated[
        int | None,
        typer.Option(help="Of the topic, if it has to be created. One by default.", min=1, metavar="N"),
    ] = None,
    speed: Annotated[
        float | None,
        typer.Option(help="Send at X times the recorded pace, not flat out.", min=1e-6, metavar="X"),
    ] = None,
    reading: Reading = NO_HINTS,
    config: options.Config = None,
) -> None:
    """Send recordings or a live source to Kafka."""
    from lurewatch.sources import is_live, open_feed

    live = any(map(is_live, sources))
    if live and len(sources) > 1:
        raise typer.BadParameter("a live source must be the only one", param_hint="SOURCE")
    if speed is not None and (live or math.isnan(speed)):
        raise typer.BadParameter("only recordings have a speed, and it is a number", param_hint="--speed")
    settings = load_settings(config)
    # First, so that a mistyped name fails at once.
    recordings = None if live else open_recordings(sources, reading)
    from lurewatch.kafka import connect
    from lurewatch.signals import stop_requests

    cluster = connect(to, settings)
    topic, url = cluster.topics.events, cluster.topics.url(cluster.topics.events)
    existing = len(cluster.ensure(topic, partitions or 1).ends)
    if partitions not in (None, existing):
        say(f"The topic {topic} exists, and keeps its number of partitions: {existing}.", "yellow")
    from streams.kafka.publisher import Publisher
    from streams.kafka.sender import Sender

    stopping = threading.Event()
    with ExitStack() as stack:
        stack.enter_context(stop_requests(stopping))
        publisher = Publisher(Sender(cluster, topic, _OUTAGE_SECONDS), existing, stopping)
        if recordings:
            publisher.send_recordings(recordings.chunks({}), speed)
        else:
            source = stack.enter_context(open_feed(sources[0], settings)).source
            if source.name == url:
                raise typer.BadParameter("a topic cannot be published to itself", param_hint="--to")
            say(f"Publishing {source.name}. Press Ctrl-C to stop.")
            publisher.send_live(source)
    sent = publisher.sent
    malformed = f", and {sent.malformed:,} malformed lines" if sent.malformed else ""
    say(f"Sent {sent.events:,} events{malformed} to {url} in {sent.messages:,} messages.")
    if recordings and stopping.is_set():
        say("Stopped before the end.", "yellow")
        raise KeyboardInterrupt
