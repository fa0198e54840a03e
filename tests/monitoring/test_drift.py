import math

import pytest

from monitoring.drift import Drift
from monitoring.wording import DAY

USUAL, WAVE = [900, 100, 0], [600, 100, 300]


def after_a_wave(days, measurements_a_day):
    drift = Drift()
    for step in range((7 + days) * measurements_a_day + 1):
        clock = step / measurements_a_day * DAY
        drift.measure(USUAL if clock <= 7 * DAY else WAVE, clock)
    return drift.measure(WAVE, clock)


def test_it_is_unknown_without_a_clock_or_enough_accounts():
    assert math.isnan(Drift().measure(USUAL, None))
    assert math.isnan(Drift().measure([90, 9, 0], 0))


def test_steady_scores_do_not_drift_even_if_the_clock_stands_or_goes_back():
    drift = Drift()
    assert [drift.measure(USUAL, clock) for clock in (5, 5, 90, 60, 1e12)] == pytest.approx([0] * 5)


def test_a_change_shows_at_once_and_fades_into_the_reference():
    assert after_a_wave(0, 24) > 1 > after_a_wave(1, 24) > 0.1 > after_a_wave(3, 24)


def test_the_scrape_interval_does_not_matter():
    assert after_a_wave(1, 2) == pytest.approx(after_a_wave(1, 200))
