"""The Prometheus metrics."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct, field
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitoring.records import KINDS

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
EVENT_TYPES = (
    "post",
    "edit",
    "delete",
    "follow",
    "unfollow",
    "like",
    "unlike",
    "block",
    "unblock",
    "profile",
    "status",
    "erase",
    "label",
)
TICK_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30)


class Readings(Struct, frozen=True, kw_only=True):
    """The detector's own totals. They are part of its state, so counters carry on after a resume."""

    events: Mapping[str, int] = field(default_factory=dict)
    """Valid events by type, repeats included."""
    duplicates: int = 0
    skipped: int = 0
    rejected: int = 0
    accounts: int = 0
    follows: int = 0
    scored_accounts: int = 0
    alerts: Mapping[str, int] = field(default_factory=dict)
    open_cases: Mapping[str, int] = field(default_factory=dict)
    clock: float | None = None
    """Event time in Unix seconds, or None before the first event."""
    ticks: int = 0
    simulated: bool = False


class TickReport(Struct, frozen=True):
    seconds: float
    waited: float | None
    """In a live run, from the arrival of the tick's first event to the commit of its alerts."""
    alerts: int


class Metrics:
    """`read` is called once for each scrape, on the server's thread."""

    def __init__(self, read: Callable[[], Readings]) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(_ReadingsCollector(read))
        self._tick_seconds = Histogram(
            "lurewatch_tick_duration_seconds",
            "Time taken to score and alert at a tick.",
            buckets=TICK_BUCKETS,
            registry=self._registry,
        )

    def observe_tick(self, report: TickReport) -> None:
        self._tick_seconds.observe(report.seconds)

    def render(self) -> bytes:
        """Prometheus's text format."""
        return generate_latest(self._registry)


class _ReadingsCollector(Collector):
    def __init__(self, read: Callable[[], Readings]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        now = self._read()
        counter, gauge = CounterMetricFamily, GaugeMetricFamily
        events = counter("lurewatch_events_total", "Valid events, repeats included.", labels=["type"])
        yield _filled(events, EVENT_TYPES, now.events)
        yield counter("lurewatch_duplicate_events_total", "Events that had been seen before.", now.duplicates)
        yield counter("lurewatch_skipped_records_total", "Valid records of no use here.", now.skipped)
        yield counter("lurewatch_rejected_records_total", "Malformed records.", now.rejected)
        yield counter("lurewatch_ticks_total", "Ticks completed.", now.ticks)
        alerts = counter("lurewatch_alerts_total", "Alerts raised.", labels=["kind"])
        yield _filled(alerts, KINDS, now.alerts)
        open_cases = gauge("lurewatch_open_cases", "Cases that await a verdict.", labels=["kind"])
        yield _filled(open_cases, KINDS, now.open_cases)
        yield gauge("lurewatch_accounts", "Accounts in the graph.", now.accounts)
        yield gauge("lurewatch_scored_accounts", "Accounts that have a bot score.", now.scored_accounts)
        yield gauge("lurewatch_follows", "Standing follows in the graph.", now.follows)
        yield gauge("lurewatch_simulated", "1 if the stream is simulated, else 0.", int(now.simulated))
        # With no value there is no sample. A zero would read as a lag of decades.
        yield gauge("lurewatch_event_clock_timestamp_seconds", "The stream's own time.", now.clock)


def _filled(
    family: CounterMetricFamily | GaugeMetricFamily, labels: Sequence[str], values: Mapping[str, int]
) -> Metric:
    """One series for each label and no others, so that nothing from the stream can become a label."""
    for label in labels:
        family.add_metric([label], values.get(label, 0))
    return family
