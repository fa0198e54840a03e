"""Rescoring the touched accounts of a large simulated graph, beside plain PyG on their two hops.

In each round, every touched account's counts rise by one, and it follows another. Times are wall-clock
medians, with the device synchronised before and after. docs/performance.md explains each line.
"""

import argparse
import copy
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from benchmarks.needs import skip
from benchmarks.plain.horfbot import PlainHorfbot
from graphstore.batch import EVENT, FACTS, POST, TEXTS, Batch, Kind, mix
from graphstore.ragged import Ragged
from graphstore.store import GraphStore
from models.baselines.pyg import k_hop_subgraph
from models.features.rolling import owners
from models.features.table import FeatureTable
from models.horfbot.devices import choose_device
from models.horfbot.model import STARTER, Model
from models.horfbot.network import Forest
from models.horfbot.resident import ResidentLayers
from models.horfbot.scorer import Scorer
from models.horfbot.weights import LAYERS

WARM_UP_ROUNDS = 2
BATCH = 1_000_000
START = 1.7e9
COUNTS = [FACTS.index(name) for name in ("followers", "following", "posts", "likes")]
TICK, PLAIN = "tick, from features to scores", "plain PyG, from features to scores"


class World:
    """A store fed with columns, since reading millions of events as text would take most of the run."""

    def __init__(self, accounts, follows):
        self.store, self.random, self._sent = GraphStore(), np.random.default_rng(0), 0
        self._facts = np.full((accounts, len(FACTS)), np.nan)
        self._facts[:, COUNTS] = self.random.lognormal(5, 2, (accounts, len(COUNTS))).round()
        self._facts[:, FACTS.index("created_at")] = START - self.random.uniform(0, 3e8, accounts)
        for start in range(0, accounts, BATCH):
            self.describe(np.arange(start, min(start + BATCH, accounts)))
        for start in range(0, follows, BATCH):
            self.follow(*self.random.integers(accounts, size=(2, min(BATCH, follows - start))))

    def touch(self, count):
        numbers = self.random.choice(len(self.store.accounts), count, replace=False)
        self._facts[np.ix_(numbers, COUNTS)] += 1
        self.describe(numbers)
        self.follow(numbers, np.roll(numbers, 1))
        return np.sort(self.store.accounts.index.find(_keys(numbers)))

    def describe(self, numbers):
        events, facts = self._events(Kind.PROFILE, numbers), self._facts[numbers]
        events["detail"] = np.arange(len(numbers))
        self._apply(events, dict(zip(events["account"].tolist(), map(str, numbers), strict=True)), facts)

    def follow(self, sources, targets):
        events = self._events(Kind.FOLLOW, sources)
        events["target"], events["detail"] = _keys(targets), -1
        self._apply(events, {}, np.empty((0, len(FACTS))))

    def _events(self, kind, numbers):
        events, order = np.zeros(len(numbers), EVENT), self._sent + np.arange(len(numbers))
        events["kind"], events["account"] = kind, _keys(numbers)
        events["at"], events["fingerprint"] = START + order / 10, _keys(order)
        self._sent += len(numbers)
        return events

    def _apply(self, events, names, facts):
        none = [Ragged.from_lengths(np.empty(0, kind), []) for kind in ("u1", "u4", "u8", "u8")]
        texts = [(None,) * len(TEXTS)] * len(facts)
        self.store.apply(Batch(events, names, np.empty(0, POST), *none, facts, texts))


def _keys(numbers):
    return mix(numbers.astype(np.uint64), np.uint64(1))


class Stopwatch:
    def __init__(self, device):
        self._device, self.laps = device, defaultdict(list)

    @contextmanager
    def timing(self, name):
        self._wait()
        began = time.perf_counter()
        yield
        self._wait()
        self.laps[name].append(1000 * (time.perf_counter() - began))

    def _wait(self):
        if self._device.type == "cuda":
            torch.cuda.synchronize()


class Plain:
    """Features and edges are on the device before its clock starts, like our caches."""

    def __init__(self, forest, store, features, device):
        self._store, self._device, self._limit = store, device, forest.shape.neighbours
        with device:
            self._model = PlainHorfbot(copy.deepcopy(forest).to(device))
        self._x = torch.tensor(features.values, device=device)

    def edges(self):
        bags = self._store.neighbours(np.arange(len(self._x)), self._limit)
        channel, reader = np.divmod(owners(bags.offsets), len(self._x))
        return torch.from_numpy(np.stack([bags.values, reader, channel])).to(self._device)

    def tick(self, rows, x, edges):
        index = torch.from_numpy(rows).to(self._device)
        self._x[index] = torch.from_numpy(x).to(self._device)
        subset, edge_index, positions, kept = k_hop_subgraph(
            index, LAYERS, edges[:2], relabel_nodes=True, num_nodes=len(self._x)
        )
        return self._model(self._x[subset], edge_index, edges[2, kept])[positions].cpu().numpy()


def rescore(layers, rows, x, readers):
    layers.encode(rows, x)
    layers.spread(readers)
    return layers.votes(readers).mean(0)


def measure(weights, device, options):
    world, watch = World(options.accounts, options.follows), Stopwatch(device)
    store, features = world.store, FeatureTable(world.store)
    on_cpu = Scorer(weights, store, features, "cpu")
    ours, backend = Scorer(weights, store, features, "cpu"), None if options.uncompiled else "inductor"
    ours.layers = ResidentLayers(weights, store, "float16", str(device), backend)
    everyone = on_cpu.score_all()
    ours.score_all()
    from_cpu, from_plain = abs(ours.votes(everyone).mean(0) - on_cpu.votes(everyone).mean(0)).max(), 0.0
    plain = Plain(Forest.of(weights), store, features, device)

    for _ in range(WARM_UP_ROUNDS + options.rounds):
        rows = world.touch(options.touched)
        with watch.timing("host: features"):
            x = features.current(rows)
        with watch.timing("host: copying changed neighbour lists"):
            readers = ours.layers.neighbourhoods(rows)
        with watch.timing(TICK):
            scores = rescore(ours.layers, rows, x, readers)
        edges = plain.edges()
        with watch.timing(PLAIN):
            exact = plain.tick(rows, x, edges)
        expected = rescore(on_cpu.layers, rows, x, on_cpu.layers.neighbourhoods(rows))
        from_cpu = max(from_cpu, abs(scores - expected).max())
        from_plain = max(from_plain, abs(scores - exact).max())

    ours.score_all()  # Its own record of what is due has missed the rounds above.
    for number in range(WARM_UP_ROUNDS + options.rounds):
        world.touch(options.touched)
        with watch.timing("whole Scorer.tick, host work included"):
            due = ours.tick(number)

    medians = {name: np.median(laps[WARM_UP_ROUNDS:]) for name, laps in watch.laps.items()}
    for name, median in medians.items():
        print(f"{name:<42}{median:>10.1f} ms")
    print(f"Plain PyG takes {medians[PLAIN] / medians[TICK]:.1f} times as long as the tick.")
    print(f"The last whole Scorer.tick rescored {len(due):,} accounts, the swept among them.")
    print(f"Compiled: {'yes' if ours.layers.compiled else 'no'}")
    print(f"Greatest score difference from the CPU's path: {from_cpu:.5f}")
    print(f"Greatest from plain PyG, which reruns the neighbours too: {from_plain:.5f}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--accounts", type=int, default=1_000_000)
    parser.add_argument("--follows", type=int, default=20_000_000)
    parser.add_argument("--touched", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--model", type=Path, default=STARTER)
    parser.add_argument("--uncompiled", action="store_true", help="skip torch.compile")
    options = parser.parse_args(arguments)
    if options.device == "cuda" and not torch.cuda.is_available():
        skip("no GPU")
    device = choose_device(options.device)
    name = torch.cuda.get_device_name() if device.type == "cuda" else "a CPU, through the GPU's code"
    print(
        f"{options.accounts:,} simulated accounts, {options.follows:,} random follows and"
        f" {options.touched:,} touched, on {name}",
        flush=True,
    )
    measure(Model.load(options.model).weights, device, options)


if __name__ == "__main__":
    main()
