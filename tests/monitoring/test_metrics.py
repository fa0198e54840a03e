import math
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from monitoring.metrics import EVENT_TYPES, Metrics, Readings, TickReport
from monitoring.records import KINDS


def families(metrics):
    return list(text_string_to_metric_families(metrics.render().decode()))


def samples(metrics):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families(metrics)
        for sample in family.samples
        if "_process_" not in sample.name and not math.isnan(sample.value)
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


def test_every_metric_is_prefixed_and_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
    for family in families(Metrics(Readings)):
        assert family.name.startswith("lurewatch_")
        name = re.sub("_created$|(?<=_process_).*", "", family.name)
        assert f"`{name}" in manual
