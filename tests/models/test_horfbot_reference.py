from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from benchmarks.plain.horfbot import PlainHorfbot
from graphstore.relation import Side
from graphstore.snapshot import load, save
from graphstore.store import GraphStore
from models.evidence import enough_evidence
from models.features.table import FeatureTable
from models.horfbot.graph import Graph
from models.horfbot.scorer import Scorer
from models.horfbot.scoring import predict
from tests.references.forests import random_forest
from tests.references.reading import EVERY, store_of
from tests.references.sequences import arrivals, batch_of, event, random_event, sequences

CAP = 2
TOLERANCE = {"float32": 1e-4, "float16": 0.01}

no_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_cuda)])


@cache
def plain_model():
    return PlainHorfbot(random_forest(CAP))


@cache
def forest_on(device):
    return random_forest(CAP).to(device)


@cache
def weights():
    return random_forest(CAP).weights()


def plain_scores(store, cap=CAP):
    """For every row, from features computed afresh and neighbours read one account at a time."""
    rows = np.arange(len(store.accounts))
    channels = [(relation, side) for relation in (store.follows, store.interactions) for side in Side]
    edges = [
        (int(neighbour), row, channel)
        for channel, (relation, side) in enumerate(channels)
        for row in rows.tolist()
        for neighbour in relation.neighbours(np.array([row]), side, cap).values
    ]
    table = torch.tensor(edges, dtype=torch.long).view(-1, 3).T
    return plain_model()(torch.from_numpy(FeatureTable(store).current(rows)), table[:2], table[2]).numpy()


def scorer_after(batches, device, cache_dtype):
    store = GraphStore()
    features = FeatureTable(store)
    scorer = Scorer(weights(), store, features, device, cache_dtype)
    for number, batch in enumerate(batches):
        erased = store.apply(batch_of(batch)).erased
        features.erase(erased)
        scorer.erase(erased)
        scorer.tick(number)
    return store, scorer


def assert_exact(store, scorer, tolerance):
    rows = scorer.score_all()
    np.testing.assert_array_equal(rows, store.accounts.present())
    expected, judged = plain_scores(store)[rows], enough_evidence(FeatureTable(store).current(rows))
    np.testing.assert_allclose(
        scorer.scores[rows], np.where(judged, expected, np.nan), rtol=0, atol=tolerance
    )
    # An account with thin evidence shows no score, but its neighbours read its layers.
    np.testing.assert_allclose(scorer.votes(rows).mean(0), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("cap", [0, 1, EVERY], ids=["no neighbours", "a lower cap", "no cap"])
def test_these_weights_make_scores_vary_with_the_graph(cap):
    store = store_of([random_event(seed) for seed in range(100)])
    scores = plain_scores(store)
    assert np.ptp(scores) > 0.2
    assert abs(plain_scores(store, cap) - scores).max() > 3 * max(TOLERANCE.values())


@on_each_device
@pytest.mark.parametrize("cache_dtype", TOLERANCE)
@settings(max_examples=15)
@given(batches=sequences(rivals=True).filter(len).flatmap(arrivals))
def test_the_scorer_equals_plain_pyg(device, cache_dtype, batches):
    assert_exact(*scorer_after(batches, device, cache_dtype), TOLERANCE[cache_dtype])


@on_each_device
@settings(max_examples=15)
@given(events=sequences(rivals=True).filter(len))
def test_the_forest_equals_plain_pyg(device, events):
    store = store_of([*events, event("follow", 0, "one", target="other")])
    graph = Graph.of_store(store, np.full(len(store.accounts), np.nan), CAP).to(torch.device(device))
    with torch.no_grad():
        scores = predict(forest_on(device), graph).cpu()
    np.testing.assert_allclose(scores, plain_scores(store), rtol=0, atol=1e-4)


@on_each_device
def test_more_accounts_than_one_block_of_the_cpu_holds(device):
    pairs = np.random.default_rng(0).integers(900, size=(2000, 2)).tolist()
    events = [event("profile", n, f"u{n}", followers=n, following=n % 40) for n in range(900)]
    events += [event(("follow", "like")[n % 2], n, f"u{a}", target=f"u{b}") for n, (a, b) in enumerate(pairs)]
    assert_exact(*scorer_after([events[:300], events[300:]], device, "float32"), 1e-4)


@on_each_device
def test_cached_layers_survive_a_snapshot(device, tmp_path):
    store, scorer = scorer_after([[random_event(seed) for seed in range(100)]], device, "float16")
    save(scorer, tmp_path / "scorer.npz")
    restored = Scorer(weights(), store, FeatureTable(store), device)
    load(restored, tmp_path / "scorer.npz")
    rows = store.accounts.present()
    np.testing.assert_array_equal(restored.votes(rows), scorer.votes(rows))
