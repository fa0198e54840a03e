"""Wiring: the console, the API and the metrics over a detector."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from msgspec.structs import replace

from lurewatch.attending import Attendant
from lurewatch.terminal import say
from monitoring.access import Access, Users
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.desk import Desk
from monitoring.errors import MonitoringError
from monitoring.metrics import Metrics
from monitoring.readings import Operations, Readings, TickReport
from monitoring.server import Server, create_app
from monitoring.sinks import SinkReading
from monitoring.workload import read_workload
from streams.detecting.readings import survey
from streams.detecting.viewing import DetectorView
from streams.journalled import parse_events
from streams.live.intake import Intake
from streams.pipeline import Pipeline

_SWITCH_SECONDS = 0.0005


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    or_any_port: bool = False  # A default port that is taken must not keep a watcher from running.


@contextmanager
def serving(
    pipeline: Callable[[], Pipeline],
    running: Callable[[], bool],
    attendant: Attendant,
    address: Address,
    *,
    intake: Intake | None = None,
    notifiers: Callable[[], Mapping[str, SinkReading]] = dict,
    on_change: Callable[[], None] = lambda: None,
) -> Iterator[str]:
    """Yields the URL. `on_change` is called after each tick that raised alerts, and each journal write."""
    # A request takes the interpreter back many times, and would wait 5 ms for the detector at each.
    sys.setswitchinterval(_SWITCH_SECONDS)
    storage = pipeline().storage
    with ExitStack() as stack:
        # With a connection of its own, a page never waits for a tick's commit.
        database = (
            stack.enter_context(Database(storage.folder.database)) if storage.folder else storage.database
        )
        cases = Cases(database)

        def readings() -> Readings:
            return replace(pipeline().readings, alerts=cases.raised_counts(), open_cases=cases.open_counts())

        metrics = Metrics(
            readings,
            survey=lambda: survey(pipeline().detector),
            workload=lambda: read_workload(database),
            operations=lambda: _operations(pipeline(), intake, notifiers()),
        )

        def after_tick(report: TickReport) -> None:
            metrics.observe_tick(report)
            if report.alerts:
                on_change()

        def on_journal() -> None:
            attendant.wake()
            on_change()

        pipeline().after_tick = after_tick
        view = DetectorView(lambda: pipeline().detector, running)
        desk = Desk(
            database,
            view,
            readings,
            daily_budget=pipeline().policy.budget,
            parse_events=parse_events,
            on_journal=on_journal,
        )
        app = create_app(metrics, desk, Access(address.host, Users(database)))
        try:
            server = Server(app, address.host, address.port)
        except MonitoringError as error:
            if not address.or_any_port:
                raise
            server = Server(app, address.host, 0)
            say(f"Serving on a free port, since {error}.", "yellow")
        yield stack.enter_context(server).url


def _operations(
    pipeline: Pipeline, intake: Intake | None, notifiers: Mapping[str, SinkReading]
) -> Operations:
    known = Operations(checkpointed_at=pipeline.checkpointed_at, notifiers=notifiers)
    if intake is None:
        return known
    return replace(
        known, live=True, backlog=intake.backlog, gaps=intake.gaps, unread_bytes=intake.unread_bytes
    )


def stay_up(url: str, attendant: Attendant) -> None:
    with suppress(KeyboardInterrupt):
        say(f"The console is at {url}/ and the metrics at {url}/metrics. Press Ctrl-C to stop.", "bold")
        attendant.failed.wait()
