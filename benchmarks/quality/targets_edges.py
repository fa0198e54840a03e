"""The live model on real timed edge lists, as a stand-in: every first contact is treated as a bot's.

Neither list has bots, follows or profiles. A pair's first edge is read as a follow, a later one as a like.
"""

from dataclasses import dataclass

import numpy as np
import typer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import print_header, print_row
from benchmarks.needs import data
from graphstore.relation import FOREVER
from graphstore.store import GraphStore
from graphstore.table import NEVER
from models.features.rolling import DAY, WEEK
from models.features.table import FeatureTable
from models.targets.contacts import TargetClass, spaced
from models.targets.inputs import inputs_of
from models.targets.susceptibility import Susceptibility
from streams.enrich import to_batch
from streams.events import Event, Follow, Like

LISTS = {
    "CollegeMsg": ("edges-collegemsg/CollegeMsg.txt", None),
    "Bitcoin OTC": ("edges-bitcoin-otc/soc-sign-bitcoinotc.csv.gz", ","),
}


@dataclass(frozen=True)
class Approaches:
    """In time order, each with what was known just before it."""

    person: np.ndarray
    at: np.ndarray
    returned: np.ndarray  # Within the week.
    inputs: np.ndarray
    network: np.ndarray  # The paper's four network features.


def read_approaches(name: str) -> Approaches:
    path, separator = LISTS[name]
    edges = np.loadtxt(data(f"streams/{path}"), delimiter=separator)
    events: list[Event] = []
    first_at: dict[tuple[str, str], float] = {}
    born, counts, found = {}, {}, []
    for source, target, at in ((f"{row[0]:.0f}", f"{row[1]:.0f}", row[-1]) for row in edges.tolist()):
        for account in (source, target):
            born.setdefault(account, at)
            counts.setdefault(account, [0, 0, 0])
        if (source, target) in first_at:
            events.append(Like(at, source, target=target, post=str(len(events))))
        else:
            if (target, source) not in first_at and at + WEEK <= edges[-1, -1]:
                (followers, following, sent), days = counts[target], max((at - born[target]) / DAY, 1)
                network = followers / days, following / days, followers / max(following, 1), sent
                found.append((source, target, at, network))
            first_at[source, target] = at
            events.append(Follow(at, source, target))
            counts[target][0] += 1
            counts[source][1] += 1
        counts[source][2] += 1

    store = GraphStore()
    store.apply(to_batch(events))
    sources, targets, times, network = zip(*found, strict=True)
    bot, person, at = store.accounts.find(list(sources)), store.accounts.find(list(targets)), np.array(times)
    no_bots = np.zeros(len(store.accounts), bool), np.full(len(store.accounts), FOREVER)
    inputs = inputs_of(store, FeatureTable(store).before(person, at), person, at, no_bots, bot)
    return Approaches(person, at, store.first_followed(person, bot) <= at + WEEK, inputs, np.array(network))


def live_chances(approaches: Approaches) -> tuple[np.ndarray, Susceptibility]:
    """Day by day: each approach is predicted as it comes, and may teach only once its week is over."""
    model, at = Susceptibility(), approaches.at
    taught_at, chances = np.full(approaches.person.max() + 1, NEVER), np.empty(len(at))
    classes = np.where(approaches.returned, TargetClass.REACTIVE, TargetClass.INACTIVE)
    for day in np.arange(at[0], at[-1] + DAY, DAY):
        ripe = np.arange(*np.searchsorted(at, [day - DAY - WEEK, day - WEEK]))
        ripe = ripe[spaced(approaches.person[ripe], at[ripe], taught_at, WEEK)]
        model.learn(ripe, approaches.inputs[ripe], classes[ripe])
        today = slice(*np.searchsorted(at, [day, day + DAY]))
        chances[today] = model.follow_back(approaches.inputs[today])
    return chances, model


def main() -> None:
    print_header("list", "tested", "reciprocated", "live model", "mean chance", "forest")
    for name in LISTS:
        approaches = read_approaches(name)
        half, (chances, _) = len(approaches.at) // 2, live_chances(approaches)
        forest = RandomForestClassifier(100, min_samples_leaf=20, random_state=0)
        forest.fit(approaches.network[:half], approaches.returned[:half])
        y, trees = approaches.returned[half:], forest.predict_proba(approaches.network[half:])[:, 1]
        live = f"{roc_auc_score(y, chances[half:]):.3f}", f"{chances[half:].mean():.0%}"
        print_row(name, f"{len(y):,}", f"{y.mean():.0%}", *live, f"{roc_auc_score(y, trees):.3f}")


if __name__ == "__main__":
    typer.run(main)
