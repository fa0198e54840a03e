"""The compiled forest beside torch's, in shapes that fill no vector."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from numba import njit

from models.features.table import FeatureTable
from models.horfbot.graph import Graph
from models.horfbot.halves import for_kernels, narrow, widen
from models.horfbot.model import Model, ModelError
from models.horfbot.network import Forest
from models.horfbot.scorer import Scorer
from models.horfbot.scoring import votes
from models.horfbot.weights import Shape, Weights
from tests.references.forests import random_forest
from tests.references.reading import store_of
from tests.references.sequences import random_event


def scored(weights):
    store = store_of([random_event(seed) for seed in range(150)])
    scorer = Scorer(weights, store, FeatureTable(store), "cpu", "float32")
    return store, scorer, scorer.score_all()


@pytest.mark.parametrize(
    "shape",
    [Shape(members=1, width=5), Shape(members=2, width=32), Shape(members=2, feature_share=1.0)],
    ids=["one narrow member", "wide members", "nothing left for the aligning network"],
)
def test_every_members_vote_is_torchs(shape):
    ramps = random_forest(2).ramps
    forest = Forest(shape, ramps, ramps.token_sizes()).eval()
    with torch.no_grad():
        for parameter in forest.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    store, scorer, rows = scored(forest.weights())
    expected = votes(forest, Graph.of_store(store, np.full(len(store.accounts), np.nan), shape.neighbours))
    np.testing.assert_allclose(scorer.votes(rows), expected[:, rows], rtol=0, atol=1e-4)


def test_a_vote_does_not_depend_on_who_else_is_scored():
    _, scorer, rows = scored(random_forest(2).weights())
    alone = np.hstack([scorer.votes(rows[[i]]) for i in range(len(rows))])
    np.testing.assert_array_equal(scorer.votes(np.tile(rows, 500)), np.tile(alone, 500))


@pytest.mark.parametrize(
    "damage",
    [
        lambda arrays: arrays.pop("pool.bias"),
        lambda arrays: arrays.update(embedding=arrays["embedding"][:, :, 1:]),
        lambda arrays: arrays.update(embedding=arrays["embedding"].astype(np.float64)),
        lambda arrays: arrays.update({"ramps.feature": arrays["ramps.feature"] + 1000}),
    ],
    ids=["a missing array", "a short one", "another type", "a feature out of range"],
)
def test_weights_that_the_loops_would_misread_are_refused(damage):
    weights = random_forest(2).weights()
    damage(weights.arrays)
    with pytest.raises(ValueError, match=r"does not fit|not lurewatch's"):
        Weights(weights.shape, weights.arrays)


def test_a_model_whose_weights_are_not_numbers_is_refused(tmp_path):
    model = Model.load()
    model.weights["pool.bias"][0] = np.nan
    model.save(tmp_path)
    with pytest.raises(ModelError, match="not numbers"):
        Model.load(tmp_path)


def test_halves_are_numpys():
    @njit
    def round_trip(values, cells):
        for i, value in enumerate(values):
            cells[i] = narrow(value, cells)
        return [widen(cell) for cell in cells]

    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    exact = every[np.isfinite(every)].astype(np.float32)
    values = np.concatenate([exact, exact * np.float32(0.9993), np.float32([1e9, -1e9])])
    cells = np.empty(len(values), np.float16)
    np.testing.assert_array_equal(round_trip(values, for_kernels(cells)), cells)
    np.testing.assert_array_equal(cells[: len(exact)], exact)
    np.testing.assert_allclose(cells, values.clip(-65504, 65504), rtol=2**-11, atol=2**-24)


def test_a_replay_on_a_cpu_never_imports_torch(tmp_path):
    (tmp_path / "events").write_text('{"type":"follow","at":1767571200,"account":"a","target":"b"}\n')
    command = [sys.executable, "-X", "importtime", "-m", "lurewatch", "replay", tmp_path / "events"]
    done = subprocess.run([*command, "--device", "cpu"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert "torch" not in imported
