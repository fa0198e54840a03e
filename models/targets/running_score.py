"""How well the live model predicted examples before it learned from them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RunningScore:
    """On following back, over the newest examples. A measure is None until both outcomes have come."""

    examples: int = 0  # Ever learned from.
    measured_on: int = 0
    base_rate: float | None = None
    auc: float | None = None
    prior_auc: float | None = None
    log_loss: float | None = None
    base_rate_log_loss: float | None = None
    calibration_error: float | None = None
    learned: bool = False  # Is the model in use, in place of the prior?
    drifts: int = 0
    trapped_auc: float | None = None  # Active or reactive against inactive.
    class_accuracy: float | None = None  # Among the three classes.


def log_losses(chances: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -np.log(np.where(y, chances, 1 - chances).clip(1e-6))


def auc(scores: np.ndarray, y: np.ndarray) -> float | None:
    """Ties count half. scikit-learn would add a second to the start of every run.

    >>> auc(np.array([0.1, 0.4, 0.4, 0.9]), np.array([False, False, True, True]))
    0.875
    """
    if y.all() or not y.any():
        return None
    others = np.sort(scores[~y])
    below = sum(np.searchsorted(others, scores[y], side).mean() for side in ("left", "right"))
    return float(below / 2 / len(others))
