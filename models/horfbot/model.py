"""A trained model, and the folder that it is kept in."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from safetensors import SafetensorError
from xxhash import xxh3_64_hexdigest

from graphstore.errors import LurewatchError
from graphstore.snapshot import replacing
from models.features.names import FEATURES
from models.horfbot.coding import Ramps
from models.horfbot.network import Forest, Shape

STARTER = Path(__file__).parent / "starter"
FORMAT_VERSION = 1
_CARD, _WEIGHTS = "model.json", "weights.safetensors"


class ModelError(LurewatchError):
    """A model cannot be trained, loaded or run as asked."""


class Card(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    threshold: float  # The least score that raises an alert.
    shape: Shape
    features: tuple[str, ...] = FEATURES
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Model:
    forest: Forest
    card: Card

    @property
    def version(self) -> str:
        """Its name and a digest of its weights, as alerts quote it."""
        return f"{self.card.name}-{xxh3_64_hexdigest(self._weights())[:8]}"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        card = msgspec.json.format(msgspec.json.encode(self.card)) + b"\n"
        for name, content in ((_WEIGHTS, self._weights()), (_CARD, card)):
            with replacing(folder / name) as file:
                file.write(content)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _CARD).is_file()

    @classmethod
    def load(cls, folder: Path = STARTER) -> "Model":
        try:
            card = msgspec.json.decode((folder / _CARD).read_bytes(), type=Card)
            _check(card, folder)
            weights = safetensors.torch.load((folder / _WEIGHTS).read_bytes())
            ramps = Ramps(*(weights[f"ramps.{name}"] for name in ("feature", "start", "slope", "centre")))
            forest = Forest(card.shape, ramps)
            forest.load_state_dict(weights)
        except (OSError, msgspec.DecodeError, SafetensorError, KeyError, RuntimeError) as error:
            raise ModelError(
                f"{folder} is not a model folder as `lurewatch train --out` writes it: {error}"
            ) from error
        return cls(forest.eval(), card)

    def _weights(self) -> bytes:
        return safetensors.torch.save({name: value.cpu() for name, value in self.forest.state_dict().items()})


def _check(card: Card, folder: Path) -> None:
    if card.format_version > FORMAT_VERSION:
        raise ModelError(f"{folder} was written by a later release. Upgrade lurewatch.")
    if card.features != FEATURES:
        differing = ", ".join(sorted(set(card.features) ^ set(FEATURES))) or "their order"
        raise ModelError(f"{folder} was made for other features ({differing}). Train it again.")


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise ModelError("PyTorch finds no CUDA device here. Use --device cpu, or --device auto.")
    return torch.device(name)
