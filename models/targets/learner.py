"""One yes-or-no question, learned online: river's logistic regression, kept as plain arrays."""

from collections.abc import Hashable

import numpy as np
from scipy.special import expit

from graphstore.snapshot import Stored
from graphstore.table import Table
from models.targets.running_score import log_losses

LEAST_EXAMPLES = 200
RECENT = 2000
"""The running score, the calibration and the search for drift look at this many of the newest examples."""

_FIRST_RATE, _LAST_RATE, _RATE_HALVES_AFTER = 0.03, 0.003, 300
_AVERAGED_OVER = 0.3  # The share of its examples, up to RECENT, over which the weights are averaged.
_STRIDE = 25  # Examples between changes of the weights that predict.
_DRIFT_CONFIDENCE, _LEAST_RISE = 0.002, 0.05


class Learner(Stored):
    """It predicts with a running average of river's weights, which is steadier than the latest."""

    def __init__(self, width: int) -> None:
        self.moments = np.zeros((3, width))  # Count, sum and sum of squares of each input's known values.
        self.latest, self.weights = np.zeros((2, width + 1))  # The last of each is the intercept.
        self.calibration = np.array([1.0, 0.0])  # A factor and a constant for the log-odds.
        self.count = self.positive = self.since_drift = self.drifts = 0
        self.learned = False  # Has it beaten the base rate on unseen examples, by more than luck would?
        # As predicted before each example was learned.
        self.recent = Table(
            log_odds=np.float32(0), chance=np.float32(0), base=np.float32(0), y=np.bool_(False)
        )

    @property
    def base_rate(self) -> float:
        return (self.positive + 1) / (self.count + 2)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return expit(self.calibration[0] * self._log_odds(inputs) + self.calibration[1])

    def learn(self, inputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Returns what it predicted for each example before learning it."""
        parts = [slice(start, start + _STRIDE) for start in range(0, len(y), _STRIDE)]
        chances = [self._test_then_train(inputs[part], y[part]) for part in parts]
        if self.count >= LEAST_EXAMPLES:
            recent = self.recent
            gains = log_losses(recent["base"], recent["y"]) - log_losses(recent["chance"], recent["y"])
            self.learned = bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
        return np.concatenate([np.empty(0), *chances])

    def _test_then_train(self, inputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        chances, checks = self.predict(inputs), self.count // (4 * _STRIDE)
        base = np.full(len(y), self.base_rate)
        self.recent.append(log_odds=self._log_odds(inputs), chance=chances, base=base, y=y)
        self.recent.keep(np.arange(max(len(self.recent) - RECENT, 0), len(self.recent)))
        self._train(inputs, y)
        if self.count // (4 * _STRIDE) > checks:
            self._look_for_drift()
            self._calibrate()
        return chances

    def _train(self, inputs: np.ndarray, y: np.ndarray) -> None:
        from river import linear_model, optim  # A second to import, which a short replay never needs.

        self.moments += [(~np.isnan(inputs)).sum(0), np.nansum(inputs, 0), np.nansum(inputs**2, 0)]
        rate = max(_FIRST_RATE / (1 + self.since_drift / _RATE_HALVES_AFTER), _LAST_RATE)
        *weights, intercept = self.latest.tolist()
        model = linear_model.LogisticRegression(
            optim.SGD(rate), intercept_init=intercept, intercept_lr=3 * rate
        )
        model._weights.update(dict(enumerate(weights)))  # river has no public way to set them.
        for row, label in zip(self._scaled(inputs).tolist(), y.tolist(), strict=True):
            example: dict[Hashable, float] = dict(enumerate(row))
            model.learn_one(example, label)
        self.latest = np.array([*map(model.weights.get, range(len(weights))), model.intercept])
        self.count, self.positive = self.count + len(y), self.positive + int(y.sum())
        self.since_drift += len(y)
        pull = len(y) / max(_AVERAGED_OVER * min(self.since_drift, RECENT), len(y))
        self.weights = self.weights + pull * (self.latest - self.weights)

    def _look_for_drift(self) -> None:
        """If the errors have grown, learn as fast as at the start, and forget the old calibration."""
        from river.drift import ADWIN

        since = slice(-min(self.since_drift, RECENT), None)
        errors = log_losses(self.recent["chance"][since], self.recent["y"][since]).clip(max=4)
        detector = ADWIN(_DRIFT_CONFIDENCE)
        for error in errors.tolist():
            detector.update(error)
        kept = int(detector.width)
        if kept < len(errors) and errors[-kept:].mean() > errors[:-kept].mean() + _LEAST_RISE:
            self.drifts, self.since_drift, self.calibration = self.drifts + 1, 0, np.array([1.0, 0.0])

    def _calibrate(self) -> None:
        """Platt's scaling, by Newton's method, drawn towards no change while the examples are few."""
        count = min(self.since_drift // 2, RECENT)  # The older half was predicted by a much younger model.
        if count < LEAST_EXAMPLES:
            return
        x = np.column_stack([self.recent["log_odds"][-count:], np.ones(count)])
        fitted = unchanged = np.array([1.0, 0.0])
        for _ in range(8):
            chances = expit(x @ fitted)
            slope = x.T @ (chances - self.recent["y"][-count:]) + 10 * (fitted - unchanged)
            step = np.linalg.solve((x.T * chances * (1 - chances)) @ x + 10 * np.eye(2), slope)
            fitted = fitted - step.clip(-0.5, 0.5)
        self.calibration = np.array([max(fitted[0], 0.05), fitted[1]])

    def _log_odds(self, inputs: np.ndarray) -> np.ndarray:
        return (self._scaled(inputs) * self.weights[:-1]).sum(1) + self.weights[-1]

    def _scaled(self, inputs: np.ndarray) -> np.ndarray:
        count, total, squares = self.moments
        mean = total / np.maximum(count, 1)
        spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 1e-4))
        return np.nan_to_num((inputs - mean) / spread).clip(-4, 4)
