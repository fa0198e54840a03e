"""`export`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from lurewatch import options


class What(StrEnum):
    ACCOUNTS = "accounts"
    FEATURES = "features"
    TARGETS = "targets"
    FOLLOWS = "follows"
    ALERTS = "alerts"
    CAMPAIGNS = "campaigns"
    REJECTED = "rejected"


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    GRAPHML = "graphml"


def export(
    what: Annotated[What, typer.Argument(help=f"One of {', '.join(What)}.", case_sensitive=False)],
    state: options.State,
    format: Annotated[
        Format, typer.Option(help="graphml is for follows and campaigns.", case_sensitive=False)
    ] = Format.JSONL,
    config: options.Config = None,
) -> None:
    """Write a run's results to standard output. It works beside a running pipeline."""
    from lurewatch import exports
    from lurewatch.graphml import write_graphml
    from monitoring.tables import write_rows
    from streams.keeping.state import StateFolder

    folder, out = StateFolder.existing(state), sys.stdout.buffer
    if format != Format.GRAPHML:
        columns, rows = exports.EXPORTS[what](folder)
        write_rows(rows, columns, "csv" if format == Format.CSV else "jsonl", out)
    elif what == What.FOLLOWS:
        write_graphml(*exports.follow_graph(folder), out, directed=True)
    elif what == What.CAMPAIGNS:
        write_graphml(*exports.campaign_graph(folder), out, directed=False)
    else:
        raise typer.BadParameter("graphml is for `follows` and `campaigns`", param_hint="--format")
