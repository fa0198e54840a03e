"""Turns a high score into an alert, with its reasons and frozen evidence."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from msgspec.structs import asdict

from monitoring.reasons import CITED_FEATURES, Explanation, explain_approach, explain_suspect
from monitoring.records import BOT, SUSCEPTIBLE, Alert, Approach, Norm, Suspect

__all__ = ["CITED_FEATURES", "INFERRED_FEATURES", "alert_id", "bot_alert", "susceptible_alert"]

INFERRED_FEATURES = frozenset(
    {"sentiment", "sentiment_ratio", "anger", "fear", "joy", "sadness", "disgust", "dominant_trait"}
)
"""Guesses at mood and personality. Models may use them, but no alert records them about anyone."""


def alert_id(kind: str, account: str) -> str:
    """The same in every run, which is what makes writing an alert twice harmless."""
    return blake2b(f"{kind}:{account}".encode(), digest_size=8).hexdigest()


def bot_alert(suspect: Suspect, norms: Mapping[str, Norm], *, at: float, model: str) -> Alert | None:
    """The alert for an account past the threshold, or None if it is openly automated and does no harm."""
    explanation = explain_suspect(suspect, norms)
    if suspect.automated and not explanation.abuse:
        return None
    evidence = _evidence(suspect, explanation) | {
        "votes": list(suspect.votes),
        "automated": suspect.automated,
        "neighbours": suspect.neighbours,
        "bot_neighbours": suspect.bot_neighbours,
    }
    return _alert(BOT, suspect.account, at, suspect.score, explanation, model, evidence)


def susceptible_alert(approach: Approach, norms: Mapping[str, Norm], *, at: float, model: str) -> Alert:
    """The alert for a person at risk. It counts the bots and names none, so erasing one leaves no trace."""
    explanation = explain_approach(approach, norms)
    evidence = _evidence(approach, explanation) | {
        "bots": len(set(approach.bots)),
        "learned": approach.learned,
    }
    return _alert(SUSCEPTIBLE, approach.account, at, approach.susceptibility, explanation, model, evidence)


def _evidence(subject: Suspect | Approach, explanation: Explanation) -> dict[str, Any]:
    features = dict(subject.features)
    for name in INFERRED_FEATURES:
        features.pop(name, None)
    norms = {name: asdict(norm) for name, norm in explanation.norms.items()}
    return {"handle": subject.handle, "features": features, "norms": norms}


def _alert(
    kind: str,
    account: str,
    at: float,
    score: float,
    explanation: Explanation,
    model: str,
    evidence: dict[str, Any],
) -> Alert:
    return Alert(alert_id(kind, account), kind, at, [account], score, explanation.reasons, model, evidence)
