"""What a replay prints when it ends."""

import shlex
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from rich.console import Console
from rich.table import Table

from graphstore.batch import Kind, PostFlag
from graphstore.table import NEVER
from lurewatch.terminal import printable
from models.evidence import has_counts
from models.features.names import COLUMN
from monitoring.records import BOT, SUSCEPTIBLE, Case
from monitoring.tables import iso
from streams.detector import Detector
from streams.pipeline import Pipeline

_SHOWN = {BOT: ("Likely bots", 10), SUSCEPTIBLE: ("People at risk, to protect", 5)}
_COUNTED = {
    **{f"{kind.name.lower()}s": kind for kind in Kind if kind <= Kind.LABEL and kind != Kind.STATUS},
    "statuses": Kind.STATUS,
    "erasures": Kind.ERASE,
}
_FLAGGED = {"reposts": PostFlag.REPOST, "replies": PostFlag.REPLY, "quotes": PostFlag.QUOTE}


def totals(pipeline: Pipeline, seconds: float) -> dict[str, Any]:
    """The state's totals, which include what earlier runs on it took in."""
    detector = pipeline.detector
    tally, accounts = detector.tally, detector.store.accounts
    flags = np.arange(len(tally.post_flags))
    return {
        "events": tally.events,
        **{name: int(tally.accepted[kind]) for name, kind in _COUNTED.items()},
        **{name: int(tally.post_flags[flags & flag > 0].sum()) for name, flag in _FLAGGED.items()},
        "duplicates": tally.duplicates,
        "skipped": int(tally.rows[Kind.SKIPPED]),
        "rejected": int(tally.rows[Kind.REJECTED]),
        "redated": tally.redated,
        "accounts": len(accounts.present()),
        "authors": int((accounts.table["events"] > 0).sum()),
        "scored": int((~np.isnan(detector.findings["bot_score"])).sum()),
        "alerts": pipeline.cases.counts(),
        "model": detector.model_version,
        "simulated": detector.simulated,
        "caveats": _caveats(detector),
        "resumed_from": pipeline.resumed_from,
        "seconds": round(seconds, 3),
    }


def _caveats(detector: Detector) -> list[str]:
    """What the source lacks that the models lean on."""
    tally, caveats = detector.tally, []
    x = detector.features.values[detector.store.accounts.table["events"] > 0]
    if len(x) and has_counts(x).mean() < 0.5:
        caveats.append("Most accounts here have no follower counts, so their scores rest on behaviour alone.")
    if len(x) and (x[:, COLUMN["posts_seen"]] >= 2).mean() < 0.1 and has_counts(x).any():
        caveats.append("Most accounts here show one post or none, so their scores rest mainly on profiles.")
    if not tally.accepted[Kind.FOLLOW]:
        caveats.append("There are no follows here, so nobody can be seen being approached by a bot.")
    elif not detector.susceptibility.learned:
        caveats.append(
            "Susceptibility is ranked by a prior from published findings, until enough is learned here."
        )
    if tally.redated:
        caveats.append(
            f"Events with an implausible date, applied at the stream's own time: {tally.redated:,}."
        )
    return caveats


def print_json(totals: dict[str, Any]) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(totals) + b"\n")
    sys.stdout.flush()


def print_report(totals: dict[str, Any], pipeline: Pipeline, state: Path | None, daily_budget: int) -> None:
    out = Console(markup=False, highlight=False, emoji=False)
    clock = pipeline.detector.clock
    until = "" if clock == NEVER else f", up to {iso(int(clock))}"
    simulated = " simulated" if totals["simulated"] else ""
    out.print(
        f"Replayed {totals['events']:,}{simulated} events in {totals['seconds']:.1f} s{until}", style="bold"
    )
    for names in (
        ("accounts", "scored", "posts", "follows", "likes", "deletes"),
        ("duplicates", "skipped", "rejected"),
    ):
        out.print("  " + " · ".join(f"{name} {totals[name]:,}" for name in names))
    if totals["resumed_from"]:
        out.print(f"  Resumed after the {totals['resumed_from']:,} events that the state already held.")
    for bad in islice(pipeline.rejections.rows(), 3):
        out.print(printable(f"  {bad.source}, line {bad.line}: {bad.reason}"), style="yellow")

    queue = pipeline.cases.queue(daily_budget=daily_budget)
    for kind, (title, most) in _SHOWN.items():
        cases = [case for case in queue if case.alert.kind == kind]
        out.print()
        counts = f"{totals['alerts'][kind]:,} in all, {len(cases):,} in the queue"
        out.print(
            f"{title}{simulated and ' (simulated)'}: {counts if totals['alerts'][kind] else 'none'}",
            style="bold",
        )
        if cases:
            out.print(_table(cases[:most]))
    if totals["caveats"]:
        out.print()
    for caveat in totals["caveats"]:
        out.print(caveat, style="yellow")
    out.print("\nNext", style="bold")
    for step in _next_steps(state, totals):
        out.print(printable(f"  {step}"), soft_wrap=True)
    sys.stdout.flush()


def _table(cases: list[Case]) -> Table:
    table = Table("score", "account", "why", box=None, header_style="dim", padding=(0, 0, 0, 2))
    table.columns[1].overflow, table.columns[1].max_width = "fold", 32
    for case in cases:
        handle = case.alert.evidence.get("handle")
        names = [f"@{handle}", case.account] if handle else [case.account]
        reasons = "\n".join(f"• {reason}" for reason in case.alert.reasons[:3])
        table.add_row(f"{case.score:.2f}", "\n".join(printable(name[:64]) for name in names), reasons)
    return table


def _next_steps(state: Path | None, totals: dict[str, Any]) -> list[str]:
    if state is None:
        return ["Add --state DIR to keep this run, then: lurewatch export alerts --state DIR"]
    wanted = ["alerts", "accounts --format csv"] + ["rejected"] * bool(totals["rejected"])
    return [f"lurewatch export {what} --state {shlex.quote(str(state))}" for what in wanted]
