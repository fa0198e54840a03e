"""Turns a high score into an alert, with its reasons and frozen evidence."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from msgspec.structs import asdict, replace

from monitoring.reasons import BOT_RULES, Explanation, explain_approach, explain_suspect
from monitoring.records import BOT, SUSCEPTIBLE, Alert, Approach, Norm, Suspect
from monitoring.rules import find

INFERRED_FEATURES = frozenset(
    {"sentiment", "sentiment_ratio", "anger", "fear", "joy", "sadness", "disgust", "dominant_trait"}
)
"""Guesses at mood and personality. Models may use them, but no alert records them about anyone."""

_ABUSE_RULES = tuple(rule for rule in BOT_RULES if rule.abuse)
# Checkpoints hold these bits, so a new topic goes at the end.
_ABUSE_TOPICS = ("following", "churn", "repetition", "advertising", "mentions")


def alert_id(kind: str, account: str, round: int = 0) -> str:
    """The same in every run, which is what makes writing an alert twice harmless."""
    prefix = f"{kind}#{round}" if round else kind
    return blake2b(f"{prefix}:{account}".encode(), digest_size=8).hexdigest()


def abuse_topics(features: Mapping[str, float]) -> int:
    """A bit for each kind of abuse that the account shows. Norms play no part, as they drift."""
    topics = {finding.rule.topic for finding in find(_ABUSE_RULES, features, {})}
    return sum(1 << _ABUSE_TOPICS.index(topic) for topic in topics)


def bot_alert(
    suspect: Suspect, norms: Mapping[str, Norm], *, at: float, model: str, round: int = 0
) -> Alert | None:
    """The alert for an account past the threshold, or None if it is openly automated and does no harm.

    A `round` other than 0 marks new evidence against a dismissed account, and gives the alert its own id.
    """
    explanation = explain_suspect(suspect, norms)
    if suspect.automated and not explanation.abuse:
        return None
    evidence = _evidence(suspect, explanation) | {
        "votes": list(suspect.votes),
        "automated": suspect.automated,
        "neighbours": suspect.neighbours,
        "bot_neighbours": suspect.bot_neighbours,
    }
    if round:
        evidence["round"] = round
    return _alert(BOT, suspect.account, at, suspect.score, explanation, model, evidence)


def susceptible_alert(
    approach: Approach, norms: Mapping[str, Norm], *, at: float, model: str, round: int = 0
) -> Alert:
    """The alert for a person at risk. It counts the bots and names none, so erasing one leaves no trace.

    `round` is how many such alerts they have had before.
    """
    explanation = explain_approach(approach, norms)
    evidence = _evidence(approach, explanation) | {
        "bots": len(set(approach.bots)),
        "learned": approach.learned,
        "friends": approach.friends,
        "trapped_friends": approach.trapped_friends,
        "follow_backs": approach.follow_backs,
    }
    if round:
        evidence["round"] = round
    alert = _alert(SUSCEPTIBLE, approach.account, at, approach.chance, explanation, model, evidence)
    return replace(alert, campaign=approach.campaign)


def observed(features: Mapping[str, float]) -> dict[str, float]:
    """The features that may be kept or shown: all but the inferred ones."""
    return {name: value for name, value in features.items() if name not in INFERRED_FEATURES}


def _evidence(subject: Suspect | Approach, explanation: Explanation) -> dict[str, Any]:
    norms = {name: asdict(norm) for name, norm in explanation.norms.items()}
    return {"handle": subject.handle, "features": observed(subject.features), "norms": norms}


def _alert(
    kind: str,
    account: str,
    at: float,
    score: float,
    explanation: Explanation,
    model: str,
    evidence: dict[str, Any],
) -> Alert:
    identity = alert_id(kind, account, evidence.get("round", 0))
    return Alert(identity, kind, at, [account], score, explanation.reasons, model, evidence)
