"""What a run reports of itself, as the records that the metrics and the overview are made from."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from monitoring.records import RunningScore
from monitoring.sinks import SinkReading

ROLES = ("live", "shadow")
ESTIMATES = ("value", "low", "high")
BANDS = tuple(f"{tenth / 10:.1f}-{(tenth + 1) / 10:.1f}" for tenth in range(10))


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


class Comparison(Struct, frozen=True, kw_only=True):
    """Counts among the accounts that both the live model and the shadow score. Mappings are by `ROLES`."""

    scored_by_both: int = 0
    flagged: Mapping[str, int] = field(default_factory=dict)
    newly_flagged: int = 0
    no_longer_flagged: int = 0
    would_alert: int = 0
    """Flagged by the shadow, with no alert and no verdict so far."""
    judged_bots: int = 0
    judged_bots_flagged: Mapping[str, int] = field(default_factory=dict)
    judged_humans: int = 0
    judged_humans_flagged: Mapping[str, int] = field(default_factory=dict)


class Survey(Struct, frozen=True, kw_only=True):
    """What only a scrape asks of the detector. Each sequence counts accounts in the `BANDS`."""

    bot_scores: Sequence[int] = ()
    recent_bot_scores: Sequence[int] = ()
    susceptibility: Sequence[int] = ()
    threshold: float = math.nan
    stale_accounts: int = 0
    evicted_accounts: int = 0
    running_score: RunningScore = RunningScore()
    gpu_reserved_bytes: int | None = None
    gpu_capacity_bytes: int | None = None
    shadow_warmth: float | None = None
    """The share of its warm-up that is done, or None with no shadow."""
    comparison: Comparison = Comparison()


class Workload(Struct, frozen=True, kw_only=True):
    oldest_open: Mapping[str, float] = field(default_factory=dict)
    """For each kind with an open case, the event time at which the oldest was opened."""
    confirmed: Mapping[str, int] = field(default_factory=dict)
    dismissed: Mapping[str, int] = field(default_factory=dict)
    sampled_verdicts: int = 0
    precision: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(ESTIMATES, math.nan))


class Operations(Struct, frozen=True, kw_only=True):
    """What goes on around the detector, in this process."""

    live: bool = False
    backlog: int = 0
    gaps: int = 0
    unread_bytes: int = 0
    checkpointed_at: float | None = None
    notifiers: Mapping[str, SinkReading] = field(default_factory=dict)


class TickReport(Struct, frozen=True):
    seconds: float
    waited: float | None
    """In a live run, from the arrival of the tick's first event to the commit of its alerts."""
    alerts: int
