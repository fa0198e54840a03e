"""The plain records that this package takes and gives."""

from typing import Any

from msgspec import Struct

BOT = "bot"
CAMPAIGN = "campaign"
SUSCEPTIBLE = "susceptible"
KINDS = (BOT, CAMPAIGN, SUSCEPTIBLE)
"""The kinds of alert, in the order in which they are exported."""
HUMAN = "human"
NO_LABEL = "none"
LABELS = (BOT, HUMAN, NO_LABEL)
"""What a `label` event may say. The last withdraws a verdict."""

LOCAL = "local"
"""The moderator's name when nobody gives one."""


class Norm(Struct, frozen=True):
    """The 10th, 50th and 90th percentile of a feature, over the watched accounts for which it is known.

    Reasons quote these as "9 in 10". For that to hold in a small population too, do not interpolate:
    take the observed value at or below the 10th percentile, and the one at or above the 90th.
    """

    low: float
    median: float
    high: float


class Suspect(Struct, frozen=True):
    """An account whose bot score has passed the threshold."""

    account: str
    handle: str | None
    score: float
    votes: list[float]
    """The score that each member of the forest gave."""
    features: dict[str, float]
    """Unknown ones are absent."""
    automated: bool
    """Whether the account says so itself."""
    neighbours: int
    bot_neighbours: int


class Approach(Struct, frozen=True):
    """A person whom known bots or members of campaigns have followed, and who has not followed back."""

    account: str
    handle: str | None
    chance: float
    """That they follow back the likeliest of those."""
    features: dict[str, float]
    bots: list[str]
    learned: bool
    """False while the model still ranks by the paper's prior."""
    at: float = 0.0
    """The latest of those follows."""
    campaign: str | None = None
    """That of the likeliest."""
    campaign_size: int = 0
    members: int = 0
    """How many of `bots` are in that campaign."""
    friends: int = 0
    """The people whom they follow..."""
    trapped_friends: int = 0
    """...and how many of those follow a bot."""
    follow_backs: int = 0
    """The bots that they have followed back before, and still follow."""


OUTCOMES = {
    "followed_back": "they have since followed back",
    "wait_ran_out": "the wait ran out, and they did not follow back",
    "bot_cleared": "the account that approached them has been cleared, suspended or removed",
    "no_target": "they no longer count as someone whom a bot approached",
}


class Overtaken(Struct, frozen=True):
    """The end of a person's warning."""

    account: str
    round: int
    """How many warnings they had before it."""
    outcome: str
    """One of `OUTCOMES`."""


class RunningScore(Struct, frozen=True):
    """How well the susceptibility model predicted its latest examples before it learned from them.

    A measure is null until there are both follow-backs and others to measure it on.
    """

    examples: int = 0
    measured_on: int = 0
    base_rate: float | None = None
    auc: float | None = None
    prior_auc: float | None = None
    log_loss: float | None = None
    base_rate_log_loss: float | None = None
    calibration_error: float | None = None
    learned: bool = False
    """Whether the model is in use, in place of the prior."""
    drifts: int = 0
    trapped_auc: float | None = None
    """Active or reactive against inactive. The measures above are about following back."""
    class_accuracy: float | None = None


class Alert(Struct, frozen=True):
    """What was found, as it stood at that moment."""

    id: str
    kind: str
    at: float
    """Event time, in Unix seconds."""
    accounts: list[str]
    score: float
    reasons: list[str]
    model: str
    evidence: dict[str, Any]
    campaign: str | None = None
    """For a person at risk, the id of the campaign that was approaching them."""


class Case(Struct, frozen=True):
    """An open case, with the alert that opened it."""

    account: str
    score: float
    """The latest score, which ranks the case. The alert keeps the one that it was raised with."""
    alert: Alert


class Rejected(Struct, frozen=True):
    """A malformed record: where it is, and what is wrong with it."""

    source: str
    line: int
    reason: str


class Intake(Struct, frozen=True):
    """A request's events, checked and ready for the journal."""

    lines: list[bytes]
    """Every accepted event, as native JSON."""
    accounts: list[list[str]]
    """For each line, the accounts whose erasure removes it."""
    labels: dict[str, str]
    """What the `label` events among the lines say of each account."""
    erased: list[str]
    """The accounts of the `erase` events among the lines."""
    rejected: list[Rejected]


class Shared(Struct, frozen=True):
    """One thing that members of a campaign did together. It holds no text, so a delete leaves no trace."""

    signal: str
    """One of `SIGNALS`."""
    at: float
    members: int
    seconds: float
    """From the first of them to the last."""
    post: int | None = None
    """For `GraphView.post`: a member's post with the text or link, or the post that was reposted or liked."""
    target: str | None = None
    """The account that they followed, or whose post they reposted or liked."""


SIGNALS = ("same_text", "same_link", "co_repost", "co_like", "co_follow", "signup_burst", "bot_scores")


class Campaign(Struct, frozen=True):
    """A group of accounts that act together more often than chance allows, as it stands now."""

    id: str
    """It stays the same as the campaign grows."""
    accounts: list[str]
    signals: dict[str, int]
    """For each of `SIGNALS` that applies, the occasions or, for the last two, the members."""
    first_at: float
    last_at: float
    score: float
    shared: list[Shared]
    """The latest 200 at most, oldest first."""
    ties: list[tuple[int, int, float]]
    """The strongest few hundred: two positions in `accounts`, and a weight."""
    absorbed: list[str] = []
    """Ids of the campaigns that have merged into this one."""


class Associate(Struct, frozen=True):
    """An account that closely resembles, or works with, bots that a moderator has confirmed."""

    account: str
    handle: str | None
    strength: float
    """From 0 to 1."""
    reasons: list[str]
    """In plain words, with counts. They name no account and quote no post."""
