"""Campaigns as they grow, merge and end. Each has one case and one alert, under its own id."""

from collections.abc import Set
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from monitoring.campaign_reasons import explain_campaign
from monitoring.casework import alerts, status, tombstones
from monitoring.records import CAMPAIGN, Alert, Campaign

decode = msgspec.json.Decoder(Campaign).decode


def resolve(connection: Connection, identity: str) -> str:
    """The id under which a campaign lives on. Any other id is returned as it is."""
    row = connection.execute("SELECT successor FROM former_campaigns WHERE id = ?", (identity,)).fetchone()
    return row[0] if row and row[0] else identity


def find(connection: Connection, identity: str) -> Campaign | None:
    row = connection.execute("SELECT body FROM campaigns WHERE id = ?", (resolve(connection, identity),))
    return next((decode(body) for (body,) in row.fetchall()), None)


def ranked(connection: Connection, limit: int, offset: int) -> list[Campaign]:
    rows = connection.execute(
        "SELECT body FROM campaigns JOIN (SELECT id, score FROM cases INDEXED BY cases_of_campaigns"
        " WHERE kind = 'campaign' ORDER BY score DESC, id LIMIT ? OFFSET ?) USING (id)"
        " ORDER BY score DESC, id",
        (limit, offset),
    )
    return [decode(body) for (body,) in rows]


def put(connection: Connection, campaign: Campaign, *, at: float, model: str) -> None:
    if resolve(connection, campaign.id) != campaign.id:
        return  # A resumed run has not yet come to the merger.
    campaign = _without(campaign, tombstones.buried(connection, [*campaign.accounts, *_targets(campaign)]))
    if not campaign.accounts:
        drop(connection, campaign.id)
        return
    stored = find(connection, campaign.id)
    if stored == campaign:
        return
    if stored is None:
        _open(connection, campaign, at, model)
    _save(connection, campaign)
    for absorbed in campaign.absorbed:
        if absorbed != campaign.id and resolve(connection, absorbed) != campaign.id:
            _absorb(connection, absorbed, campaign.id)


def drop(connection: Connection, identity: str) -> None:
    """Remove its case and alert. Its members get their own cases back, and keep their verdicts."""
    if connection.execute("DELETE FROM cases WHERE id = ? AND kind = 'campaign'", (identity,)).rowcount:
        connection.execute("INSERT OR IGNORE INTO former_campaigns (id) VALUES (?)", (identity,))
        status.refresh(connection, _set_members(connection, identity, set()))


def forget(connection: Connection, accounts: Set[str]) -> None:
    """Take erased accounts out of every campaign that they belong to, or that aimed at them."""
    query = """
        SELECT campaign FROM members WHERE account = :account AND present
        UNION SELECT campaign FROM campaign_targets WHERE account = :account"""
    found = {row[0] for account in accounts for row in connection.execute(query, {"account": account})}
    for identity in sorted(found):
        campaign = find(connection, identity)
        if campaign and (rest := _without(campaign, accounts)).accounts:
            _save(connection, rest)
        else:
            drop(connection, identity)
    connection.executemany("DELETE FROM members WHERE account = ?", zip(accounts))


def _open(connection: Connection, campaign: Campaign, at: float, model: str) -> None:
    evidence = {
        "members": len(campaign.accounts),
        "signals": campaign.signals,
        "first_at": campaign.first_at,
        "last_at": campaign.last_at,
    }
    alert = Alert(campaign.id, CAMPAIGN, at, [], campaign.score, explain_campaign(campaign), model, evidence)
    alerts.store(connection, [alert])
    if connection.execute("DELETE FROM former_campaigns WHERE id = ?", (campaign.id,)).rowcount:
        # It was counted before it was dropped.
        connection.execute("UPDATE tallies SET raised = raised - 1 WHERE kind = 'campaign'")


def _save(connection: Connection, campaign: Campaign) -> None:
    connection.execute(
        "INSERT INTO campaigns VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
        (campaign.id, msgspec.json.encode(campaign)),
    )
    connection.execute(
        "UPDATE cases SET score = ?, size = ?, reasons = ? WHERE id = ?",
        (campaign.score, len(campaign.accounts), "\n".join(explain_campaign(campaign)), campaign.id),
    )
    connection.execute("DELETE FROM campaign_targets WHERE campaign = ?", (campaign.id,))
    connection.executemany(
        "INSERT INTO campaign_targets VALUES (?, ?)", [(campaign.id, target) for target in _targets(campaign)]
    )
    if moved := _set_members(connection, campaign.id, set(campaign.accounts)):
        status.refresh(connection, moved, [campaign.id])


def _set_members(connection: Connection, identity: str, accounts: set[str]) -> list[str]:
    """Returns those who came or went."""
    rows = connection.execute("SELECT account FROM members WHERE campaign = ? AND present", (identity,))
    moved = sorted(accounts ^ {account for (account,) in rows})
    revision = status.revise(connection)
    connection.executemany(
        "INSERT INTO members (campaign, account, joined) VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET present = NOT present, folded = 0",
        [(identity, account, revision) for account in moved],
    )
    return moved


def _absorb(connection: Connection, absorbed: str, survivor: str) -> None:
    # Whoever was working on it keeps the work.
    connection.execute("UPDATE OR IGNORE claims SET case_id = ? WHERE case_id = ?", (survivor, absorbed))
    drop(connection, absorbed)
    connection.execute("INSERT OR REPLACE INTO former_campaigns VALUES (?, ?)", (absorbed, survivor))
    connection.execute("UPDATE former_campaigns SET successor = ? WHERE successor = ?", (survivor, absorbed))
    status.refresh(connection, [], [survivor])  # It has inherited exceptions.


def _targets(campaign: Campaign) -> set[str]:
    return {shared.target for shared in campaign.shared if shared.target is not None}


def _without(campaign: Campaign, erased: Set[str]) -> Campaign:
    if not erased:
        return campaign
    kept = [old for old, account in enumerate(campaign.accounts) if account not in erased]
    place = {old: new for new, old in enumerate(kept)}
    return replace(
        campaign,
        accounts=[campaign.accounts[old] for old in kept],
        ties=[(place[a], place[b], weight) for a, b, weight in campaign.ties if a in place and b in place],
        shared=[
            replace(shared, target=None, post=None) if shared.target in erased else shared
            for shared in campaign.shared
        ],
    )
