"""Precision, recall and time to detection of a finished replay. An account that is not listed is unknown."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from graphstore.batch import UNDATED
from graphstore.index import ABSENT
from graphstore.relation import FOREVER
from graphstore.store import GraphStore
from lurewatch.bench.truth import Truth
from monitoring.records import BOT, CAMPAIGN, KINDS, SUSCEPTIBLE, Alert


def measure(truth: Truth, alerts: Sequence[Alert], store: GraphStore) -> dict[str, Any]:
    accounts = store.accounts
    found = zip(truth, accounts.find(list(truth)).tolist(), strict=True)
    rows = {name: row for name, row in found if row != ABSENT and not accounts.table["erased"][row]}
    began = dict(zip(rows, accounts.table["first_seen"][list(rows.values())].tolist(), strict=True))
    of_kind = {kind: [alert for alert in alerts if alert.kind == kind] for kind in KINDS}
    alerted = {kind: _first_alerts(of_kind[kind]) for kind in KINDS}
    flagged = alerted[BOT].keys() | alerted[CAMPAIGN].keys()
    present = [name for name in truth if name in rows or name in flagged]  # The evicted keep their alerts.
    bots = {name for name in present if truth[name].is_bot}

    def of_accounts(*firsts: Mapping[str, float]) -> dict[str, Any]:
        caught = set[str]().union(*firsts)
        verdicts = [truth[name].is_bot if name in truth else None for name in caught]
        delays = []
        for name in bots.intersection(caught, began):
            # A campaign's alert may be older than a member who joined it later.
            waits = (first[name] - began[name] for first in firsts if name in first)
            delays.append(min((wait for wait in waits if wait >= 0), default=np.inf))
        return _figures(verdicts, bots, caught) | {"seconds_to_detection": _delays(delays)}

    kinds: dict[str, set[str]] = {}
    for name in bots:
        if kind := truth[name].kind:
            kinds.setdefault(kind, set()).add(name)
    return {
        "listed": len(truth),
        "absent": len(truth) - len(present),
        "bots": len(bots),
        "humans": len(present) - len(bots),
        "alerts": {
            BOT: of_accounts(alerted[BOT]),
            CAMPAIGN: _of_campaigns(of_kind[CAMPAIGN], truth, bots, began)
            | {"member_precision": of_accounts(alerted[CAMPAIGN])["precision"]},
            SUSCEPTIBLE: _of_warnings(alerted[SUSCEPTIBLE], truth, rows, store),
        },
        "flagged": of_accounts(alerted[BOT], alerted[CAMPAIGN]),
        "bot_kinds": {
            kind: {
                "accounts": len(names),
                "recall": len(names.intersection(flagged)) / len(names),
                **{by: len(names.intersection(alerted[by])) for by in (BOT, CAMPAIGN)},
            }
            for kind, names in sorted(kinds.items())
        },
    }


def _first_alerts(alerts: Sequence[Alert]) -> dict[str, float]:
    latest_first = sorted(alerts, key=lambda alert: -alert.at)
    return {account: alert.at for alert in latest_first for account in alert.accounts}


def _figures(verdicts: Sequence[bool | None], wanted: set[str], caught: Collection[str]) -> dict[str, Any]:
    counts, found = Counter(verdicts), len(wanted.intersection(caught))
    judged = counts[True] + counts[False]
    return {
        "right": counts[True],
        "wrong": counts[False],
        "unknown": counts[None],
        "precision": counts[True] / judged if judged else None,
        "found": found,
        "to_find": len(wanted),
        "recall": found / len(wanted) if wanted else None,
    }


def _delays(seconds: Sequence[float]) -> dict[str, float] | None:
    """An account with no dated event of its own before the alert has no delay."""
    known = [each for each in seconds if 0 <= each < np.inf]
    if not known:
        return None
    median, p90 = np.quantile(known, [0.5, 0.9]).round(3).tolist()
    return {"median": median, "p90": p90}


def _of_campaigns(
    campaigns: Sequence[Alert], truth: Truth, bots: set[str], began: Mapping[str, float]
) -> dict[str, Any]:
    """A campaign is right if most of its listed members are bots. It began when the first of those did."""
    verdicts: list[bool | None] = []
    delays = []
    for alert in campaigns:
        listed = [name for name in alert.accounts if name in truth]
        guilty = bots.intersection(listed)
        verdicts.append(2 * len(guilty) > len(listed) if listed else None)
        if verdicts[-1]:
            delays.append(alert.at - min(began.get(name, np.inf) for name in guilty))
    return _figures(verdicts, bots, _first_alerts(campaigns)) | {"seconds_to_detection": _delays(delays)}


def _of_warnings(
    warned: Mapping[str, float], truth: Truth, rows: Mapping[str, int], store: GraphStore
) -> dict[str, Any]:
    """A warning is right if a listed human goes on to follow back a listed bot."""
    is_bot, is_human = np.zeros((2, len(store.accounts) + 1), bool)  # The last stands for ABSENT.
    for name, row in rows.items():
        (is_bot if truth[name].is_bot else is_human)[row] = True
    source, person = store.follows.links["ends"].T
    approaches = is_bot[source] & is_human[person]
    # Whoever was followed only by humans and unknown accounts may have met a bot that is not listed.
    doubtful = set(np.setdiff1d(person[~is_bot[source] & ~is_human[source]], person[approaches]).tolist())
    bot, person = source[approaches], person[approaches]
    approached_at, followed_at = store.first_followed(bot, person), store.first_followed(person, bot)
    back = (approached_at > UNDATED) & (approached_at <= followed_at) & (followed_at < FOREVER)
    trapped, leads = set(), dict[str, float]()
    for at, row in sorted(zip(followed_at[back].tolist(), person[back].tolist(), strict=True)):
        trapped.add(name := store.accounts.name(row))
        if at >= warned.get(name, np.inf):
            leads.setdefault(name, at - warned[name])
    verdicts = [name in leads if name in rows and rows[name] not in doubtful else None for name in warned]
    return _figures(verdicts, trapped, leads) | {"seconds_of_lead": _delays(list(leads.values()))}
