"""The GPU's path against the CPU's: on CPU tensors everywhere, and on CUDA where there is a device."""

import copy
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch._dynamo.testing import CompileCounterWithBackend
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from graphstore.forgetting import Horizon, Horizons, Renumbering
from graphstore.snapshot import load, save
from graphstore.store import GraphStore
from models.features.table import FeatureTable
from models.horfbot import resident
from models.horfbot.adjacency import Adjacency
from models.horfbot.resident import ResidentLayers
from models.horfbot.rows import DeviceMemoryError, Rows
from models.horfbot.scorer import Scorer
from tests.references.forests import random_forest
from tests.references.reading import store_of
from tests.references.sequences import arrivals, batch_of, event, sequences

CAP = 2
CPU = torch.device("cpu")
NOTHING_EXPIRES = Horizons(*[Horizon(-np.inf, 0, 10**9)] * 2)

no_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_cuda)])


@cache
def weights():
    return random_forest(CAP).weights()


def crowd(accounts, since=0):
    pairs = np.random.default_rng(since).integers(accounts, size=(3 * accounts, 2)).tolist()
    events = [event("profile", since + n, f"u{n}", followers=n, following=n % 40) for n in range(accounts)]
    for n, (a, b) in enumerate(pairs):
        events.append(event(("follow", "like")[n % 2], since + n, f"u{a}", target=f"u{b}"))
    return events


class Pipeline:
    """With no `device`, the CPU's own path. On CUDA, the GPU's path just as a user gets it."""

    def __init__(self, device=None, backend=None, dtype="float16"):
        self.store = GraphStore()
        self.features = FeatureTable(self.store)
        self.scorer = Scorer(weights(), self.store, self.features, device or "cpu", dtype)
        if device == "cpu":
            self.scorer.layers = ResidentLayers(weights(), self.store, dtype, "cpu", backend)

    def apply(self, events):
        erased = self.store.apply(batch_of(events)).erased
        self.features.erase(erased)
        self.scorer.erase(erased)
        return self

    def evict_every_third(self):
        accounts = Renumbering(np.arange(len(self.store.accounts)) % 3 > 0)
        self.store.keep(accounts, NOTHING_EXPIRES)
        self.features.table.keep(accounts.kept)
        self.scorer.keep(accounts.kept)

    def go_back(self, folder):
        """Returns to a checkpoint, and then makes other links in place of those that it has lost."""
        parts = {"store": self.store, "features": self.features, "scorer": self.scorer}
        for name, part in parts.items():
            save(part, folder / name)
        self.apply([event("follow", 900, f"u{n}", target=f"u{n + 1}") for n in range(0, 40, 2)]).exact()
        for name, part in parts.items():
            load(part, folder / name)
        self.apply([event("follow", 900, f"u{n}", target=f"u{n + 3}") for n in range(0, 40, 2)])

    def exact(self):
        return self.scorer.votes(self.scorer.score_all())


CHANGES = {
    "more accounts than there was room for": lambda each, _: each.apply(crowd(200, since=1000)),
    "an erasure": lambda each, _: each.apply([event("erase", 900, f"u{n}") for n in range(9)]),
    "an eviction": lambda each, _: each.evict_every_third(),
    "a restore": Pipeline.go_back,
}


@on_each_device
@pytest.mark.parametrize("change", CHANGES)
def test_scores_agree_with_the_cpus_after(device, change, tmp_path):
    def history(pipeline):
        first = pipeline.apply(crowd(60)).exact()
        CHANGES[change](pipeline, tmp_path)
        return first, pipeline.scorer.votes(pipeline.store.accounts.present()), pipeline.exact()

    pipeline = Pipeline(device)
    for found, expected in zip(history(pipeline), history(Pipeline()), strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=0.01)
    assert device == "cpu" or pipeline.scorer.layers.compiled


@on_each_device
@settings(max_examples=25)
@given(batches=sequences(rivals=True).filter(len).flatmap(arrivals))
def test_the_devices_neighbours_are_the_stores(device, batches):
    store = GraphStore()
    adjacency = Adjacency(store, CAP, torch.device(device))
    for number, batch in enumerate(batches):
        erased = store.apply(batch_of(batch)).erased
        adjacency.grow()
        adjacency.erase(erased)
        rows = np.arange(len(store.accounts))[:: 1 + number % 2].copy()  # Some miss a round.
        if len(rows):
            adjacency.copy(adjacency.stale(rows))
            found = adjacency.read(torch.from_numpy(rows).to(device))
            expected = store.neighbours(rows, CAP)
            assert found.accounts.tolist() == expected.values.tolist()
            assert found.offsets.tolist() == expected.offsets.tolist()


@pytest.mark.parametrize(
    ("events", "copied"),
    [
        pytest.param([], [], id="nothing new"),
        pytest.param([event("post", 900, "u1", id="p", text="hello")], [], id="a post"),
        pytest.param([event("status", 900, "u1", status="suspended")], [], id="a suspension"),
        pytest.param([event("follow", 900, "u1", target="u2")], ["u1", "u2"], id="a follow"),
    ],
)
def test_only_changed_lists_are_copied(events, copied, monkeypatch):
    pipeline, read = Pipeline("cpu").apply(crowd(60)), []
    pipeline.exact()
    store, neighbours = pipeline.store, pipeline.store.neighbours
    monkeypatch.setattr(store, "neighbours", lambda rows, limit: read.extend(rows) or neighbours(rows, limit))
    pipeline.apply(events).exact()
    assert sorted(map(store.accounts.name, read)) == copied


def test_each_step_is_compiled_once_and_whole():
    torch.compiler.reset()
    counter = CompileCounterWithBackend("eager")
    compiled, plain = Pipeline("cpu", counter, "float32"), Pipeline(dtype="float32")
    for accounts in (1, 2, 3, 4, 16, 48, 49, 300):  # Some equal another size in the network.
        events = crowd(accounts, since=1000 * accounts)
        np.testing.assert_allclose(compiled.apply(events).exact(), plain.apply(events).exact(), atol=1e-4)
    compiled.evict_every_third()
    compiled.exact()
    second_model = Pipeline("cpu", counter, "float32")
    assert counter.frame_count == 3
    assert compiled.scorer.layers.compiled
    assert second_model.scorer.layers.compiled


def test_a_machine_that_cannot_compile_says_so_once_and_scores(caplog):
    def no_compiler(graph, inputs):
        raise RuntimeError("Failed to find C compiler.\nA long trace follows.")

    torch.compiler.reset()
    found = Pipeline("cpu", no_compiler).apply(crowd(60)).exact()
    np.testing.assert_allclose(found, Pipeline().apply(crowd(60)).exact(), atol=0.01)
    (line,) = [record.getMessage() for record in caplog.records if record.name.startswith("models")]
    assert "uncompiled" in line
    assert "Failed to find C compiler." in line
    assert "\n" not in line


class SmallDevice(TorchDispatchMode):
    """Runs out of memory at any new tensor of more than `most` bytes."""

    def __init__(self, most):
        super().__init__()
        self.most = most

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        is_new = all(each.alias_info is None for each in operation._schema.returns)
        if is_new and any(torch.is_tensor(each) and each.nbytes > self.most for each in tree_leaves(result)):
            raise torch.OutOfMemoryError
        return result


def test_running_out_of_memory_shrinks_the_batch_and_keeps_the_scores(caplog):
    pipeline = Pipeline("cpu", dtype="float32").apply(crowd(60))
    with SmallDevice(60_000):
        found = pipeline.exact()
    np.testing.assert_allclose(found, Pipeline(dtype="float32").apply(crowd(60)).exact(), atol=1e-4)
    assert "Batches now hold 30 accounts" in caplog.text


@pytest.mark.parametrize(
    "most", [5000, 1600], ids=["while averaging neighbours", "while copying their lists"]
)
def test_memory_can_run_out_at_a_later_step(most, caplog):
    def votes(pipeline, most):
        pipeline.apply(crowd(30)).exact()
        pipeline.apply(crowd(30, since=1000))
        with SmallDevice(most):
            return pipeline.scorer.votes(np.arange(30))

    np.testing.assert_allclose(votes(Pipeline("cpu"), most), votes(Pipeline(), 10**9), atol=1e-3)
    assert "ran out of memory" in caplog.text


def test_the_batch_grows_again_once_memory_is_back(monkeypatch):
    monkeypatch.setattr(resident, "CALM_BATCHES", 5)
    pipeline = Pipeline("cpu").apply(crowd(60))
    with SmallDevice(60_000):
        pipeline.exact()
    for _ in range(10):
        pipeline.exact()
    assert pipeline.scorer.layers._batch >= 60


@pytest.mark.parametrize(
    ("most", "action", "purpose"),
    [
        pytest.param(500, lambda each, _: each.scorer.votes(np.arange(9)), "even one account", id="to score"),
        pytest.param(5000, lambda each, _: each.apply(crowd(200)), "for 200 accounts", id="to grow"),
        pytest.param(5000, lambda each, path: load(each.scorer, path), "checkpoint's 60", id="to restore"),
    ],
)
def test_a_device_too_small_gives_a_clear_error_and_loses_nothing(most, action, purpose, tmp_path):
    pipeline = Pipeline("cpu").apply(crowd(60))
    pipeline.exact()
    save(pipeline.scorer, tmp_path / "scorer.npz")
    before = copy.deepcopy(dict(pipeline.scorer.layers.dump()))
    with pytest.raises(DeviceMemoryError, match=f"{purpose}.*--device cpu"), SmallDevice(most):
        action(pipeline, tmp_path / "scorer.npz")
    np.testing.assert_equal(dict(pipeline.scorer.layers.dump()), before)


def test_rows_take_less_spare_room_when_memory_is_short():
    rows = Rows(torch.ones(1))
    with SmallDevice(4 * 1100):
        rows.grow_to(1000)
    assert rows.values.sum() == 1000


def test_rows_keep_their_values_when_many_are_renumbered():
    rows, kept = Rows(torch.zeros(1)), torch.arange(1, 20_000, 2)
    rows.grow_to(20_000)
    rows.values[:, 0] = torch.arange(20_000)
    rows.keep(kept)
    assert rows.values[:, 0].tolist() == kept.tolist()


class OneDevice(TorchDispatchMode):
    """Refuses tensors of two devices, as CUDA does. The meta device holds no data, so this makes some up."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, aten = kwargs or {}, torch.ops.aten
        devices = {
            each.device for each in tree_leaves((args, kwargs)) if torch.is_tensor(each) and each.dim()
        }
        assert len(devices) <= 1 or operation is aten.copy_.default, operation
        if operation is aten._to_copy.default and kwargs.get("device") == CPU:
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        if operation is aten.index.Tensor and args[1][-1].dtype == torch.bool:
            return args[0]
        return operation(*args, **kwargs)


def test_no_tensor_is_left_on_the_host():
    store = store_of(crowd(20))
    with torch.compiler.set_stance("force_eager"), OneDevice():
        scorer = Scorer(weights(), store, FeatureTable(store), "meta")
        assert isinstance(scorer.layers, ResidentLayers)
        scorer.score_all()
        scorer.erase(np.arange(3))
        scorer.keep(np.arange(20))
        scorer.restore(dict(scorer.dump()))
        assert scorer.confirm(np.arange(5)).shape == (weights().shape.members, 5)


WITHOUT_STREAMING = """
import importlib, pkgutil, sys

blocked = "faust aiokafka confluent_kafka fastapi river websockets prometheus_client streams monitoring"
sys.modules.update(dict.fromkeys(blocked.split()))
for package in ("graphstore", "models"):
    for module in pkgutil.walk_packages([package], f"{package}."):
        if not module.name.startswith("models.targets"):
            importlib.import_module(module.name)

from benchmarks.speed import tick

tick.main("--device cpu --accounts 200 --follows 2000 --touched 20 --rounds 1 --uncompiled".split())
"""


def test_models_and_graphstore_score_without_the_streaming_packages():
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", WITHOUT_STREAMING], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.partition("from the CPU's path:")[2].split()[0]) < 0.01
