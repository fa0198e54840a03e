"""`export`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from lurewatch import options


class What(StrEnum):
    ACCOUNTS = "accounts"
    FEATURES = "features"
    FOLLOWS = "follows"
    ALERTS = "alerts"
    REJECTED = "rejected"


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def export(
    what: Annotated[What, typer.Argument(case_sensitive=False)],
    state: options.State,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.JSONL,
    config: options.Config = None,
) -> None:
    """Write a run's results to standard output. It works beside a running pipeline."""
    from lurewatch.exports import EXPORTS
    from monitoring.tables import write_rows
    from streams.state import StateFolder

    columns, rows = EXPORTS[what](StateFolder.existing(state))
    write_rows(rows, columns, format.value, sys.stdout.buffer)
    sys.stdout.flush()
