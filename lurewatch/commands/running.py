"""What `replay` and `watch` share: the options of a pipeline, and starting one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from lurewatch import options
from lurewatch.options import setting
from lurewatch.policy import Asked
from lurewatch.process import loading

if TYPE_CHECKING:
    from streams.pipeline import Pipeline

_EVERY = "Ticks between checkpoints, in place of about 30 s."
_MOST = "Evict the longest idle beyond this many; at first 1,200,000."
_DAYS = "Let posts and likes go after this long; at first 90."


class Running(NamedTuple):
    model: options.ModelFolder = None
    checkpoint_every: Annotated[int | None, setting("checkpoint_every", _EVERY, min=1, metavar="TICKS")] = (
        None
    )
    max_accounts: Annotated[int | None, setting("max_accounts", _MOST, min=1, metavar="N")] = None
    retention_days: Annotated[
        float | None, setting("retention_days", _DAYS, min=1e-3, max=100_000, metavar="DAYS")
    ] = None
    daily_budget: options.DailyBudget = None
    device: options.DeviceOption = options.Device.AUTO

    @contextmanager
    def pipeline(self, state: Path | None, asked: Asked, *, standby: bool = False) -> Iterator["Pipeline"]:
        with loading():
            from lurewatch import run

        with run.open_pipeline(
            state,
            self.model,
            self.device,
            self.checkpoint_every,
            standby=standby,
            max_accounts=self.max_accounts,
            retention_days=self.retention_days,
            asked=asked,
        ) as pipeline:
            yield pipeline


AS_USUAL = Running()
