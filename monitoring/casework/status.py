"""A case's status follows from verdicts, alerts and campaigns, and is worked out here alone.

Writers change those facts and then call `refresh`. So an undo, or a write that comes twice, needs no logic
of its own.
"""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from monitoring.records import BOT, HUMAN, NO_LABEL
from monitoring.wording import count, number

NEXT_VERSION = "(SELECT revision + 1 FROM counters)"
SETTLED = {BOT: "confirmed", HUMAN: "dismissed"}

_STANDING = "FROM verdicts WHERE account = {} AND NOT undone ORDER BY at DESC, entry DESC LIMIT 1"
_ACCOUNT_CASES = """
    SELECT number, kind, status, renewals, lift > 0, alert IS NULL AND stratum NOT NULL,
        EXISTS (SELECT 1 FROM members WHERE account = subject AND folded),
        EXISTS (SELECT 1 FROM acknowledgements WHERE account = subject), outcome,
        kind = 'bot' AND alert NOT NULL
    FROM cases WHERE subject = ? AND kind != 'campaign'"""
_MEMBERS = f"""
    SELECT account, joined, folded, (SELECT nullif(label, 'none') {_STANDING.format("members.account")})
    FROM members WHERE campaign = ? AND present"""
_EXCEPTIONS = """
    SELECT account FROM campaign_verdicts JOIN exceptions USING (entry)
    WHERE campaign IN (SELECT :campaign UNION SELECT id FROM former_campaigns WHERE successor = :campaign)
        AND NOT undone AND NOT EXISTS (
            SELECT 1 FROM verdicts AS later JOIN campaign_verdicts USING (entry)
            WHERE later.account = exceptions.account AND later.entry > exceptions.entry AND NOT later.undone
        )"""


class Standing(NamedTuple):
    """The verdict that stands on an account."""

    label: str = NO_LABEL
    at: float = 0.0
    renewals: int = 0
    """How often there had been new evidence when it was given."""
    entry: int = 0
    """In the audit log. A recording's label has none."""


class CampaignVerdict(NamedTuple):
    label: str
    seen: int


def standing(connection: Connection, account: str) -> Standing:
    query = f"SELECT label, at, renewals, entry {_STANDING.format('?')}"
    row = connection.execute(query, (account,)).fetchone()
    return Standing(*row) if row else Standing()


def campaign_verdict(connection: Connection, campaign: str) -> CampaignVerdict | None:
    row = connection.execute(
        "SELECT label, seen FROM campaign_verdicts WHERE campaign = ? AND NOT undone"
        " ORDER BY entry DESC LIMIT 1",
        (campaign,),
    ).fetchone()
    return CampaignVerdict(*row) if row else None


def exceptions(connection: Connection, campaign: str) -> set[str]:
    """Those left out of a verdict on it, or on one that it absorbed, and covered by no later one."""
    return {account for (account,) in connection.execute(_EXCEPTIONS, {"campaign": campaign})}


def revise(connection: Connection) -> int:
    """Note a change, and return a revision later than every version handed out so far."""
    ((revision,),) = connection.execute("UPDATE counters SET revision = revision + 1 RETURNING revision")
    return int(revision)


def campaigns_of(connection: Connection, accounts: Iterable[str]) -> list[str]:
    query = "SELECT campaign FROM members WHERE account = ? AND present"
    return sorted({campaign for account in accounts for (campaign,) in connection.execute(query, (account,))})


def refresh(connection: Connection, accounts: Iterable[str], campaigns: Iterable[str] = ()) -> None:
    """Bring these accounts' cases up to date, and these campaigns' with their members'."""
    refolded = [account for campaign in campaigns for account in _refresh_campaign(connection, campaign)]
    for account in dict.fromkeys([*accounts, *refolded]):
        _refresh_account(connection, account)


def _refresh_account(connection: Connection, account: str) -> None:
    verdict = standing(connection, account)
    rows = connection.execute(_ACCOUNT_CASES, (account,)).fetchall()
    known_bot = verdict.label == BOT or (verdict.label != HUMAN and any(alerted for *_, alerted in rows))
    for case, kind, was, renewals, lifted, only_sampled, folded, acknowledged, outcome, _ in rows:
        if kind != BOT:
            # A bot is nobody's target.
            status = "closed" if known_bot or outcome else "acknowledged" if acknowledged else "open"
        elif verdict.label == BOT or (verdict.label == HUMAN and renewals <= verdict.renewals):
            status = SETTLED[verdict.label]
        elif lifted:
            status = "open"
        else:
            status = "sampled" if only_sampled else "folded" if folded else "open"
        if status != was:
            connection.execute(
                f"UPDATE cases SET status = ?, version = {NEXT_VERSION} WHERE number = ?", (status, case)
            )


def _refresh_campaign(connection: Connection, campaign: str) -> list[str]:
    """Returns the members that have folded into it, or out of it."""
    members = connection.execute(_MEMBERS, (campaign,)).fetchall()
    labels = [label for *_, label in members]
    verdict, excepted = campaign_verdict(connection, campaign), exceptions(connection, campaign)
    undecided = [joined for account, joined, _, label in members if not label and account not in excepted]
    if verdict is None:
        status = "open" if undecided else "closed"
    else:
        status = "open" if any(joined > verdict.seen for joined in undecided) else SETTLED[verdict.label]
    confirmed = labels.count(BOT) if status == "open" else 0
    reason = f"moderators have confirmed {number(confirmed)} of its {count(len(members), 'account')}"
    connection.execute(
        f"UPDATE cases SET status = ?, lift = ?, lift_reasons = ?, version = {NEXT_VERSION} WHERE id = ?",
        (status, confirmed / max(len(members), 1), reason if confirmed else "", campaign),
    )
    refolded = [
        account
        for account, _, folded, _ in members
        if folded != (status == "open" and account not in excepted)
    ]
    connection.executemany(
        "UPDATE members SET folded = NOT folded WHERE campaign = ? AND account = ?",
        [(campaign, account) for account in refolded],
    )
    return refolded
