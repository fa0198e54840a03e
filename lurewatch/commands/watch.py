"""`watch`."""

import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lurewatch import options
from lurewatch.commands.running import AS_USUAL, Running
from lurewatch.policy import load_policy
from lurewatch.settings import load_settings
from lurewatch.terminal import say

if TYPE_CHECKING:
    from streams.detecting.detector import Detector


class Role(StrEnum):
    ALL = "all"
    ENRICH = "enrich"
    DETECT = "detect"


def watch(
    source: Annotated[
        str, typer.Argument(help="kafka://HOST:PORT[/TOPIC], a Jetstream URL or a Mastodon URL.")
    ],
    state: options.NewState = None,
    role: Annotated[
        Role, typer.Option(help="With Kafka, the stage to run.", case_sensitive=False)
    ] = Role.ALL,
    record: Annotated[
        Path | None, typer.Option(help="Append what is seen to this recording.", metavar="FILE")
    ] = None,
    stop_at_end: Annotated[bool, typer.Option("--stop-at-end", help="Exit once Kafka is drained.")] = False,
    standby: Annotated[
        bool,
        typer.Option("--standby", help="If a pipeline holds the state, wait and take over when it ends."),
    ] = False,
    serve: Annotated[bool, typer.Option(help="Serve the console, the API and /metrics.")] = True,
    as_json: options.AsJson = False,
    running: Running = AS_USUAL,
    host: options.Host = options.HOST,
    port: options.Port = options.PORT,
    config: options.Config = None,
) -> None:
    """Run a live source through the pipeline, until stopped."""
    began = time.monotonic()
    from lurewatch import sources

    settings, asked = load_settings(config), load_policy(config, running.daily_budget)
    if role != Role.ALL and not sources.is_kafka(source):
        raise typer.BadParameter("the stages can be split only over Kafka", param_hint="--role")
    if stop_at_end and not sources.is_kafka(source):
        raise typer.BadParameter("only a Kafka topic has an end", param_hint="--stop-at-end")
    if role != Role.ALL and record:
        raise typer.BadParameter("only a whole pipeline can record", param_hint="--record")
    if role == Role.ENRICH:
        from lurewatch.kafka import run_enrich_worker

        run_enrich_worker(source, settings, stop_at_end=stop_at_end)
        return
    if state is None:
        raise typer.BadParameter("a live run needs a folder to keep its place in", param_hint="--state")
    from streams.workers import enrich_workers

    watched: list[Detector] = []  # The source opens first, so that a wrong URL fails before the model loads.

    def wanted(count: int) -> list[str]:
        from streams.detecting.wanting import wanted_profiles

        return wanted_profiles(watched[0], count)

    with ExitStack() as stack:
        feed = stack.enter_context(
            sources.open_feed(
                source, settings, packed=role == Role.DETECT, stop_at_end=stop_at_end, wanted=wanted
            )
        )
        workers = stack.enter_context(enrich_workers(0 if role == Role.DETECT else None))
        pipeline = stack.enter_context(running.pipeline(state, asked, standby=standby))
        from lurewatch import summary
        from lurewatch.attending import Attendant
        from lurewatch.services import Services
        from lurewatch.serving import Address
        from lurewatch.watching import Watch

        watching = stack.enter_context(Watch.opened(pipeline, feed, record))
        if not stop_at_end:
            pipeline.warm_up()
        watched.append(pipeline.detector)
        address = Address(host, port, or_any_port=port == options.PORT) if serve else None
        services = Services(address, settings, feed.sinks, watching.intake)
        attendant = Attendant(pipeline.catch_up, failed=watching.intake.stopping)
        if url := stack.enter_context(services.beside(lambda: pipeline, lambda: True, attendant)):
            say(f"The console is at {url}/ and the metrics at {url}/metrics.", "bold")
        say(f"Watching {feed.source.name}. Press Ctrl-C to stop.")
        watching.run(workers)
        summary.show(pipeline, time.monotonic() - began, as_json, state)
