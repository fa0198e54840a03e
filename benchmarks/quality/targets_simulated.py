"""The live model on simulated streams, in the running detector, which has to find the bots itself."""

from dataclasses import dataclass

import numpy as np
import torch
import typer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from graphstore.batch import Batch, Kind
from lurewatch.allocator import keep_freed_memory
from models.calibration import calibration_error
from models.features.names import COLUMN, PAPER_GROUPS
from models.features.rolling import DAY, WEEK
from models.horfbot.model import Model
from streams.chunks import Chunk
from streams.detecting.detector import Detector
from streams.detecting.effects import Effects
from streams.enrich import enrich
from streams.simulator import Scenario, Simulation

_PAPER = [COLUMN[name] for names in PAPER_GROUPS.values() for name in names.split()]
_DAYS = 70


@dataclass(frozen=True)
class Approaches:
    """Every follow of a person by a true bot, with what the live model said at the next tick."""

    person: np.ndarray
    week: np.ndarray
    chance: np.ndarray
    inputs: np.ndarray
    paper: np.ndarray
    returned: np.ndarray
    truth: np.ndarray


def watch(scenario: Scenario) -> tuple[Approaches, Detector]:
    """With a tick a day."""
    simulation, detector = Simulation(scenario), Detector(Model.load(), "cpu")
    batch = Batch.join([enrich(Chunk("", "", lines.splitlines())).batch for lines in simulation.lines()])
    truth, store, at = list(simulation.truth()), detector.store, batch.events["at"]
    bots, found = {row["account"] for row in truth if row["label"] == "bot"}, []
    stops = np.searchsorted(at, np.arange(at[0], at[-1] - WEEK, DAY))
    for start, stop in zip(stops, [*stops[1:], len(at)], strict=True):
        detector.clock = at[stop - 1]
        detector.apply(batch.cut(start, stop), Effects())
        follows = batch.events[start:stop][batch.events["kind"][start:stop] == Kind.FOLLOW]
        names = [[batch.names[key] for key in follows[end].tolist()] for end in ("account", "target")]
        bot, person = map(store.accounts.find, names)
        lure = np.array([one in bots and other not in bots for one, other in zip(*names, strict=True)], bool)
        lure &= (store.first_followed(bot, person) == follows["at"]) & (stop < len(at))
        lure &= store.first_followed(person, bot) > follows["at"]
        bot, person, moments = bot[lure], person[lure], follows["at"][lure]
        chances = detector.protection.follow_back_chances(person, bot)  # Before today's lessons.
        inputs, usable = detector.protection.approach_inputs(person, bot, moments)
        paper = detector.features.before(person, moments)[:, _PAPER]
        found.append([part[usable] for part in (person, bot, moments, chances, inputs, paper)])
        detector.tick(Effects(), exact=False)

    person, bot, moments, chance, inputs, paper = map(np.concatenate, zip(*found, strict=True))
    shifted = moments >= at[0] + (scenario.shift_at or 2) * scenario.seconds
    gullibility = np.zeros((2, len(store.accounts)))
    for phase, name in enumerate(("gullibility", "gullibility_after_shift")):
        people = [row for row in truth if row.get(name) is not None and not row["erased"]]
        gullibility[phase, store.accounts.find([row["account"] for row in people])] = [
            row[name] for row in people
        ]
    returned, week = store.first_followed(person, bot) <= moments + WEEK, (moments - at[0]) // WEEK
    columns = person, week, chance, inputs, paper, returned, gullibility[shifted.astype(int), person]
    kept = ~store.accounts.table["erased"][person] & ~store.accounts.table["erased"][bot]
    return Approaches(*(column[kept] for column in columns)), detector


def with_hindsight(x: np.ndarray, seen: Approaches) -> np.ndarray:
    """A forest trained on the whole run, past and future, but on other people."""
    forest = RandomForestClassifier(100, min_samples_leaf=10, random_state=0)
    chances = cross_val_predict(
        forest,
        np.nan_to_num(x, nan=-99),
        seen.returned,
        groups=seen.person,
        cv=GroupKFold(4),
        method="predict_proba",
    )
    return chances[:, 1]


def main(first_seed: int = 401, seeds: int = 3, accounts: int = 5000, events: int = 300_000) -> None:
    torch.set_num_threads(1)
    keep_freed_memory()
    for seed in range(first_seed, first_seed + seeds):
        seen, _ = watch(Scenario(accounts, events, seed, days=_DAYS))
        late = seen.week >= 4
        rivals = {
            "live": seen.chance,
            "true chances": seen.truth,
            "forest with hindsight": with_hindsight(seen.inputs, seen),
            "the same on the paper's 36": with_hindsight(seen.paper, seen),
        }
        aucs = ", ".join(
            f"{name} {roc_auc_score(seen.returned[late], s[late]):.3f}" for name, s in rivals.items()
        )
        error = calibration_error(seen.chance[late], seen.returned[late])
        print(f"seed {seed}, {late.sum():,} approaches from week 5: {aucs}; calibration error {error:.3f}")

        seen, detector = watch(Scenario(accounts, events, seed, days=_DAYS, shift_at=0.4))
        weeks = [seen.week == week for week in np.unique(seen.week)]
        aucs = " ".join(f"{roc_auc_score(seen.returned[week], seen.chance[week]):.2f}" for week in weeks)
        drifts = detector.protection.susceptibility.score().drifts
        print(
            f"seed {seed}, with a shift after week 4, AUC by week: {aucs}; {drifts} drifts seen", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
