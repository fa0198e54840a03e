"""What `model status` says: a state's models, and how the shadow compares with the live one."""

from typing import Any

import msgspec
import numpy as np
from rich.console import Console

from lurewatch.stored import current_standing
from lurewatch.terminal import output, plain_table, printable
from monitoring.database import Database
from monitoring.model_changes import ModelChanges
from streams.detecting.comparison import Compared
from streams.detecting.lineup import version_of
from streams.detecting.standing import Standing
from streams.keeping.state import StateError, StateFolder

EXAMPLES = 10
_MODELS = ("live", "shadow")
_MOVES = {"newly_flagged": "Newly flagged", "no_longer_flagged": "No longer flagged"}


def status(folder: StateFolder) -> dict[str, Any]:
    """Scores are as of the last checkpoint. Verdicts, erasures and requests are current."""
    standing = current_standing(folder)
    lineup, rules = standing.lineup, standing.rules
    with Database(folder.database) as database:
        wanted = ModelChanges(database).latest()
    if wanted is None:
        raise StateError(f"Nothing has run on {folder.path} yet.")

    def described(key: str | None, **facts: float) -> dict[str, Any] | None:
        return {"version": version_of(key), **facts} if key else None

    waiting = {"live": described(wanted.live), "shadow": described(wanted.shadow)}
    return {
        "tick": standing.ticks,
        "simulated": standing.simulated,
        "live": described(lineup.live, threshold=rules.threshold(lineup.threshold)),
        "shadow": described(
            lineup.shadow, threshold=rules.threshold(lineup.shadow_threshold), warmth=round(lineup.warmth, 4)
        ),
        "previous": described(wanted.previous),
        "waiting": None if (wanted.live, wanted.shadow) == (lineup.live, lineup.shadow) else waiting,
        "comparison": _comparison(standing) if lineup.shadow and not lineup.warming else None,
    }


def _comparison(standing: Standing) -> dict[str, Any]:
    compared, accounts = Compared(standing), standing.store.accounts

    def examples(among: np.ndarray) -> list[dict[str, Any]]:
        places = compared.farthest_apart(among, EXAMPLES)
        return [
            {
                "account": accounts.name(row),
                "handle": accounts.text(row, "handle"),
                "live": round(float(compared.live[place]), 6),
                "shadow": round(float(compared.shadow[place]), 6),
                "label": accounts.label(row),
            }
            for place, row in zip(places.tolist(), compared.rows[places].tolist(), strict=True)
        ]

    moved = {move: examples(getattr(compared, move)) for move in _MOVES}
    return {**msgspec.to_builtins(compared.counts()), "examples": moved}


def print_status(status: dict[str, Any]) -> None:
    out = output()
    for role in ("live", "shadow", "previous"):
        model = status[role] or {"version": "none"}
        threshold = f", flags from {model['threshold']:.3f}" if "threshold" in model else ""
        warming = f", warming up: {int(100 * model['warmth'])}%" if model.get("warmth", 1) < 1 else ""
        out.print(printable(f"{role.capitalize():<10}{model['version']}{threshold}{warming}"))
    if waiting := status["waiting"]:
        shadow = f"{waiting['shadow']['version']} in shadow" if waiting["shadow"] else "no shadow"
        out.print(printable(f"\nAsked for: {waiting['live']['version']} live, and {shadow}."), style="yellow")
        out.print(
            "The last checkpoint does not show that yet. It needs a watch, replay or serve on this state."
        )
    if compared := status["comparison"]:
        simulated = " simulated" if status["simulated"] else ""
        both = f"{compared['scored_by_both']:,}{simulated} accounts"
        out.print(f"\nBoth models score {both}, as of tick {status['tick']:,}", style="bold")
        _print_comparison(out, compared)


def _print_comparison(out: Console, compared: dict[str, Any]) -> None:
    table = plain_table("flagged", *_MODELS, figures=_MODELS)
    for among, counts in (
        ("of all", "flagged"),
        (f"of {compared['judged_bots']:,} judged bots (more is better)", "judged_bots_flagged"),
        (f"of {compared['judged_humans']:,} judged humans (fewer is better)", "judged_humans_flagged"),
    ):
        table.add_row(among, *(f"{compared[counts][model]:,}" for model in _MODELS))
    out.print(table)
    if compared["judged_bots"] or compared["judged_humans"]:
        out.print(
            "Verdicts fall mostly on what the live model flagged, and they flatter a model trained on them.",
            style="dim",
        )
    for move, title in _MOVES.items():
        out.print(f"\n{title}: {compared[move]:,}", style="bold")
        table = plain_table("account", *_MODELS, "verdict", figures=_MODELS)
        for example in compared["examples"][move]:
            name = example["account"] + (f" @{example['handle'][:64]}" if example["handle"] else "")
            scores = (f"{example[model]:.2f}" for model in _MODELS)
            table.add_row(printable(name), *scores, example["label"] or "")
        if table.rows:
            out.print(table)
    out.print(f"\nAccounts that would alert on promotion: about {compared['would_alert']:,}")
