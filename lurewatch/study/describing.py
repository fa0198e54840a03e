"""The paper's section 6: what the classes are like. Only groups are described, and no small ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lurewatch.study.cohort import CLASSES, Cohort
from lurewatch.study.predicting import LEAST
from models.features.names import TRAITS
from models.study.wording import NARROW_TOPICS
from models.study.wordlists import TOPICS

SPAM_SIGNALS = ("url_ratio", "ad_word_ratio", "media_ratio", "following_rate")
EMOTIONS = ("joy", "sadness", "anger", "fear", "disgust")
FATES = ("active", "suspended", "deactivated", "erased")
PERCENTILES = tuple(range(10, 91, 5))  # The ends would be one person's value.

_LEAST_PER_TOPIC = 5
_NEEDS_POSTS = {"skipped": "This needs the posts, which a table lacks. Study the run, with --state."}


def describe(cohort: Cohort) -> dict[str, Any]:
    words = cohort.wording
    traits = dict(zip(TRAITS, words.traits.T, strict=True)) if words else {}
    return {
        "topics": _topics(cohort, words.topics) if words else _NEEDS_POSTS,
        "spam_signals": _distributions(cohort, cohort.features, SPAM_SIGNALS),
        "emotions": _distributions(cohort, cohort.features, EMOTIONS),
        "traits": _distributions(cohort, traits, TRAITS) if words else _NEEDS_POSTS,
        "fates": _fates(cohort),
    }


def _groups(cohort: Cohort, values: np.ndarray) -> dict[str, np.ndarray]:
    """The known values of each class that has enough."""
    known = ~np.isnan(values if values.ndim == 1 else values[:, 0])
    groups = {name: values[known & (cohort.classes == c)] for c, name in enumerate(CLASSES)}
    return {name: own.astype(np.float64) for name, own in groups.items() if len(own) >= LEAST}


def _topics(cohort: Cohort, shares: np.ndarray) -> dict[str, Any]:
    groups = _groups(cohort, shares)
    if not groups:
        return {"skipped": f"No class has {LEAST} people who wrote on a topic in English before the contact."}
    within = np.array([[topic in narrow for narrow in TOPICS.values()] for topic in NARROW_TOPICS])

    def ranked(names: Sequence[str], own: np.ndarray) -> dict[str, float]:
        means, common = own.mean(axis=0), np.count_nonzero(own, axis=0) >= _LEAST_PER_TOPIC
        return {names[at]: float(means[at]) for at in np.argsort(-means, kind="stable") if common[at]}

    return {
        "people": {name: len(own) for name, own in groups.items()},
        "broad": {name: ranked(list(TOPICS), own @ within) for name, own in groups.items()},
        "narrow": {name: ranked(NARROW_TOPICS, own) for name, own in groups.items()},
    }


def _distributions(cohort: Cohort, columns: dict[str, np.ndarray], names: Sequence[str]) -> dict[str, Any]:
    found = {
        name: {
            group: {
                "people": len(own),
                "mean": float(own.mean()),
                "percentiles": dict(
                    zip(map(str, PERCENTILES), np.percentile(own, PERCENTILES).tolist(), strict=True)
                ),
            }
            for group, own in groups.items()
        }
        for name in names
        if name in columns and (groups := _groups(cohort, columns[name]))
    }
    if not found:
        return {"skipped": f"No class has {LEAST} people with a known {' or '.join(names)}."}
    return {"signals": found, "left_out": [name for name in names if name not in found]}


def _fates(cohort: Cohort) -> dict[str, Any]:
    if cohort.fates is None:
        return {"skipped": "No row of the table has a `status`."}
    shown = {
        name: {fate: counted[fate] for fate in FATES}
        for name, counted in cohort.fates.items()
        if counted.total() >= LEAST
    }
    return {"classes": shown} if shown else {"skipped": f"No class has {LEAST} people."}
