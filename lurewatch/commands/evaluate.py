"""`evaluate`, which compares HORFBot with its baselines on a labelled data set."""

from pathlib import Path
from typing import Annotated

import typer

from lurewatch import options
from lurewatch.terminal import say

_EXPERIMENTS = (
    "all, or some of: baselines (RQ2), ablations (RQ3), members (RQ4), masked (no profile counts),"
    " events (few events seen), camouflage (added links)."
)


def evaluate(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A folder of labelled bots and humans.")],
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="In place of sgbot, boosting, horfbot and botrgcn.")
    ] = None,
    experiments: Annotated[str | None, typer.Option(metavar="A,B", help=_EXPERIMENTS)] = None,
    runs: Annotated[int, typer.Option(help="Each draws a new split.", min=1, max=1000)] = 5,
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", help="Cross-validate in place of 10/10/80, for small sets.", min=2),
    ] = None,
    transfer: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATASET", help="Also test on this set, without shared ids. Repeatable."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give every model this text encoder's embeddings.")
    ] = None,
    out: options.Page = None,
    as_json: options.AsJson = False,
    seed: Annotated[int, typer.Option(help="The first run's; the others count up.", min=0, max=2**31)] = 0,
    jobs: Annotated[
        int | None, typer.Option(help="Splits trained at once. By default, up to 5 on a CPU.", min=1, max=256)
    ] = None,
    device: options.DeviceOption = options.Device.AUTO,
    config: options.Config = None,
) -> None:
    """Compare HORFBot with its baselines, by the paper's protocol. `--experiments all` reruns the paper."""
    options.check_page(out)
    from lurewatch.evaluation import running
    from lurewatch.evaluation.plan import Plan, choose
    from lurewatch.evaluation.report import report_of
    from lurewatch.reports.results import give
    from models.horfbot.devices import choose_device

    plan = Plan(*choose(models, experiments), runs, folds, seed, encoder, tuple(transfer or ()))
    results = running.evaluate(dataset, plan, choose_device(device), jobs)
    give(results, report_of, as_json, out)
    if not (models or experiments):
        say("For every baseline and experiment of the paper, add --experiments all.")
