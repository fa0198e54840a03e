"""The Prometheus metrics."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitoring.drift import Drift
from monitoring.readings import (
    BANDS,
    ESTIMATES,
    ROLES,
    Comparison,
    Operations,
    Readings,
    Survey,
    TickReport,
    Workload,
)
from monitoring.records import KINDS, RunningScore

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
NOTIFIERS = ("kafka", "webhook", "alertmanager")
TICK_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30)
LATENCY_BUCKETS = (0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10, 30, 60, 300, 1800)


class Metrics:
    """Each function is called once for each scrape, on the server's thread."""

    def __init__(
        self,
        read: Callable[[], Readings],
        *,
        survey: Callable[[], Survey] = Survey,
        workload: Callable[[], Workload] = Workload,
        operations: Callable[[], Operations] = Operations,
    ) -> None:
        drift = Drift()

        def families() -> Iterator[Metric]:
            readings, surveyed = read(), survey()
            yield from _totals(readings)
            yield from _models(surveyed, drift.measure(surveyed.recent_bot_scores, readings.clock))
            yield from _shadow(surveyed.shadow_warmth, surveyed.comparison)
            yield from _queue(workload(), readings.clock)
            yield from _operations(operations())

        self._registry = CollectorRegistry()
        self._registry.register(_Collected(families))
        ProcessCollector(namespace="lurewatch", registry=self._registry)
        self._tick_seconds = self._histogram("tick_duration", "Time to score and alert.", TICK_BUCKETS)
        self._tick_latency = self._histogram(
            "tick_latency", "From a live tick's first event arriving to its commit.", LATENCY_BUCKETS
        )
        self._alert_latency = self._histogram(
            "alert_latency", "The tick's latency, once for each alert that it raised.", LATENCY_BUCKETS
        )

    def observe_tick(self, report: TickReport) -> None:
        self._tick_seconds.observe(report.seconds)
        if report.waited is not None:
            waited = max(report.waited, 0.0)  # The wall clock can be set back.
            self._tick_latency.observe(waited)
            for _ in range(report.alerts):
                self._alert_latency.observe(waited)

    def render(self) -> bytes:
        """Prometheus's text format."""
        return generate_latest(self._registry)

    def _histogram(self, name: str, meaning: str, buckets: Sequence[float]) -> Histogram:
        return Histogram(f"lurewatch_{name}_seconds", meaning, buckets=buckets, registry=self._registry)


class _Collected(Collector):
    def __init__(self, families: Callable[[], Iterator[Metric]]) -> None:
        self._families = families

    def collect(self) -> Iterator[Metric]:
        return self._families()


def _totals(now: Readings) -> Iterator[Metric]:
    yield _each("events_total", "Valid events, repeats included.", "type", EVENT_TYPES, now.events)
    yield _one("duplicate_events_total", "Events that had been seen before.", now.duplicates)
    yield _one("skipped_records_total", "Valid records of no use here.", now.skipped)
    yield _one("rejected_records_total", "Malformed records.", now.rejected)
    yield _one("ticks_total", "Ticks completed.", now.ticks)
    yield _each("alerts_total", "Alerts raised.", "kind", KINDS, now.alerts)
    yield _each("open_cases", "Cases that await a verdict.", "kind", KINDS, now.open_cases)
    yield _one("accounts", "Accounts in the graph.", now.accounts)
    yield _one("scored_accounts", "Accounts that have a bot score.", now.scored_accounts)
    yield _one("follows", "Standing follows in the graph.", now.follows)
    yield _one("simulated", "1 if the stream is simulated, else 0.", now.simulated)
    yield _one("event_clock_timestamp_seconds", "The stream's own time.", now.clock)


def _models(now: Survey, drift: float) -> Iterator[Metric]:
    for name, counts in (("bot_score", now.bot_scores), ("susceptibility", now.susceptibility)):
        by_band = dict(zip(BANDS, counts, strict=False))
        yield _each(f"accounts_by_{name}", "Accounts in each tenth of the scale.", "band", BANDS, by_band)
    yield _one("bot_score_threshold", "The score at which an account raises an alert.", now.threshold)
    yield _one("bot_score_drift", "Population stability index of recent scores against the past.", drift)
    yield _one("stale_accounts", "Accounts with events that their score has not seen.", now.stale_accounts)
    yield _one("evicted_accounts_total", "Accounts dropped to bound the graph.", now.evicted_accounts)
    yield from _running_score(now.running_score)
    yield _one("gpu_memory_reserved_bytes", "GPU memory held by torch's allocator.", now.gpu_reserved_bytes)
    yield _one("gpu_memory_capacity_bytes", "All the memory of that GPU.", now.gpu_capacity_bytes)


def _running_score(now: RunningScore) -> Iterator[Metric]:
    yield _one("susceptibility_examples", "Contacts that the model has learned from.", now.examples)
    yield _one("susceptibility_learned", "1 if the learned model ranks people, 0 for the prior.", now.learned)
    yield _one("susceptibility_drifts", "Changes in behaviour that the model has noticed.", now.drifts)
    yield _one("susceptibility_base_rate_ratio", "The share who followed back.", _or_nan(now.base_rate))
    error = _or_nan(now.calibration_error)
    yield _one("susceptibility_calibration_error", "Mean gap between chances and outcomes.", error)
    for name, meaning, measures in (
        (
            "log_loss",
            "Mean test-then-train loss.",
            {"model": now.log_loss, "base_rate": now.base_rate_log_loss},
        ),
        ("auc", "Test-then-train AUC.", {"model": now.auc, "prior": now.prior_auc}),
    ):
        values = {predictor: _or_nan(value) for predictor, value in measures.items()}
        yield _each(f"susceptibility_{name}", meaning, "predictor", list(values), values)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def _shadow(warmth: float | None, now: Comparison) -> Iterator[Metric]:
    yield _one("shadow_running", "1 if a second model scores in shadow, else 0.", warmth is not None)
    yield _one("shadow_warmth_ratio", "The share of the shadow's warm-up that is done.", warmth or 0)
    for name, meaning, count in (
        ("compared_accounts", "Accounts that both models score.", now.scored_by_both),
        ("newly_flagged_accounts", "Flagged by the shadow alone.", now.newly_flagged),
        ("no_longer_flagged_accounts", "Flagged by the live model alone.", now.no_longer_flagged),
        ("judged_bots", "Compared accounts whose verdict is bot.", now.judged_bots),
        ("judged_humans", "Compared accounts whose verdict is human.", now.judged_humans),
    ):
        yield _one(f"shadow_{name}", meaning, count)
    for name, meaning, counts in (
        ("accounts", "Compared accounts past each model's threshold.", now.flagged),
        ("bots", "Judged bots past each model's threshold.", now.judged_bots_flagged),
        ("humans", "Judged humans past each model's threshold.", now.judged_humans_flagged),
    ):
        yield _each(f"shadow_flagged_{name}", meaning, "model", ROLES, counts)


def _queue(now: Workload, clock: float | None) -> Iterator[Metric]:
    ages = {kind: max((clock or at) - at, 0.0) for kind, at in now.oldest_open.items()}
    yield _each("oldest_open_case_age_seconds", "On the stream's clock; 0 with none.", "kind", KINDS, ages)
    yield _each("confirmed_cases", "Cases whose verdict is bot.", "kind", KINDS, now.confirmed)
    yield _each("dismissed_cases", "Cases whose verdict is human.", "kind", KINDS, now.dismissed)
    yield _one("sampled_verdicts", "Verdicts on bot alerts that were drawn at random.", now.sampled_verdicts)
    meaning = "The share of bots among those verdicts, and its 95% interval."
    yield _each("verdict_precision_ratio", meaning, "estimate", ESTIMATES, now.precision)


def _operations(now: Operations) -> Iterator[Metric]:
    yield _one("live", "1 if this process reads a live source, else 0.", now.live)
    yield _one("source_backlog_messages", "Messages that wait at the source.", now.backlog)
    yield _one("source_gaps_total", "Times that the source could not give all that was asked for.", now.gaps)
    yield _one("log_unread_bytes", "Taken in, and not yet read by the detector.", now.unread_bytes)
    yield _one("checkpoint_timestamp_seconds", "When the last checkpoint was written.", now.checkpointed_at)
    notifiers = now.notifiers.items()
    for name, meaning, values in (
        ("enabled", "1 if it is configured, else 0.", {kind: 1 for kind, _ in notifiers}),
        ("pending_notices", "Notices not yet delivered.", {kind: each.pending for kind, each in notifiers}),
        ("sent_total", "Notices delivered.", {kind: each.sent for kind, each in notifiers}),
        ("failures_total", "Tries that failed.", {kind: each.failures for kind, each in notifiers}),
        ("abandoned_total", "Notices given up on.", {kind: each.abandoned for kind, each in notifiers}),
    ):
        yield _each(f"notifier_{name}", meaning, "notifier", NOTIFIERS, values)


def _family(name: str, meaning: str, labels: Sequence[str]) -> CounterMetricFamily | GaugeMetricFamily:
    family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    return family(f"lurewatch_{name}", meaning, labels=labels)


def _one(name: str, meaning: str, value: float | None) -> Metric:
    """With no value there is no sample. A timestamp of zero would read as a lag of decades."""
    family = _family(name, meaning, ())
    if value is not None:
        family.add_metric((), value)
    return family


def _each(name: str, meaning: str, label: str, allowed: Sequence[str], values: Mapping[str, float]) -> Metric:
    """One series for each allowed value and no others, so that nothing from the stream can become a label."""
    family = _family(name, meaning, [label])
    for each in allowed:
        family.add_metric([each], values.get(each, 0))
    return family
