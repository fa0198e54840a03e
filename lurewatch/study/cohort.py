"""The people under study, without their names."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lurewatch.stored import current_standing
from models.features.names import FEATURES
from models.study.contact import deciding_contacts
from models.study.wording import Wording, wording
from models.targets.contacts import TargetClass
from streams.keeping.state import StateFolder

CLASSES = ("active", "reactive", "inactive")
READ_PER_CLASS = 3000


@dataclass(frozen=True)
class Cohort:
    source: str  # "run" or "table".
    simulated: bool
    counts: dict[str, int]  # Of everyone with a class. The arrays may hold only a sample.
    classes: np.ndarray  # Indices into CLASSES.
    features: dict[str, np.ndarray]  # Only those that are known for someone.
    moments: np.ndarray | None
    fates: dict[str, Counter[str]] | None
    wording: Wording | None = None


def known_columns(names: tuple[str, ...], values: np.ndarray) -> dict[str, np.ndarray]:
    return {name: column for name, column in zip(names, values.T, strict=True) if not np.isnan(column).all()}


def cohort_of_run(folder: StateFolder, per_class: int, seed: int) -> Cohort:
    standing = current_standing(folder)
    accounts = standing.store.accounts
    people, codes, moments = deciding_contacts(standing.contacts, standing.clock)
    classes = TargetClass.ACTIVE - codes
    by_key = np.argsort(accounts.index.keys[people])  # Rows depend on how the log was read, and keys do not.
    shuffled = np.random.default_rng(seed).permutation(by_key)
    members = {name: shuffled[classes[shuffled] == c] for c, name in enumerate(CLASSES)}
    fates = {}
    for name, rows in members.items():
        fates[name] = Counter(accounts.status(row) or "active" for row in people[rows].tolist())
        fates[name]["erased"] = int(standing.tally.erased_by_class[TargetClass[name.upper()]])
    read = np.concatenate([rows[: max(READ_PER_CLASS, 2 * per_class)] for rows in members.values()])
    people, moments = people[read], moments[read]
    return Cohort(
        source="run",
        simulated=standing.simulated,
        counts={name: len(rows) for name, rows in members.items()},
        classes=classes[read],
        features=known_columns(FEATURES, standing.features.before(people, moments)),
        moments=moments,
        fates=fates,
        wording=wording(standing.store.posts, people, moments),
    )
