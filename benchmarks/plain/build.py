"""The build that lurewatch is measured against: a Faust agent per event, networkx, and PyG on two hops.

It only scores. Targets, alerts and checkpoints are left out, so the comparison leans its way.
"""

import asyncio
import json
import time
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import faust
import numpy as np
import torch

from benchmarks.plain.features import HOUR, UNDATED, features, measure
from benchmarks.plain.graph import PlainGraph
from benchmarks.plain.horfbot import PlainHorfbot
from models.baselines.pyg import k_hop_subgraph
from models.features.names import FEATURES
from models.horfbot.network import Forest
from models.horfbot.weights import LAYERS
from streams.agents import BrokerlessApp

TICK_EVENTS = 20_000


class PlainDetector:
    def __init__(self, forest: Forest) -> None:
        self.scores: dict[str, float] = {}
        self._model, self._limit = PlainHorfbot(forest), forest.shape.neighbours
        self._graph = PlainGraph()
        self._rows: dict[str, int] = {}
        self._x: list[np.ndarray] = []
        self._edges: list[np.ndarray] = []  # For each account, rows of (neighbour, itself, channel).
        self._hour, self._waiting = UNDATED, 0

    def take(self, line: bytes) -> None:
        event = {name: value for name, value in json.loads(line).items() if value is not None}
        event["at"] = _seconds(event["at"]) if "at" in event else UNDATED
        if "created_at" in event:
            event["created_at"] = _seconds(event["created_at"])
        if event["at"] != UNDATED and event["at"] // HOUR > self._hour:
            self.tick()
            self._hour = event["at"] // HOUR
        self._graph.apply(event)
        self._waiting += 1
        if self._waiting == TICK_EVENTS:
            self.tick()

    def tick(self) -> None:
        """Rescore the accounts that were touched since the last tick."""
        graph, self._waiting = self._graph, 0
        touched = sorted(graph.changed | graph.relinked)
        if not touched:
            return
        rows = [self._row(name) for name in touched]
        for name in graph.changed:
            found = features(graph.history(name), graph.accounts[name].last_seen)
            self._x[self._rows[name]] = np.array([found.get(feature) for feature in FEATURES], np.float32)
        for name in graph.relinked:
            row, channels = self._rows[name], enumerate(graph.neighbours(name, self._limit))
            edges = [(self._rows[other], row, channel) for channel, others in channels for other in others]
            self._edges[row] = np.array(edges, np.int64).reshape(-1, 3)
        graph.changed.clear()
        graph.relinked.clear()

        x, table = torch.from_numpy(np.stack(self._x)), torch.from_numpy(np.concatenate(self._edges)).T
        subset, edge_index, positions, kept = k_hop_subgraph(
            rows, LAYERS, table[:2], relabel_nodes=True, num_nodes=len(x)
        )
        scores = self._model(x[subset], edge_index, table[2, kept])
        self.scores.update(zip(touched, scores[positions].tolist(), strict=True))

    def _row(self, name: str) -> int:
        if name not in self._rows:
            self._rows[name] = len(self._rows)
            self._x.append(np.full(len(FEATURES), np.nan, np.float32))
            self._edges.append(np.empty((0, 3), np.int64))
        return self._rows[name]


def _seconds(moment: str | float) -> float:
    return datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else moment


async def feed(path: Path, events: int, detector: PlainDetector) -> float:
    """CPU seconds from the first line read to the last score. Faust's start and stop are not counted."""
    loop = asyncio.get_running_loop()
    app = BrokerlessApp("plain", web_enabled=False, store="memory://", loop=loop)
    lines = app.channel(maxsize=0)  # Unbounded, so that a failed agent cannot block the reader.
    done: asyncio.Future[None] = loop.create_future()

    @app.agent(lines)
    async def detect(stream: faust.StreamT[Any]) -> None:
        try:
            async for line in stream:
                if line:
                    detector.take(line)
                else:
                    detector.tick()
                    done.set_result(None)
        except Exception as error:  # Faust would log it, restart the agent and lose the event.
            done.set_exception(error)

    await app.start()
    app.flow_control.resume()
    try:
        started = time.process_time()
        with path.open("rb") as file:
            for line in islice(file, events):
                await lines.put(line)
        await lines.put(b"")
        await done
        return time.process_time() - started
    finally:
        await app.stop()


def run(path: Path, events: int, forest: Forest) -> float:
    """Seconds to take in and score the first `events` lines of a native recording."""
    measure({"text": "Load the lexicons before the clock starts."})
    return asyncio.run(feed(path, events, PlainDetector(forest)))
