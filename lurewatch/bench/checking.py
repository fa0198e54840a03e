"""Holds a finished replay against what was expected of it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from graphstore.batch import key_of
from lurewatch.bench.expectations import Expectation
from monitoring.reasons import explain_suspect
from monitoring.records import SUSCEPTIBLE, Alert

if TYPE_CHECKING:
    from streams.detecting.viewing import DetectorView


def check(
    expected: Sequence[Expectation], alerts: Sequence[Alert], view: "DetectorView", allowed: Collection[int]
) -> dict[str, Any]:
    """`allowed` holds the keys of the accounts that the policy allows."""
    raised: dict[str, list[Alert]] = defaultdict(list)
    for alert in alerts:
        for account in alert.accounts:
            raised[account].append(alert)
    present = view.briefs([each.account for each in expected])
    failures = []
    for each in expected:
        found = [alert for alert in raised[each.account] if alert.kind in each.kinds]
        if bool(found) != each.alerts or not (found or each.account in present):
            failures.append(_failure(each, found, view, key_of(each.account) in allowed))
    failures.sort(key=lambda failure: failure["problem"], reverse=True)
    return {"passed": not failures, "checked": len(expected), "failures": failures}


def _failure(
    expected: Expectation, found: list[Alert], view: "DetectorView", allowed: bool
) -> dict[str, Any]:
    account = view.account(expected.account)
    failure = {"account": expected.account, "handle": account and account.handle, "kinds": expected.kinds}
    if found:
        reasons = [reason for alert in found for reason in alert.reasons]
        kinds = list(dict.fromkeys(alert.kind for alert in found))
        return failure | {
            "problem": "wrongly_flagged",
            "kinds": kinds,
            "score": found[0].score,
            "reasons": reasons,
        }
    if account is None:
        reason = "The recording never names this id, or the account has been erased or evicted"
        return failure | {"problem": "absent", "score": None, "reasons": [reason]}
    if expected.kinds == (SUSCEPTIBLE,):
        reason = "No approach by a known bot put this account at enough risk"
        return failure | {"problem": "missed", "score": account.susceptibility, "reasons": [reason]}
    if account.bot_score is None:
        reasons = ["Too little is known of this account to score it"]
    else:
        opening = f"Its bot score is {account.bot_score:.3f}, and the threshold {view.health().threshold:.3f}"
        reasons = [opening, *explain_suspect(account.now, view.norms()).reasons]
    if account.label:
        reasons.insert(0, f"It has the verdict `{account.label}`, which outranks the model")
    if allowed:
        reasons.insert(0, "The policy has it on `allow`, so it raises no bot alert and joins no campaign")
    return failure | {"problem": "missed", "score": account.bot_score, "reasons": reasons}
