"""`diff`, which compares the alerts of two runs."""

from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options


def diff(
    state_a: Annotated[Path, typer.Argument(help="The folder of the run before a change.")],
    state_b: Annotated[Path, typer.Argument(help="The folder of the run after it.")],
    as_json: options.AsJson = False,
    out: options.Page = None,
) -> None:
    """Show the alerts gained, lost, earlier and later from one run to another. Exit 1 if there are any."""
    options.check_page(out)
    from lurewatch.bench.diff_report import report_of
    from lurewatch.bench.runs import diff_runs
    from lurewatch.reports.results import give

    found = diff_runs(state_a, state_b)
    give(found, report_of, as_json, out)
    raise typer.Exit(int(found["differ"]))
