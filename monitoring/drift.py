"""How far the recent scores have moved from those of the past days."""

import math
import threading
from collections.abc import Sequence

from monitoring.wording import DAY

HALF_LIFE = DAY
LEAST_ACCOUNTS = 100


def stability_index(recent: Sequence[float], reference: Sequence[float]) -> float:
    """The population stability index of two lists of positive shares.

    >>> round(stability_index([0.7, 0.3], [0.9, 0.1]), 3)
    0.27
    """
    return sum((now - then) * math.log(now / then) for now, then in zip(recent, reference, strict=True))


class Drift:
    """The reference is a mean of the earlier measurements, each weighted by the event time that it covers.

    A weight halves in each `HALF_LIFE`, so the result hardly depends on how often it is measured.
    """

    def __init__(self) -> None:
        self._weighted: list[float] = []
        self._clock = -math.inf
        self._lock = threading.Lock()

    def measure(self, counts: Sequence[int], clock: float | None) -> float:
        """`counts` is the accounts in each band of scores. NaN while they are too few."""
        if clock is None or sum(counts) < LEAST_ACCOUNTS:
            return math.nan
        recent = _shares([count + 0.5 for count in counts])  # An empty band would make the index infinite.
        with self._lock:
            if not self._weighted:
                self._weighted, self._clock = [0.0] * len(recent), clock
            reference = _shares(self._weighted) if any(self._weighted) else recent
            if clock > self._clock:
                kept = 0.5 ** ((clock - self._clock) / HALF_LIFE)
                pairs = zip(self._weighted, recent, strict=True)
                self._weighted, self._clock = [kept * then + (1 - kept) * now for then, now in pairs], clock
        return stability_index(recent, reference)


def _shares(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]
