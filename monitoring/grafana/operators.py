"""The operators' dashboard: whether the pipeline keeps up, and what it costs."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from monitoring.grafana.panels import Panel, dashboard, figure, graph, simulation_mark, state


def operators() -> Dashboard:
    rows = {
        "Now": _now(),
        "Intake": _intake(),
        "Lag": _lag(),
        "Detector": _detector(),
        "Notifiers": _notifiers(),
        "Resources": _resources(),
    }
    return dashboard("operators", "1h", rows)


def _rate(counter: str) -> str:
    """A crash sets the state's counters back a little, and `rate` would count their whole history again."""
    return f"rate(lurewatch_{counter}_total[5m]) unless resets(lurewatch_{counter}_total[5m]) > 0"


def _quantile(share: float, histogram: str) -> str:
    return f"histogram_quantile({share}, sum by (le) (rate(lurewatch_{histogram}_seconds_bucket[5m])))"


def _now() -> list[Panel]:
    return [
        simulation_mark(),
        state(
            "Scrape",
            "Whether Prometheus reaches lurewatch, under the job of that name.",
            'max(up{job="lurewatch"}) or vector(0)',
            {0: ("Down", "red"), 1: ("Up", "green")},
        ),
        figure(
            "Health alerts firing",
            "docs/reference/runbook.md says what to do about each.",
            'count(ALERTS{alertname=~"Lurewatch.+", alertstate="firing"}) or vector(0)',
            warn_from=1,
        ),
        figure("Events a second", "Over five minutes.", f"sum({_rate('events')})"),
        figure(
            "Event to alert, p99",
            "From a tick's first event to the commit of its alerts, over five minutes.",
            _quantile(0.99, "alert_latency"),
            "s",
            warn_from=5,
            unknown="no live alerts",
        ),
        figure(
            "Checkpoint age",
            "Before the first checkpoint, the time since the start. It grows while the stream is quiet.",
            "time() - max(lurewatch_checkpoint_timestamp_seconds or lurewatch_process_start_time_seconds)",
            "s",
            warn_from=1800,
        ),
    ]


def _intake() -> list[Panel]:
    return [
        graph(
            "Events a second",
            "Valid events, repeats included.",
            {"{{type}}": f"sum by (type) ({_rate('events')})"},
        ),
        graph(
            "Records left out, a second",
            "`lurewatch export rejected` says why a record is malformed.",
            {
                "malformed": f"sum({_rate('rejected_records')})",
                "of no use": f"sum({_rate('skipped_records')})",
                "repeated": f"sum({_rate('duplicate_events')})",
            },
        ),
        graph(
            "Gaps since the start",
            "Times that the source could not give all that was asked for. The log says what is missing.",
            {"gaps": "sum(lurewatch_source_gaps_total)"},
        ),
    ]


def _lag() -> list[Panel]:
    return [
        graph(
            "Backlog at the source",
            "Messages that wait in Kafka.",
            {"messages": "sum(lurewatch_source_backlog_messages)"},
        ),
        graph(
            "Unread log",
            "Taken in, and waiting for the detector. When it is full the source is held back.",
            {"unread": "sum(lurewatch_log_unread_bytes)"},
            "bytes",
        ),
        graph(
            "Event lag",
            "The wall clock minus the stream's. A recording or a simulation keeps its own dates.",
            {"lag": "time() - max(lurewatch_event_clock_timestamp_seconds)"},
            "s",
        ),
    ]


def _detector() -> list[Panel]:
    return [
        graph(
            "Tick time",
            "Scoring, campaigns and the commit.",
            {"median": _quantile(0.5, "tick_duration"), "p99": _quantile(0.99, "tick_duration")},
            "s",
        ),
        graph(
            "Event to commit",
            "From the arrival of a live tick's first event. It includes the wait for the tick.",
            {
                "ticks, median": _quantile(0.5, "tick_latency"),
                "ticks, p99": _quantile(0.99, "tick_latency"),
                "alerts, p99": _quantile(0.99, "alert_latency"),
            },
            "s",
        ),
        graph(
            "Stale accounts",
            "The share with events that their score has not seen.",
            {"stale": "max(lurewatch_stale_accounts / lurewatch_accounts)"},
            "percentunit",
        ),
        graph(
            "Accounts",
            "They level off at the cap, or once retention takes hold.",
            {"in the graph": "max(lurewatch_accounts)", "scored": "max(lurewatch_scored_accounts)"},
        ),
        graph("Follows", "Standing follows in the graph.", {"follows": "max(lurewatch_follows)"}),
        graph(
            "Evictions a second",
            "Accounts dropped by retention or the cap.",
            {"evicted": f"sum({_rate('evicted_accounts')})"},
        ),
    ]


def _notifiers() -> list[Panel]:
    def per_minute(counter: str) -> dict[str, str]:
        return {"{{notifier}}": f"60 * sum by (notifier) (rate(lurewatch_notifier_{counter}_total[5m]))"}

    return [
        graph(
            "Notices waiting",
            "A notifier that is off reads 0.",
            {"{{notifier}}": "sum by (notifier) (lurewatch_notifier_pending_notices)"},
        ).span(6),
        graph("Delivered a minute", "Notices that the receiver accepted.", per_minute("sent")).span(6),
        graph("Failures a minute", "Tries that did not go through.", per_minute("failures")).span(6),
        graph(
            "Abandoned a minute", "Refused for their content, and passed over.", per_minute("abandoned")
        ).span(6),
    ]


def _resources() -> list[Panel]:
    return [
        graph(
            "Memory",
            "The detector's process, without its enrich workers.",
            {"resident": "sum(lurewatch_process_resident_memory_bytes)"},
            "bytes",
        ),
        graph(
            "CPU",
            "The detector's process, without its enrich workers.",
            {"cores": "sum(rate(lurewatch_process_cpu_seconds_total[5m]))"},
        ),
        graph(
            "GPU memory (0 without a GPU)",
            "Held by torch's allocator.",
            {
                "reserved": "sum(lurewatch_gpu_memory_reserved_bytes) or vector(0)",
                "capacity": "sum(lurewatch_gpu_memory_capacity_bytes) or vector(0)",
            },
            "bytes",
        ),
    ]
