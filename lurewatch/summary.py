"""What a replay or a watch prints when it ends."""

import shlex
import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from rich.table import Table

from graphstore.batch import Kind, PostFlag
from graphstore.table import NEVER
from lurewatch.bench.wording import print_expectations, print_truth
from lurewatch.policy import explain_policy
from lurewatch.terminal import output, plain_table, printable
from monitoring.campaign_reasons import explain_campaign
from monitoring.reasons import explain_suspect
from monitoring.records import BOT, CAMPAIGN, SUSCEPTIBLE, Case
from monitoring.tables import iso
from monitoring.track_record import explain_running_score
from monitoring.wording import score
from streams.detecting.readings import running_score
from streams.detecting.viewing import DetectorView
from streams.pipeline import Pipeline

_SHOWN = {CAMPAIGN: ("Campaigns", 3), BOT: ("Likely bots", 8), SUSCEPTIBLE: ("People at risk, to protect", 3)}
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
        "bot_threshold": detector.witness.threshold,
        "policy": msgspec.to_builtins(pipeline.policy),
        "susceptibility": msgspec.to_builtins(running_score(detector)),
        "simulated": detector.simulated,
        "caveats": detector.caveats(detector.protection.susceptibility.learned),
        "resumed_from": pipeline.resumed_from,
        "seconds": round(seconds, 3),
    }


def show(
    pipeline: Pipeline,
    seconds: float,
    as_json: bool,
    state: Path | None,
    marks: Mapping[str, Any] | None = None,
) -> None:
    found = {**totals(pipeline, seconds), **(marks or {})}
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(found) + b"\n")
    else:
        _print(found, pipeline, state)
    sys.stdout.flush()


def _print(totals: dict[str, Any], pipeline: Pipeline, state: Path | None) -> None:
    out = output()
    clock = pipeline.detector.clock
    until = "" if clock == NEVER else f", up to {iso(int(clock))}"
    simulated = " simulated" if totals["simulated"] else ""
    out.print(
        f"Replayed {totals['events']:,}{simulated} events in {totals['seconds']:.1f} s{until}", style="bold"
    )
    for names in (
        ("accounts", "scored"),
        ("posts", "follows", "likes", "deletes"),
        ("duplicates", "skipped", "rejected"),
    ):
        out.print("  " + " · ".join(f"{name} {totals[name]:,}" for name in names))
    for line in explain_policy(pipeline.policy, pipeline.detector):
        out.print(printable(f"  {line}"))
    if totals["resumed_from"]:
        out.print(f"  Resumed after the {totals['resumed_from']:,} events that the state already held.")
    for bad in islice(pipeline.rejections.rows(), 3):
        out.print(printable(f"  {bad.source}, line {bad.line}: {bad.reason}"), style="yellow")

    queue = pipeline.cases.queue(daily_budget=pipeline.policy.budget)
    for kind, (title, most) in _SHOWN.items():
        cases = [case for case in queue if case.alert.kind == kind]
        out.print()
        counts = f"{totals['alerts'][kind]:,} in all, {len(cases):,} in the queue"
        out.print(
            f"{title}{simulated and ' (simulated)'}: {counts if totals['alerts'][kind] else 'none'}",
            style="bold",
        )
        if cases:
            out.print(_table(cases[:most], pipeline))
        elif kind == BOT and totals["scored"] and not totals["alerts"][kind]:
            highest, threshold = np.nanmax(pipeline.detector.findings["bot_score"]), totals["bot_threshold"]
            out.print(f"  The highest score is {score(highest)}, and the threshold {score(threshold)}.")
    if totals["susceptibility"]["examples"]:
        out.print()
        out.print(" ".join(explain_running_score(running_score(pipeline.detector))))
    if totals["caveats"]:
        out.print()
    for caveat in totals["caveats"]:
        out.print(caveat, style="yellow")
    if "truth" in totals:
        print_truth(out, totals["truth"], totals["simulated"])
    if "expect" in totals:
        print_expectations(out, totals["expect"])
    out.print("\nNext", style="bold")
    for step in _next_steps(state, totals):
        out.print(printable(f"  {step}"), soft_wrap=True)


def _table(cases: list[Case], pipeline: Pipeline) -> Table:
    """With the reasons as they are now, since an account has usually done more since it alerted."""
    view = DetectorView(lambda: pipeline.detector, lambda: False)
    campaigns = {campaign.id: campaign for campaign in pipeline.cases.campaigns()}
    table = plain_table("score", "account", "why")
    table.columns[1].max_width = 32
    for case in cases:
        handle = case.alert.evidence.get("handle")
        names = [f"@{handle}", case.account] if handle else [case.account]
        why = case.alert.reasons
        if case.alert.kind == CAMPAIGN:
            names = [f"{len(case.alert.accounts):,} accounts", case.account]
            why = explain_campaign(campaigns[case.account])
        elif case.alert.kind == BOT and (account := view.account(case.account)):
            why = explain_suspect(account.now, view.norms()).reasons
        reasons = "\n".join(f"• {reason}" for reason in why[:3])
        table.add_row(score(case.score), "\n".join(printable(name[:64]) for name in names), reasons)
    return table


def _next_steps(state: Path | None, totals: dict[str, Any]) -> list[str]:
    if state is None:
        return [
            "This run is not kept. To keep one and work its queue: lurewatch replay FILE --state DIR --serve"
        ]
    results = "alerts" if any(totals["alerts"].values()) else "accounts"
    wanted = ["serve", f"export {results} --format csv"] + ["export rejected"] * bool(totals["rejected"])
    return [f"lurewatch {what} --state {shlex.quote(str(state))}" for what in wanted]
