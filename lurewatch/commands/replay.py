"""`replay` and `demo`."""

import math
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.commands.recordings import NO_HINTS, Reading, open_recordings, write_simulation
from lurewatch.commands.running import AS_USUAL, Running
from lurewatch.policy import load_policy
from lurewatch.settings import Settings, load_settings
from lurewatch.terminal import say


def replay(
    files: options.Recordings,
    state: options.NewState = None,
    speed: Annotated[
        float | None,
        typer.Option(help="Play at X times the recorded pace, not flat out.", min=1e-6, metavar="X"),
    ] = None,
    start: options.From = None,
    until: options.Until = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve during the run, and stay up after it.")
    ] = False,
    notify: Annotated[bool, typer.Option(help="With --serve, run the notifiers that are configured.")] = True,
    as_json: options.AsJson = False,
    truth: Annotated[
        Path | None,
        typer.Option(help="Measure the alerts against `account,label` rows.", metavar="FILE"),
    ] = None,
    expect: Annotated[
        Path | None,
        typer.Option(help="Exit 1 unless these accounts alert, or stay quiet, as it says.", metavar="FILE"),
    ] = None,
    running: Running = AS_USUAL,
    host: options.Host = options.HOST,
    port: options.Port = options.PORT,
    reading: Reading = NO_HINTS,
    config: options.Config = None,
) -> None:
    """Run recordings through the pipeline, and print a summary."""
    if speed is not None and math.isnan(speed):
        raise typer.BadParameter("nan is not a speed", param_hint="--speed")
    began, asked = time.monotonic(), load_policy(config, running.daily_budget)
    from lurewatch.bench.answers import Answers
    from streams.reading.spans import read_span

    answers = Answers(truth, expect)
    span = read_span(start, until, reading.day_first)
    # First, so that a mistyped name fails at once.
    recordings = open_recordings(files, reading, span)
    from streams.workers import enrich_workers

    with ExitStack() as stack:
        stack.enter_context(recordings.reading_ahead())
        workers = stack.enter_context(enrich_workers(recordings.total_bytes))
        pipeline = stack.enter_context(running.pipeline(state, asked))
        from lurewatch import run, summary
        from lurewatch.attending import Attendant

        span.check_state(pipeline.detector.log_clock)
        playing = True
        attendant = Attendant(lambda: pipeline.catch_up(log_ended=not playing))
        with ExitStack() as services:
            url = None
            if serve:
                from lurewatch.services import Services
                from lurewatch.serving import Address, stay_up

                wanted = Services(Address(host, port), load_settings(config) if notify else Settings())
                url = services.enter_context(wanted.beside(lambda: pipeline, lambda: playing, attendant))
                say(f"Serving {url}/")
            else:
                services.enter_context(attendant.on_duty())
            try:
                run.play(pipeline, recordings, workers, speed)
            except KeyboardInterrupt:
                say("Stopped. Run the same command to resume." if state else "Stopped.", "yellow")
                raise
            playing = False
            workers.shutdown()
            summary.show(pipeline, time.monotonic() - began, as_json, state, answers.mark(pipeline))
            if url:
                stay_up(url, attendant)
        if pipeline.unsaved:
            pipeline.close()
    if answers.failed:
        raise typer.Exit(1)


def demo(
    accounts: Annotated[int, typer.Option(help="How many accounts to simulate.")] = 2000,
    events: Annotated[int, typer.Option(help="How many events.")] = 80_000,
    seed: Annotated[int, typer.Option(help="Another seed gives another network.")] = 1,
    device: options.DeviceOption = options.Device.AUTO,
    host: options.Host = options.HOST,
    port: options.Port = options.PORT,
    config: options.Config = None,
) -> None:
    """Simulate a network, watch it, and serve the console."""
    import tempfile

    from streams.simulator import Scenario, Simulation

    simulation = Simulation(Scenario(accounts, events, seed))
    say(f"Simulating {accounts:,} accounts. A first run also takes a moment to compile its inner loops.")
    with tempfile.TemporaryDirectory(prefix="lurewatch-demo-") as folder:
        recording = Path(folder) / "simulated.jsonl"
        with recording.open("wb") as out:
            write_simulation(simulation, events, out)
        running = Running(device=device)
        replay(
            [str(recording)], serve=True, notify=False, running=running, host=host, port=port, config=config
        )
