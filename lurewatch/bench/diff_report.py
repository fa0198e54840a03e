"""A diff as a report, for the terminal or a page."""

import json
from typing import Any

from lurewatch.bench.changes import CHANGES
from lurewatch.bench.wording import duration
from lurewatch.reports import Report, Section, Table
from monitoring.records import CAMPAIGN

_MEANINGS = {
    "gained": "Only B raised these.",
    "lost": "Only A raised these. The scores and reasons are A's.",
    "earlier": "B raised these sooner than A.",
    "later": "B raised these later than A.",
    "regrouped": "These campaigns alerted at the same time, with other members.",
}
_ITEMS_SHOWN = 5
_ROWS_IN_TERMINAL, _ROWS_ON_PAGE = 10, 1000  # For each change and kind.


def report_of(diff: dict[str, Any], *, on_page: bool) -> Report:
    most = _ROWS_ON_PAGE if on_page else _ROWS_IN_TERMINAL
    totals = {change: len(diff[change]) for change in CHANGES}
    outcome = ", ".join(f"{count:,} {change}" for change, count in totals.items() if count)
    lead = f"From A ({diff['a']['state']}) to B ({diff['b']['state']}). "
    lead += f"The alerts differ: {outcome}." if diff["differ"] else "The alerts are the same."
    for side in ("a", "b"):
        if not diff[side]["model"]:
            lead += f" {side.upper()} has no checkpoint: it has only just begun, or it failed."
    simulated = diff["a"]["simulated"] or diff["b"]["simulated"]
    sections = [_causes(diff["causes"]), _counts(diff["counts"])]
    sections += [_listed(change, diff, most) for change in CHANGES if diff[change]]
    facts = {change.capitalize(): f"{count:,}" for change, count in totals.items()}
    return Report("Two runs compared" + " (with simulated events)" * simulated, lead, sections, facts)


def _causes(causes: list[dict[str, Any]]) -> Section:
    title = "What differed between the runs"
    if not causes:
        return Section(title, ["Nothing: they had the same model, input and policy."])
    rows = [[cause["what"], _value(cause["a"]), _value(cause["b"])] for cause in causes]
    return Section(title, [Table(("what", "A", "B"), rows, text_columns=3)])


def _value(value: object) -> str:
    if isinstance(value, list):
        more = f", and {len(value) - _ITEMS_SHOWN:,} more" * (len(value) > _ITEMS_SHOWN)
        return ", ".join(map(_value, value[:_ITEMS_SHOWN])) + more or "none"
    return "not set" if value is None else value if isinstance(value, str) else json.dumps(value)


def _counts(counts: dict[str, dict[str, int]]) -> Section:
    names = ("a", "b", *CHANGES, "same")
    rows = [[kind, *(f"{count[name]:,}" for name in names)] for kind, count in counts.items()]
    strong = frozenset(
        (row, names.index(name) + 1)
        for row, count in enumerate(counts.values())
        for name in CHANGES
        if count[name]
    )
    blocks: list[str | Table] = [Table(("kind", "A", "B", *names[2:]), rows, strong=strong)]
    if rescored := sum(count["rescored"] for count in counts.values()):
        blocks.append(f"Alerts that are the same but for their score: {rescored:,}.")
    return Section("Alerts by kind", blocks)


def _listed(change: str, diff: dict[str, Any], most: int) -> Section:
    blocks: list[str | Table] = [_MEANINGS[change]]
    for kind in diff["counts"]:
        if rows := [row for row in diff[change] if row["kind"] == kind]:
            caption = f"{kind}: {len(rows):,}" + f", of which {most:,} here (--json has all)" * (
                len(rows) > most
            )
            cells = [_cells(row) for row in rows[:most]]
            blocks.append(Table(("who", "when", "score", "why"), cells, caption, text_columns=4))
    return Section(change.capitalize(), blocks)


def _cells(row: dict[str, Any]) -> list[str]:
    if row["kind"] == CAMPAIGN:
        moved = "".join(f", {len(row[name]):,} {name}" for name in ("joined", "left") if row.get(name))
        who = f"{row['id']} ({len(row['accounts']):,} accounts{moved})"
    else:
        who = " ".join(row["accounts"])[:100] + (f" @{row['handle'][:64]}" if row["handle"] else "")
    when = row["at"][:19].replace("T", " ")
    if seconds := row.get("seconds"):
        when = f"{duration(abs(seconds))} {'earlier' if seconds < 0 else 'later'}, at {when}"
    return [who, when, f"{row['score']:.3f}", " · ".join(row["reasons"][:3])]
