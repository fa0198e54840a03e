"""`watch`."""

import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.settings import load_settings
from lurewatch.terminal import say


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
    model: options.ModelFolder = None,
    checkpoint_every: options.CheckpointEvery = None,
    daily_budget: options.DailyBudget = options.DAILY_BUDGET,
    device: options.DeviceOption = options.Device.AUTO,
    host: options.Host = options.HOST,
    port: options.Port = options.PORT,
    config: options.Config = None,
) -> None:
    """Run a live source through the pipeline, until stopped."""
    began = time.monotonic()
    from lurewatch import sources

    settings = load_settings(config)
    if role != Role.ALL and not sources.is_kafka(source):
        raise typer.BadParameter("the stages can be split only over Kafka", param_hint="--role")
    if role != Role.ALL and record:
        raise typer.BadParameter("only a whole pipeline can record", param_hint="--record")
    if role == Role.ENRICH:
        from lurewatch.kafka import run_enrich_worker

        run_enrich_worker(source, settings, stop_at_end=stop_at_end)
        return
    if state is None:
        raise typer.BadParameter("a live run needs a folder to keep its place in", param_hint="--state")
    from streams.workers import enrich_workers

    with ExitStack() as stack:
        feed = stack.enter_context(
            sources.open_feed(source, settings, packed=role == Role.DETECT, stop_at_end=stop_at_end)
        )
        workers = stack.enter_context(enrich_workers(0 if role == Role.DETECT else None))
        from lurewatch import run, summary
        from lurewatch.attending import Attendant
        from lurewatch.serving import Address, serving
        from lurewatch.watching import Watch

        stack.enter_context(run.stopped_by_sigterm())
        pipeline = stack.enter_context(
            run.open_pipeline(state, model, device, checkpoint_every, standby=standby)
        )
        watching = stack.enter_context(Watch.opened(pipeline, feed, record))
        attendant = Attendant(pipeline.catch_up)
        stack.enter_context(attendant.on_duty())
        if serve:
            address = Address(host, port, or_any_port=port == options.PORT)
            url = stack.enter_context(
                serving(lambda: pipeline, lambda: True, attendant, address, daily_budget)
            )
            say(f"The console is at {url}/ and the metrics at {url}/metrics.", "bold")
        say(f"Watching {feed.source.name}. Press Ctrl-C to stop.")
        watching.run(workers)
        summary.show(pipeline, time.monotonic() - began, as_json, state, daily_budget)
