"""Whether chances can be taken at their word."""

import numpy as np


def tenths(chances: np.ndarray) -> np.ndarray:
    """The tenth of the range in which each chance lies. Certainty belongs to the last.

    >>> tenths(np.array([0.0, 0.25, 0.95, 1.0])).tolist()
    [0, 2, 9, 9]
    """
    return np.clip((chances * 10).astype(int), 0, 9)


def calibration_error(chances: np.ndarray, y: np.ndarray) -> float:
    """The mean gap between the chance given and the share that came true, over tenths of the range.

    >>> round(calibration_error(np.array([0.9, 1.0]), np.array([True, False])), 3)
    0.45
    """
    return float(abs(np.bincount(tenths(chances), chances - y)).sum() / len(y))
