"""What a campaign's members do together, in plain words that name no account and quote no post."""

import math

from monitoring.records import Campaign
from monitoring.wording import count, duration, number

_DEEDS = {
    "same_text": "posted the same or nearly the same text",
    "same_link": "shared the same link",
    "co_repost": "reposted the same post",
    "co_like": "liked the same post",
    "co_follow": "followed the same account",
}
_TRAITS = {"signup_burst": "signed up in a burst", "bot_scores": "scored as likely bots"}


def explain_campaign(campaign: Campaign) -> list[str]:
    """What they did most often comes first, and what they are comes last."""
    signals, size = campaign.signals, len(campaign.accounts)
    deeds = sorted((signal for signal in _DEEDS if signals.get(signal)), key=lambda signal: -signals[signal])
    reasons = [_deed(campaign, signal) for signal in deeds]
    reasons += [
        f"{number(min(signals[signal], size))} of its {count(size, 'account')} {trait}"
        for signal, trait in _TRAITS.items()
        if signals.get(signal)
    ]
    return reasons or [f"{count(size, 'account')} act together more often than chance allows"]


def _deed(campaign: Campaign, signal: str) -> str:
    reason = f"members {_DEEDS[signal]} on {count(campaign.signals[signal], 'occasion')}"
    occasions = [shared for shared in campaign.shared if shared.signal == signal]
    if not occasions:
        return reason
    largest = max(occasions, key=lambda shared: (shared.members, -shared.seconds))
    # A duration is rounded down, so it is given as "about".
    span = duration(max(math.ceil(largest.seconds), 1))
    return f"{reason}; at the most, {number(largest.members)} of them in about {span}"
