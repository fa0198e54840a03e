"""A trained model, and the folder that it is kept in."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from msgspec.structs import replace
from safetensors import SafetensorError
from xxhash import xxh3_64_hexdigest

from graphstore.errors import LurewatchError
from graphstore.snapshot import replacing
from models.evidence import LesserEvidence
from models.features.names import COLUMN, FEATURES
from models.horfbot.company import Company
from models.horfbot.weights import Shape, Weights

STARTER = Path(__file__).parent / "starter"
FORMAT_VERSION = 1
_CARD, _WEIGHTS = "model.json", "weights.safetensors"
_COMPANY = ("keys", "weights", "blend")


class ModelError(LurewatchError):
    """A model cannot be trained, loaded or run as asked."""


class Card(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    threshold: float  # The least score that raises an alert.
    shape: Shape
    lesser_evidence: LesserEvidence | None = None
    features: tuple[str, ...] = ()  # Those that it reads. Saving fills them in.
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Model:
    weights: Weights
    card: Card

    @property
    def version(self) -> str:
        """Its name and a digest of its weights, as alerts quote it."""
        return f"{self.card.name}-{xxh3_64_hexdigest(self._packed())[:8]}"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        read = tuple(FEATURES[column] for column in _columns_read(self.weights)[0])
        card = msgspec.json.format(msgspec.json.encode(replace(self.card, features=read))) + b"\n"
        for name, content in ((_WEIGHTS, self._packed()), (_CARD, card)):
            with replacing(folder / name) as file:
                file.write(content)

    @classmethod
    def load(cls, folder: Path = STARTER) -> "Model":
        try:
            card = msgspec.json.decode((folder / _CARD).read_bytes(), type=Card)
            _check(card, folder)
            arrays, company = safetensors.numpy.load((folder / _WEIGHTS).read_bytes()), Company()
            arrays["ramps.feature"] = np.array([COLUMN[name] for name in card.features])[
                arrays["ramps.feature"]
            ]
            if "company.keys" in arrays:
                keys, leanings, blend = (arrays.pop(f"company.{name}") for name in _COMPANY)
                company = Company(keys.view(np.uint64), leanings, tuple(blend.tolist()))
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("some weights are not numbers")
            return cls(Weights(card.shape, arrays, company), card)
        except (OSError, SafetensorError, LookupError, TypeError, ValueError) as error:
            raise ModelError(
                f"{folder} is not a model folder as `lurewatch train --out` writes it: {error}"
            ) from error

    def _packed(self) -> bytes:
        """Ramps point into the card's features, so a release that adds features still reads the model."""
        arrays = self.weights.arrays | {"ramps.feature": _columns_read(self.weights)[1]}
        if company := self.weights.company:
            parts = company.keys.view(np.int64), company.weights, np.array(company.blend)
            arrays |= {f"company.{name}": part for name, part in zip(_COMPANY, parts, strict=True)}
        return safetensors.numpy.save(arrays)


def _columns_read(weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The features that it reads, and each ramp's place among them."""
    return np.unique(weights["ramps.feature"], return_inverse=True)


def _check(card: Card, folder: Path) -> None:
    if card.format_version > FORMAT_VERSION:
        raise ModelError(f"{folder} was written by a later release. Upgrade lurewatch.")
    if missing := ", ".join(name for name in card.features if name not in COLUMN):
        raise ModelError(f"{folder} was made for other features ({missing}). Train it again.")
