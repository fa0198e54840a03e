"""What the desk returns. Times are Unix seconds, in fields named `at` or ending in `_at`."""

from typing import Generic, TypeVar

from msgspec import Struct

from monitoring.budget import Budget
from monitoring.readings import Readings
from monitoring.records import Alert, Norm
from monitoring.views import Brief, Health, PostView, Reach, Surroundings

Item = TypeVar("Item")


class Page(Struct, Generic[Item], frozen=True):
    """Part of a list. `next` is the offset of the page after it, or null on the last."""

    items: list[Item]
    total: int
    next: int | None


class Claim(Struct, frozen=True):
    case: str
    moderator: str
    expires_at: float


class CaseRow(Struct, frozen=True):
    """A case. A campaign's has the campaign's id, and no account."""

    id: str
    kind: str
    account: str | None
    handle: str | None
    status: str
    """`open`, `folded`, `hidden`, `confirmed`, `dismissed`, `closed` or `acknowledged`."""
    score: float | None
    size: int
    """How many accounts it is about."""
    at: float
    version: int
    """Send it with a verdict, which is then refused if someone else has given one since."""
    reasons: list[str]
    raised: bool
    """Whether confirmed bots have lifted it to the top. The first reasons say how."""
    sampled: bool
    """Whether it was drawn at random, so that its verdict counts towards the estimates."""
    renewed: bool
    """Whether the account has alerted again, on new evidence."""
    alert: str | None
    """The id of its latest alert. An associate or a sample may have none."""
    claim: Claim | None
    campaign: str | None = None
    """For a person at risk, the campaign of their latest alert."""
    outcome: str | None = None
    """What overtook that alert: `followed_back`, `wait_ran_out`, `bot_cleared` or `no_target`."""


class Queue(Struct, frozen=True):
    """A page of cases. `token` differs whenever the list may."""

    items: list[CaseRow]
    total: int
    next: int | None
    token: str


class AuditEntry(Struct, frozen=True):
    """One thing that a moderator did. After an erasure, it no longer says to whom."""

    id: int
    at: float
    moderator: str
    action: str
    """`verdict`, `undo`, `acknowledge`, `erase` or `model`."""
    label: str | None
    """A verdict's label, or what a change of model did."""
    accounts: int
    """How many it applied to, apart from the `opposed`."""
    account: str | None
    campaign: str | None
    note: str
    undoes: int | None
    undone_by: int | None
    opposed: int = 0
    """The exceptions that a campaign's verdict gave the opposite label, and that are not erased."""


class Estimate(Struct, frozen=True):
    """A share with its 95% interval. All three are null until `needed` more draws have verdicts."""

    value: float | None
    low: float | None
    high: float | None
    judged: int
    needed: int
    text: str


class DayCount(Struct, frozen=True):
    """The alerts of the UTC day that starts at `at`."""

    at: float
    bot: int
    campaign: int
    susceptible: int


class Overview(Struct, frozen=True):
    health: Health
    readings: Readings
    alerts: dict[str, int]
    """By kind."""
    open_cases: dict[str, int]
    """By kind, within the budget or not."""
    cases: dict[str, int]
    """Cases of bots and campaigns by status, where `open` is the queue and `waiting` is past the budget."""
    daily_budget: Budget
    days: list[DayCount]
    """Oldest first and without gaps, up to the latest day that has an alert."""
    newest: list[CaseRow]
    """The cases of bots and campaigns that alerted last."""
    precision: Estimate
    recall: Estimate
    token: str


class ScoreAt(Struct, frozen=True):
    at: float
    score: float


class AccountReport(Struct, frozen=True):
    """An account as it is now, with the alerts as they stood."""

    account: str
    handle: str | None
    name: str | None
    bio: str | None
    url: str | None
    created_at: float | None
    status: str | None
    label: str | None
    known_bot: bool
    bot_score: float | None
    susceptibility: float | None
    target_class: str | None
    automated: bool
    votes: list[float]
    neighbours: int
    bot_neighbours: int
    features: dict[str, float]
    reasons: list[str]
    norms: dict[str, Norm]
    """Those that the reasons quote."""
    history: list[ScoreAt]
    activity: list[int]
    """Recent posts, follows and likes in each hour of the week, from Monday 00:00 UTC."""
    posts: list[PostView]
    surroundings: Surroundings
    version: int
    """To send with a verdict, whether or not it has a case."""
    case: CaseRow | None
    """Its case as a suspected bot."""
    at_risk_case: CaseRow | None
    alerts: list[Alert]
    verdicts: list[AuditEntry]
    """Newest first, with undos and the verdicts on its campaigns."""
    campaigns: list[CaseRow]


class Member(Struct, frozen=True):
    account: str
    handle: str | None
    bot_score: float | None
    label: str | None
    known_bot: bool
    excepted: bool
    """Whether the campaign's standing verdict left it out."""
    new: bool
    """Whether it joined after that verdict."""


class Occasion(Struct, frozen=True):
    """One thing that members did together. `post` is null once it is deleted or no longer held."""

    signal: str
    at: float
    members: int
    seconds: float
    post: PostView | None
    target: Brief | None


class PersonAtRisk(Struct, frozen=True):
    """Someone whom known bots or a campaign are approaching. They have done nothing wrong."""

    account: str
    handle: str | None
    chance: float
    """That they follow back."""
    campaign: str | None
    approached_at: float
    bots: list[Brief]
    reasons: list[str]
    acknowledged: AuditEntry | None


class CampaignSummary(Struct, frozen=True):
    id: str
    accounts: list[str]
    signals: dict[str, int]
    first_at: float
    last_at: float
    score: float
    case: CaseRow


class CampaignReport(CampaignSummary, frozen=True):
    """`members` is in the order of `accounts`, and each tie is two positions in it and a weight."""

    members: list[Member]
    ties: list[tuple[int, int, float]]
    shared: list[Occasion]
    absorbed: list[str]
    alert: Alert
    verdicts: list[AuditEntry]
    reach: Reach
    next_targets: list[PersonAtRisk]
    """The few who are likeliest to follow a member back."""


class RejectedLine(Struct, frozen=True):
    line: int
    reason: str


class Receipt(Struct, frozen=True):
    """How many events are on disk, how many were malformed, and what is wrong with the first 100 of those."""

    accepted: int
    rejected: int
    errors: list[RejectedLine]
