"""How good a set of predictions is. Bots are the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from models.calibration import calibration_error, tenths

_CUTS = 256


@dataclass(frozen=True)
class Predictions:
    is_bot: np.ndarray
    scores: np.ndarray
    flagged: np.ndarray  # At the cut that validation chose, which differs between pooled folds.

    @classmethod
    def pooled(cls, parts: Sequence["Predictions"]) -> "Predictions":
        columns = zip(*((part.is_bot, part.scores, part.flagged) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def choose_cut(is_bot: np.ndarray, scores: np.ndarray) -> float:
    """The cut with the best F1 once each score is blurred, so that one lucky account does not set it.

    The blur follows the scores' spread, and narrows with their number as a density estimate's would.
    """
    scores = scores.astype(np.float64)
    if not np.ptp(scores):
        return float(scores[0])
    blur = 0.25 * scores.std() * len(scores) ** -0.2
    cuts = np.linspace(scores.min() - 3 * blur, scores.max(), _CUTS)
    chances = (expit((scores - cut) / blur) for cut in cuts)
    return float(cuts[np.argmax([flag[is_bot].sum() / (flag.sum() + is_bot.sum()) for flag in chances])])


def precision_at(prevalence: float, caught: float, false_alarms: float) -> float:
    """The share of flagged accounts that are bots, where this share of all accounts are.

    >>> round(precision_at(0.05, caught=0.9, false_alarms=0.1), 3)
    0.321
    """
    flagged = prevalence * caught + (1 - prevalence) * false_alarms
    return prevalence * caught / flagged if flagged else 0.0


def reliability(predictions: Predictions) -> list[dict[str, float]]:
    """For each tenth of the score range that holds accounts: their mean score, and their share of bots."""
    bins = tenths(predictions.scores)
    return [
        {
            "accounts": int(inside.sum()),
            "score": float(predictions.scores[inside].mean()),
            "bots": float(predictions.is_bot[inside].mean()),
        }
        for inside in (bins == number for number in np.unique(bins))
    ]


def measure(predictions: Predictions) -> dict[str, float]:
    """Every measure that these accounts' classes allow."""
    is_bot, scores, flagged = predictions.is_bot, predictions.scores, predictions.flagged
    found = {"accuracy": np.mean(flagged == is_bot)}
    if is_bot.any():
        found["bots_caught"] = flagged[is_bot].mean()
    if not is_bot.all():
        found["humans_flagged"] = flagged[~is_bot].mean()
    if is_bot.any() and not is_bot.all():
        rates = found["bots_caught"], found["humans_flagged"]
        found |= {
            "f1": _f1(is_bot, flagged),
            "auc": roc_auc_score(is_bot, scores),
            "accuracy_at_half": np.mean((scores >= 0.5) == is_bot),
            "f1_at_half": _f1(is_bot, scores >= 0.5),
            "precision_at_1_percent": precision_at(0.01, *rates),
            "precision_at_5_percent": precision_at(0.05, *rates),
            "ece": calibration_error(scores, is_bot),
            "brier": np.mean((scores - is_bot) ** 2),
        }
    return {name: float(value) for name, value in found.items()}


def summarise(runs: Sequence[dict[str, float]]) -> dict[str, Any]:
    """Each measure's mean under its own name. One run has no spread."""
    values = {name: [run[name] for run in runs] for name in runs[0]}
    spread = {name: float(np.std(each, ddof=1)) if len(runs) > 1 else None for name, each in values.items()}
    return {
        **{name: float(np.mean(each)) for name, each in values.items()},
        "spread": spread,
        "standard_error": {name: each and each / len(runs) ** 0.5 for name, each in spread.items()},
        "runs": values,
    }


def _f1(is_bot: np.ndarray, flagged: np.ndarray) -> float:
    return 2 * (is_bot & flagged).sum() / (is_bot.sum() + flagged.sum())
