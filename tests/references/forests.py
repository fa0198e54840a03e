"""Untrained forests whose scores really vary with features and with the graph."""

from functools import cache

import numpy as np
import torch

from models.features.names import FEATURES
from models.features.table import FeatureTable
from models.horfbot.coding import Ramps
from models.horfbot.network import Forest
from models.horfbot.weights import Shape
from tests.references.reading import store_of
from tests.references.sequences import random_event


@cache
def _typical_features():
    sizes = range(20, 200, 20)
    stores = [store_of([random_event(size * 1000 + n) for n in range(size)]) for size in sizes]
    return np.concatenate([FeatureTable(store).current(store.accounts.present()) for store in stores])


@torch.no_grad()
def random_forest(neighbours):
    """Equal on every call. Biases start at zero in training, which would hide a misplaced one."""
    torch.manual_seed(4)  # Its scores vary enough to tell a right scorer from a wrong one, as a test checks.
    ramps = Ramps.fit(_typical_features(), [4] * len(FEATURES))
    forest = Forest(Shape(members=3, neighbours=neighbours), ramps, ramps.token_sizes())
    for name, parameter in forest.named_parameters():
        if name.endswith(".bias"):
            parameter.normal_(0, 0.2)
        elif name.endswith(".weight"):
            parameter.mul_(2)
    forest.classifier.weight.mul_(1.5)
    return forest.eval()
