"""`study`, which reruns the socialbot-targets paper on a run or a table."""

from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.terminal import say

_MOST_JOBS = 9  # There are no more feature sets.


def study(
    context: typer.Context,
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE.csv]",
            help="Features and `target_class`, as from `export targets`.",
            dir_okay=False,
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar="LUREWATCH_STATE", help="The folder of a run.", file_okay=False),
    ] = None,
    out: options.Page = None,
    as_json: options.AsJson = False,
    per_class: Annotated[
        int, typer.Option(help="The most people of a class to cross-validate on; the paper had 250.", min=20)
    ] = 250,
    seed: Annotated[int, typer.Option(help="Draws the sample and the folds.", min=0, max=2**31)] = 0,
    jobs: Annotated[
        int | None, typer.Option(help="Feature sets tested at once. By default, one a core.", min=1, max=256)
    ] = None,
    config: options.Config = None,
) -> None:
    """Study who falls for bots, as the socialbot-targets paper did. It works beside a running pipeline."""
    if table and options.was_typed(context, "state"):
        raise typer.BadParameter("give a CSV file or --state, but not both")
    options.check_page(out)
    from lurewatch.reports.results import give
    from lurewatch.study.cohort import cohort_of_run
    from lurewatch.study.report import report_of
    from lurewatch.study.running import run_study
    from lurewatch.study.table import cohort_of_table
    from models.cores import core_count
    from streams.keeping.state import StateFolder

    if table:
        cohort = cohort_of_table(table)
    elif state:
        cohort = cohort_of_run(StateFolder.existing(state), per_class, seed)
    else:
        raise typer.BadParameter("give --state DIR, or a CSV file of features and classes")
    say(f"Studying {sum(cohort.counts.values()):,} people with a class.")
    results = run_study(cohort, per_class, seed, jobs or min(core_count(), _MOST_JOBS))
    give(results, report_of, as_json, out)
