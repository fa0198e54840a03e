"""A replay's marks, as its summary prints them."""

from typing import Any

from rich.console import Console
from rich.table import Table

from lurewatch.terminal import plain_table, printable

_UNITS = (("days", 86_400), ("h", 3600), ("min", 60))
_PROBLEMS = {"missed": "Missed", "wrongly_flagged": "Wrongly flagged", "absent": "Absent"}


def duration(seconds: float) -> str:
    """
    >>> [duration(seconds) for seconds in (0.25, 45, 150, 7200, 400_000)]
    ['0.25 s', '45 s', '2.5 min', '2.0 h', '4.6 days']
    """
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.3g} s"


def print_truth(out: Console, truth: dict[str, Any], simulated: bool) -> None:
    heading = (
        f"Against the truth{' (simulated)' * simulated}: {truth['bots']:,} bots, {truth['humans']:,} humans"
    )
    out.print(f"\n{heading}", style="bold")
    if truth["absent"]:
        out.print(f"  Listed but not in the run, and left out: {truth['absent']:,}.", style="yellow")
    if not truth["humans"]:
        out.print("  No human is listed, so precision says nothing of false alarms.", style="yellow")
    table = _table("alert", "right", "wrong", "unknown", "precision", "recall", "median time")
    for kind, of in (truth["alerts"] | {"bot or campaign": truth["flagged"]}).items():
        time = of.get("seconds_to_detection") or of.get("seconds_of_lead")
        table.add_row(
            kind,
            *(f"{of[name]:,}" for name in ("right", "wrong", "unknown")),
            *(_share(of[name]) for name in ("precision", "recall")),
            duration(time["median"]) + " ahead" * ("seconds_of_lead" in of) if time else "-",
        )
    out.print(table)
    if truth["bot_kinds"]:
        table = _table("kind of bot", "accounts", "bot alerts", "in campaigns", "recall")
        for kind, of in truth["bot_kinds"].items():
            counts = (f"{of[name]:,}" for name in ("accounts", "bot", "campaign"))
            table.add_row(printable(kind[:64]), *counts, _share(of["recall"]))
        out.print()
        out.print(table)


def print_expectations(out: Console, expect: dict[str, Any]) -> None:
    failures, checked = expect["failures"], expect["checked"]
    outcome = f"{len(failures):,} of {checked:,} failed" if failures else f"all {checked:,} met"
    out.print(f"\nExpectations: {outcome}", style="bold red" if failures else "bold green")
    for failure in failures:
        handle = f" (@{failure['handle'][:64]})" if failure["handle"] else ""
        score = "no score" if failure["score"] is None else f"score {failure['score']:.3f}"
        what = f"{failure['account']}{handle}, {' or '.join(failure['kinds'])}, {score}"
        out.print(printable(f"  {_PROBLEMS[failure['problem']]}: {what}"), soft_wrap=True)
        for reason in failure["reasons"]:
            out.print(printable(f"    • {reason}"), soft_wrap=True)


def _table(first: str, *figures: str) -> Table:
    return plain_table(first, *figures, figures=figures)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
