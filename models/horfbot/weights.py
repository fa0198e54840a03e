"""A forest as plain arrays, which is all that scoring on a CPU needs."""

from dataclasses import dataclass, field

import msgspec
import numpy as np

from graphstore.store import CHANNELS
from models.features.names import FEATURES
from models.horfbot.company import Company

LAYERS = 2


class Shape(msgspec.Struct, frozen=True):
    members: int = 6
    width: int = 16
    feature_share: float = 0.8  # The paper's β.
    neighbours: int = 64  # The newest, for each relation and direction.


@dataclass(frozen=True)
class Weights:
    """The arrays have the names of a `Forest`'s state."""

    shape: Shape
    arrays: dict[str, np.ndarray]
    company: Company = field(default_factory=Company)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __post_init__(self) -> None:
        """The compiled loops trust every size and index."""
        expected = self._layout()
        for name in sorted(expected.keys() | self.arrays.keys()):
            if name not in self.arrays or (self[name].shape, self[name].dtype) != expected.get(name):
                raise ValueError(f"{name} is missing, or does not fit the model's shape")
        feature = self["ramps.feature"]
        if self["token_sizes"].min() < 1 or feature.min() < 0 or feature.max() >= len(FEATURES):
            raise ValueError("its inputs are not lurewatch's features")

    def _layout(self) -> dict[str, tuple[tuple[int, ...], type]]:
        members, width = self.shape.members, self.shape.width
        tokens, columns = len(self["token_sizes"]), int(self["token_sizes"].sum())
        linear = {
            "transformer.project": (3 * width, width),
            "transformer.attended": (width, width),
            "transformer.widen": (2 * width, width),
            "transformer.narrow": (width, 2 * width),
            "pool": (width, tokens * width),
            "align": (width, width),
            "classifier": (1, width),
        }
        for number in range(LAYERS):
            for name, inputs in (("low", CHANNELS), ("high", CHANNELS), ("join", 3)):
                linear[f"layers.{number}.{name}"] = (width, inputs * width)
        floats = {
            **{f"{name}.weight": (members, *size) for name, size in linear.items()},
            **{f"{name}.bias": (members, size[0], 1) for name, size in linear.items()},
            **{f"ramps.{name}": (columns,) for name in ("start", "slope", "centre")},
            **dict.fromkeys(("embedding", "align_embedding"), (members, width, columns)),
            "token_bias": (members, width, tokens, 1),
        }
        return {
            **{name: (size, np.float32) for name, size in floats.items()},
            "ramps.feature": ((columns,), np.int64),
            "token_sizes": ((tokens,), np.int64),
            "selected": ((members, columns), np.bool_),
        }
