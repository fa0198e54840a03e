import asyncio

import numpy as np

from benchmarks.plain.build import PlainDetector, feed
from graphstore.store import GraphStore
from models.features.table import FeatureTable
from models.horfbot.scorer import Scorer
from streams.enrich import to_batch
from streams.formats.native import read
from streams.simulator import Scenario, Simulation
from tests.references.forests import random_forest


def test_the_plain_build_does_the_same_work(tmp_path):
    recording = tmp_path / "events.jsonl"
    recording.write_bytes(b"".join(Simulation(Scenario(accounts=60, events=1500, days=1, seed=1)).lines()))
    forest = random_forest(neighbours=8)
    plain = PlainDetector(forest)
    asyncio.run(feed(recording, 1200, plain))

    events = [event for line in recording.read_bytes().splitlines()[:1200] for event in read(line)]
    store = GraphStore()
    store.apply(to_batch(events))
    scorer = Scorer(forest.weights(), store, FeatureTable(store), "cpu", "float32")
    scorer.score_all()
    # Only the accounts of its last tick are up to date.
    hour = events[-1].at // 3600
    names = sorted({event.account for event in events if event.at // 3600 == hour})
    assert len(names) > 5
    expected = scorer.votes(store.accounts.find(names)).mean(0)
    np.testing.assert_allclose([plain.scores[name] for name in names], expected, rtol=0, atol=1e-4)
