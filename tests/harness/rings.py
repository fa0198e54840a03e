"""A ring that acts in waves, for the tests that need a campaign."""

from itertools import pairwise

from tests.harness.events import HOUR, follow, post, profile

SLOGANS = (
    "Claim your harbour token before the tide turns tonight",
    "Nobody will tell you about this quiet little windfall",
    "Seven savers doubled their wallets with one odd trick",
    "The last seats on the golden ferry are going right now",
    "Banks hate the lantern method and here is the reason",
    "Wake up richer with the orchard plan that never sleeps",
)


def ring(members):
    events = [profile(0, member, handle=f"handle-of-{place}-x") for place, member in enumerate(members)]
    events += [follow(1, member, other) for member, other in pairwise(members)]
    for wave, slogan in enumerate(SLOGANS):
        for place, member in enumerate(members):
            at = (1 + 3 * wave) * HOUR + place
            events.append(post(at, member, slogan, urls=[f"https://ring.example/{wave}"]))
    return events


def crowd(size=60):
    """People who post alone, so that the ring's waves stand out."""
    return [
        post(1200 * turn + person, f"person{person}", f"note{person} on day{turn} item{person * turn}")
        for person in range(size)
        for turn in range(person % 7, 54, 7)
    ]


def in_order(*groups):
    return sorted((event for group in groups for event in group), key=lambda event: event["at"])
