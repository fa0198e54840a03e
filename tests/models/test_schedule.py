import numpy as np
import pytest

from graphstore.store import GraphStore
from models.features.table import FeatureTable
from models.horfbot.model import Model
from models.horfbot.schedule import REFRESH, RESCORE, ROUTINE, SWEEP_TICKS, Schedule
from models.horfbot.scorer import Scorer
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.simulator import Scenario, Simulation
from tests.references.reading import store_of
from tests.references.sequences import batch_of, event

POST = event("post", 500, "a", id="new", text="hello")
LIKED = event("like", 500, "b", target="a")


def settled():
    posts = [event("post", n, "a", id=f"p{n}", text="hi") for n in range(20)]
    store = store_of([*posts, event("follow", 1, "a", target="b")])
    schedule, rows = Schedule(store, 64), np.arange(2)
    schedule.table.grow_to(2)
    schedule.note_encoded(rows)
    schedule.note_scored(rows)
    schedule.table["routine_events"][:] = schedule.table["events"]
    schedule.events = int(store.accounts.table["events"].sum())
    return store, schedule


def due_of_a(store, schedule, score, tick=None):
    (row,) = store.accounts.find(["a"])
    off_turn = int(store.accounts.index.keys[row]) % SWEEP_TICKS + 1
    scores = np.full(2, score, np.float32)
    return schedule.due(off_turn if tick is None else tick, scores, np.zeros(2, np.bool_))[row]


@pytest.mark.parametrize(
    ("score", "events", "due"),
    [
        pytest.param(0.5, [], 0, id="nothing has happened"),
        pytest.param(0.5, [POST], REFRESH, id="one post, in doubt"),
        pytest.param(0.001, [POST], 0, id="one post, sure"),
        pytest.param(np.nan, [POST], ROUTINE, id="one post, with no score yet"),
        pytest.param(0.5, [LIKED], RESCORE, id="a like from another, which changes no feature"),
        pytest.param(0.001, [POST | {"id": f"n{n}"} for n in range(3)], REFRESH, id="three posts, sure"),
        pytest.param(0.001, [POST | {"id": f"n{n}"} for n in range(11)], ROUTINE, id="half as many again"),
    ],
)
def test_an_account_is_due_after(score, events, due):
    store, schedule = settled()
    store.apply(batch_of(events))
    assert due_of_a(store, schedule, score) == due


def test_an_idle_account_takes_one_turn_in_a_sweep():
    store, schedule = settled()
    assert sum(due_of_a(store, schedule, 0.001, tick) > 0 for tick in range(SWEEP_TICKS)) == 1


@pytest.mark.parametrize(("after", "due"), [(0.12, 0), (0.9, RESCORE)], ids=["a small move", "a large one"])
def test_a_neighbour_hears_of(after, due):
    store, schedule = settled()
    schedule.pass_on(store.accounts.find(["b"]), np.float32([0.1]), np.float32([after]))
    assert due_of_a(store, schedule, 0.5) == due


def test_cached_scores_stay_near_exact_ones_on_a_simulated_stream():
    lines, store = b"".join(Simulation(Scenario(1000, 30_000, seed=5)).lines()).splitlines(), GraphStore()
    scorer = Scorer(Model.load().weights, store, FeatureTable(store), "cpu")
    for tick, start in enumerate(range(0, len(lines), 150)):
        store.apply(enrich(Chunk("", "", lines[start : start + 150])).batch)
        scorer.tick(tick)
    cached = scorer.scores.copy()
    scorer.score_all()
    np.testing.assert_array_equal(np.isnan(cached), np.isnan(scorer.scores))
    assert np.nanpercentile(abs(cached - scorer.scores), 99) < 0.05
