"""river's learners on the question of following back, on development data that no other figure is from."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import typer
from river import forest, linear_model, naive_bayes, optim, tree

from benchmarks.measuring import print_header, print_row
from benchmarks.quality.targets_edges import LISTS, read_approaches
from benchmarks.quality.targets_simulated import watch
from models.targets.contacts import TargetClass
from models.targets.learner import Learner
from models.targets.running_score import auc, log_losses
from streams.simulator import Scenario

RIVALS: dict[str, Callable[[], Any]] = {
    "logistic regression": lambda: linear_model.LogisticRegression(optim.SGD(0.01)),
    "the same with AdaGrad": lambda: linear_model.LogisticRegression(optim.AdaGrad(0.05)),
    "Gaussian naive Bayes": naive_bayes.GaussianNB,
    "Hoeffding adaptive tree": lambda: tree.HoeffdingAdaptiveTreeClassifier(grace_period=100, seed=0),
    "adaptive random forest": lambda: forest.ARFClassifier(seed=0),
}


def development_sets(accounts: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    examples = watch(Scenario(accounts, 60 * accounts, 1, days=70))[1].protection.susceptibility.examples
    approached = examples["outcome"] != TargetClass.ACTIVE
    sets = {
        "simulated": (examples["inputs"][approached], examples["outcome"][approached] == TargetClass.REACTIVE)
    }
    for name in LISTS:
        found = read_approaches(name)
        half = len(found.at) // 2
        sets[name] = found.inputs[:half], found.returned[:half]
    return sets


def test_then_train(model: Any, inputs: np.ndarray, y: np.ndarray) -> np.ndarray:
    """In the strides of `Learner`. The rivals are given inputs scaled with hindsight."""
    known = inputs[:, ~np.isnan(inputs).all(0)]
    scaled = np.nan_to_num((known - np.nanmean(known, 0)) / (np.nanstd(known, 0) + 0.01)).clip(-4, 4)
    rows, chances = [dict(enumerate(row)) for row in scaled.tolist()], []
    for start in range(0, len(y), 25):
        chances += [model.predict_proba_one(row).get(True, 0.5) for row in rows[start : start + 25]]
        for row, label in zip(rows[start : start + 25], y[start : start + 25].tolist(), strict=True):
            model.learn_one(row, label)
    return np.array(chances)


def main(accounts: int = 5000, examples: int | None = None) -> None:
    """The first 500 of each set's examples are not judged."""
    sets = {name: (x[:examples], y[:examples]) for name, (x, y) in development_sets(accounts).items()}
    print_header("AUC / log loss", *sets, "µs an example")
    for name in ("ours", *RIVALS):
        began, cells = time.process_time(), []
        for inputs, y in sets.values():
            if name in RIVALS:
                chances = test_then_train(RIVALS[name](), inputs, y)
            else:
                chances = Learner(inputs.shape[1]).learn(inputs, y)
            cells.append(f"{auc(chances[500:], y[500:]):.3f} / {log_losses(chances, y)[500:].mean():.3f}")
        cost = (time.process_time() - began) / sum(len(y) for _, y in sets.values())
        print_row(name, *cells, f"{cost * 1e6:.0f}")


if __name__ == "__main__":
    typer.run(main)
