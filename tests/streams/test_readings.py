import dataclasses

import msgspec
import numpy as np

from models.targets.running_score import RunningScore as ModelsRunningScore
from monitoring.records import RunningScore
from streams.detecting import readings
from tests.harness.events import event, post, profile
from tests.harness.replays import replay_events, simulated_lines


def surveys_of(events, folder):
    """After each tick. Also returns the detector."""
    surveys, detectors = [], []

    def prepare(pipeline):
        detectors.append(pipeline.detector)
        pipeline.after_tick = lambda _: surveys.append(readings.survey(pipeline.detector))

    replay_events(events, folder, prepare=prepare)
    return surveys, detectors[0]


def test_the_bands_hold_every_score_and_the_recent_ones_are_the_last_to_act(tmp_path, monkeypatch):
    monkeypatch.setattr(readings, "RECENT_ACCOUNTS", 50)
    (*_, survey), detector = surveys_of(simulated_lines(), tmp_path)
    scores, last_seen = detector.findings["bot_score"], detector.store.accounts.table["last_seen"]
    by_recency = [scores[row] for row in np.argsort(-last_seen) if not np.isnan(scores[row])]
    assert survey.bot_scores == np.histogram(by_recency, 10, (0, 1))[0].tolist()
    assert survey.recent_bot_scores == np.histogram(by_recency[:50], 10, (0, 1))[0].tolist()
    assert sum(survey.bot_scores) == readings.read(detector).scored_accounts > 50


def test_an_account_is_stale_until_its_score_has_seen_its_events(tmp_path):
    history = [
        event("like", 0, "a", target="c", post=f"p{n}") for n in range(2000)
    ]  # One more changes little.
    events = [profile(0, "a"), *history, event("tick", 1), post(2, "a"), event("tick", 3), profile(4, "b")]
    surveys, _ = surveys_of(events, tmp_path)
    assert [survey.stale_accounts for survey in surveys] == [0, 1, 0]


def test_the_running_score_has_the_same_fields_in_the_two_packages_that_cannot_share_it():
    """One is converted to the other by name, so a renamed field would read as its default."""
    assert dataclasses.asdict(ModelsRunningScore()) == msgspec.structs.asdict(RunningScore())
