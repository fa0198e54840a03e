"""Wiring: what runs beside a detector: the server, the notifiers and the journal's thread."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from lurewatch.attending import Attendant
from lurewatch.notifying import Notifiers, notifying
from lurewatch.serving import Address, serving
from lurewatch.settings import Settings
from monitoring.sinks import Sink, SinkReading
from streams.live.intake import Intake
from streams.pipeline import Pipeline


@dataclass(frozen=True)
class Services:
    address: Address | None  # With none, nothing is served.
    settings: Settings = field(default_factory=Settings)
    sinks: Sequence[Sink] = ()
    intake: Intake | None = None

    @contextmanager
    def beside(
        self, pipeline: Callable[[], Pipeline], running: Callable[[], bool], attendant: Attendant
    ) -> Iterator[str | None]:
        """Yields the console's URL."""
        # Notifiers link to the server and the server reports on them, so it finds them here once they exist.
        started: list[Notifiers] = []

        def wake() -> None:
            for notifiers in started:
                notifiers.wake()

        def readings() -> Mapping[str, SinkReading]:
            return started[0].readings() if started else {}

        with ExitStack() as stack:
            url, pipeline().after_tick = None, lambda _: wake()
            if self.address:
                server = serving(
                    pipeline,
                    running,
                    attendant,
                    self.address,
                    intake=self.intake,
                    notifiers=readings,
                    on_change=wake,
                )
                url = stack.enter_context(server)
            database, budget = pipeline().storage.database, pipeline().policy.budget
            sending = notifying(database, self.settings, self.sinks, url, daily_budget=budget)
            started.append(stack.enter_context(sending))
            stack.enter_context(attendant.on_duty())
            yield url
