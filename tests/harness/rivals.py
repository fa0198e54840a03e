"""Second models, and requests to change to them in the middle of a replay."""

import torch
from msgspec.structs import replace

from lurewatch import changing
from models.horfbot.model import Model
from models.horfbot.network import Forest
from streams.keeping.state import StateFolder
from tests.harness.replays import Crash


def save_rival(folder, name="rival", threshold=0.3):
    """The starter model with its weights shaken, and by default with a lower threshold."""
    model, generator = Model.load(), torch.Generator().manual_seed(0)
    forest = Forest.of(model.weights)
    with torch.no_grad():
        for weights in forest.parameters():
            weights *= 1 + 0.2 * torch.randn(weights.shape, generator=generator)
    Model(forest.weights(), replace(model.card, name=name, threshold=threshold)).save(folder)
    return Model.load(folder)


def shadowing(model):
    return lambda folder: changing.shadow(folder, model)


def crash(_):
    raise Crash


def after_ticks(state, acts, watch=lambda detector: None):
    """A `prepare` for `replay`. Once its tick is done, each act leaves `acts` and is given the state."""

    def prepare(pipeline):
        def before_step(_):
            watch(pipeline.detector)
            for tick in [tick for tick in sorted(acts) if tick <= pipeline.detector.ticks]:
                acts.pop(tick)(StateFolder(state))

        pipeline.before_step = before_step

    return prepare
