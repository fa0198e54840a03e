"""Where a model runs. A machine with no NVIDIA driver is spared the seconds that torch takes to import."""

import ctypes
import sys
from typing import TYPE_CHECKING

from models.horfbot.model import ModelError

if TYPE_CHECKING:
    import torch


def device_name(asked: str) -> str:
    """`asked` is auto, cpu or cuda."""
    if asked == "auto":
        return "cuda" if _has_cuda() else "cpu"
    if asked == "cuda" and not _has_cuda():
        raise ModelError("PyTorch finds no CUDA device here. Use --device cpu, or --device auto.")
    return asked


def choose_device(asked: str) -> "torch.device":
    import torch

    return torch.device(device_name(asked))


def gpu_memory() -> tuple[int, int] | tuple[None, None]:
    """The bytes reserved and the device's capacity, if this process uses a GPU."""
    cuda = sys.modules.get("torch.cuda")
    if not (cuda and cuda.is_initialized()):
        return None, None
    return cuda.memory_reserved(), cuda.get_device_properties(None).total_memory


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
