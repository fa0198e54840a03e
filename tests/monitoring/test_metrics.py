import math
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from monitoring.metrics import EVENT_TYPES, Metrics
from monitoring.readings import Operations, Readings, Survey, TickReport
from monitoring.records import KINDS, RunningScore
from monitoring.wording import DAY
from monitoring.workload import read_workload


def families(metrics):
    return list(text_string_to_metric_families(metrics.render().decode()))


def samples(metrics):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families(metrics)
        for sample in family.samples
        if "_process_" not in sample.name and not math.isnan(sample.value)
    }


def changed(**sources):
    differences = samples(Metrics(Readings, **sources)).items() - samples(Metrics(Readings)).items()
    return {
        (name.removeprefix("lurewatch_"), *labels): value
        for (name, *labels), value in differences
        if not name.endswith("_created")
    }


@pytest.mark.parametrize(
    ("field", "value", "series"),
    [
        ("events", {"post": 7}, ("lurewatch_events_total", "post")),
        ("duplicates", 7, ("lurewatch_duplicate_events_total",)),
        ("skipped", 7, ("lurewatch_skipped_records_total",)),
        ("rejected", 7, ("lurewatch_rejected_records_total",)),
        ("accounts", 7, ("lurewatch_accounts",)),
        ("follows", 7, ("lurewatch_follows",)),
        ("scored_accounts", 7, ("lurewatch_scored_accounts",)),
        ("alerts", {"bot": 7}, ("lurewatch_alerts_total", "bot")),
        ("open_cases", {"bot": 7}, ("lurewatch_open_cases", "bot")),
        ("clock", 7, ("lurewatch_event_clock_timestamp_seconds",)),
        ("ticks", 7, ("lurewatch_ticks_total",)),
    ],
)
def test_each_reading_is_taken_at_the_scrape_and_has_one_series(field, value, series):
    readings = iter([Readings(), Readings(**{field: value})])
    metrics = Metrics(lambda: next(readings))
    before, after = samples(metrics), samples(metrics)
    assert dict(after.items() - before.items()) == {series: 7}


def test_labels_start_at_zero_and_never_come_from_the_stream():
    found = samples(Metrics(lambda: Readings(events={"tick": 1, "b4": 1}, alerts={"b4": 1})))
    for name, labels in [("events_total", EVENT_TYPES), ("alerts_total", KINDS), ("open_cases", KINDS)]:
        series = {key[1]: value for key, value in found.items() if key[0] == f"lurewatch_{name}"}
        assert series == dict.fromkeys(labels, 0)
    assert ("lurewatch_event_clock_timestamp_seconds",) not in found


def test_ticks_are_timed_and_a_simulation_is_marked():
    metrics = Metrics(lambda: Readings(simulated=True))
    metrics.observe_tick(TickReport(0.2, None, 0))
    found = samples(metrics)
    assert [found["lurewatch_tick_duration_seconds_bucket", edge] for edge in ("0.1", "0.25")] == [0, 1]
    assert found["lurewatch_simulated",] == 1


def test_latency_counts_each_live_tick_once_and_each_of_its_alerts():
    metrics = Metrics(Readings)
    for report in (TickReport(0.1, None, 9), TickReport(0.1, 2.2, 3), TickReport(0.1, -1.0, 0)):
        metrics.observe_tick(report)
    found = samples(metrics)
    assert [found[f"lurewatch_tick_latency_seconds_{part}",] for part in ("count", "sum")] == [2, 2.2]
    assert [found["lurewatch_alert_latency_seconds_bucket", edge] for edge in ("2.0", "2.5")] == [0, 3]


@pytest.mark.parametrize(
    ("fields", "changes"),
    [
        ({"bot_scores": [0] * 9 + [7]}, {("accounts_by_bot_score", "0.9-1.0"): 7}),
        ({"susceptibility": [7] + [0] * 9}, {("accounts_by_susceptibility", "0.0-0.1"): 7}),
        (
            {"stale_accounts": 7, "evicted_accounts": 8},
            {("stale_accounts",): 7, ("evicted_accounts_total",): 8},
        ),
        ({"gpu_reserved_bytes": 0}, {("gpu_memory_reserved_bytes",): 0}),
        (
            {"running_score": RunningScore(4, auc=0.7, log_loss=0.25, base_rate_log_loss=0.5)},
            {
                ("susceptibility_examples",): 4,
                ("susceptibility_auc", "model"): 0.7,
                ("susceptibility_log_loss", "model"): 0.25,
                ("susceptibility_log_loss", "base_rate"): 0.5,
            },
        ),
    ],
)
def test_what_a_survey_changes(fields, changes):
    assert changed(survey=lambda: Survey(**fields)) == changes


def test_operations_are_reported_for_known_notifiers_only():
    reading = SimpleNamespace(pending=5, sent=6, failures=7, abandoned=8)
    notifiers = {"webhook": reading, "https://secret.example": reading}
    now = Operations(live=True, backlog=2, gaps=3, unread_bytes=4, checkpointed_at=9, notifiers=notifiers)
    assert changed(operations=lambda: now) == {
        ("live",): 1,
        ("source_backlog_messages",): 2,
        ("source_gaps_total",): 3,
        ("log_unread_bytes",): 4,
        ("notifier_enabled", "webhook"): 1,
        ("notifier_pending_notices", "webhook"): 5,
        ("notifier_sent_total", "webhook"): 6,
        ("notifier_failures_total", "webhook"): 7,
        ("notifier_abandoned_total", "webhook"): 8,
        ("checkpoint_timestamp_seconds",): 9,
    }


def test_the_queue_is_as_old_as_its_oldest_open_case(database, cases, desk, alert):
    times = {"a": 10, "b": DAY + 30, "c": DAY + 20}
    cases.add([replace(alert(account), at=at) for account, at in times.items()])
    metrics = Metrics(lambda: Readings(clock=2 * DAY), workload=lambda: read_workload(database))
    ages = []
    for account, label in (("a", "bot"), ("c", "human"), ("b", "bot")):
        ages.append(samples(metrics)["lurewatch_oldest_open_case_age_seconds", "bot"])
        desk.judge(label, account=account)
    found = samples(metrics)
    assert [*ages, found["lurewatch_oldest_open_case_age_seconds", "bot"]] == [
        2 * DAY - 10,
        DAY - 20,
        DAY - 30,
        0,
    ]
    assert [found[f"lurewatch_{status}_cases", "bot"] for status in ("confirmed", "dismissed")] == [2, 1]
    assert ("lurewatch_verdict_precision_ratio", "value") not in found, "none of them was drawn at random"


def test_every_metric_is_prefixed_and_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/reference/metrics.md").read_text()
    for family in families(Metrics(Readings)):
        assert family.name.startswith("lurewatch_")
        name = re.sub("_created$|(?<=_process_).*", "", family.name)
        assert f"`{name}" in manual
