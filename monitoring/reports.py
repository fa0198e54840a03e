"""Pages that join the cases with the graph.

The graph is never read while the database is held: a pipeline takes the two in the other order.
"""

from collections.abc import Mapping
from sqlite3 import Connection

from msgspec.structs import asdict, replace

from monitoring.casework import alerts, audit, campaigns, listing, status, tombstones
from monitoring.database import Database
from monitoring.errors import NotFoundError
from monitoring.policy import alert_id, observed
from monitoring.reasons import explain_approach, explain_suspect
from monitoring.records import BOT, NO_LABEL, SUSCEPTIBLE, Campaign, Shared
from monitoring.results import (
    AccountReport,
    AuditEntry,
    CampaignReport,
    CampaignSummary,
    CaseRow,
    Member,
    Occasion,
    PersonAtRisk,
    ScoreAt,
)
from monitoring.views import Brief, GraphView, Surroundings

POSTS_SHOWN = 20
NEIGHBOURS_SHOWN = 40
VERDICTS_SHOWN = 50
TARGETS_SHOWN = 5
_PROFILE = ("account", "handle", "name", "bio", "url", "created_at", "status", "bot_score", "activity")


def account_report(database: Database, graph: GraphView, account: str, now: float) -> AccountReport:
    view = graph.account(account)
    if view is None:
        raise NotFoundError(f"there is no account {account!r}")
    around, posts = graph.surroundings(account, NEIGHBOURS_SHOWN), graph.posts(account, POSTS_SHOWN)
    explanation = explain_suspect(view.now, graph.norms())
    explained = view.bot_score is not None
    with database.snapshot() as connection:
        named = [
            account,
            *(brief.account for brief in around.accounts),
            *(p.target for p in posts if p.target),
        ]
        erased = tombstones.buried(connection, named)
        if account in erased:
            raise NotFoundError(f"there is no account {account!r}")
        rows = listing.rows(connection, [alert_id(BOT, account), alert_id(SUSCEPTIBLE, account)], now)
        cases = {row.kind: row for row in rows}
        brief = _judged(connection, Brief(account, view.handle, view.bot_score, view.label, view.known_bot))
        (revision,) = connection.execute(
            "SELECT coalesce(max(revision), 0) FROM verdicts WHERE account = ?", (account,)
        ).fetchone()
        return AccountReport(
            **{name: getattr(view, name) for name in _PROFILE},
            label=brief.label,
            known_bot=brief.known_bot,
            susceptibility=view.susceptibility,
            target_class=view.target_class,
            automated=view.now.automated,
            votes=view.now.votes,
            neighbours=view.now.neighbours,
            bot_neighbours=view.now.bot_neighbours,
            features=observed(view.now.features),
            reasons=explanation.reasons if explained else [],
            norms=explanation.norms if explained else {},
            history=[ScoreAt(*point) for point in view.history],
            posts=[replace(post, target=None) if post.target in erased else post for post in posts],
            surroundings=Surroundings(
                [_judged(connection, each) for each in around.accounts if each.account not in erased],
                [link for link in around.links if erased.isdisjoint((link.account, link.target))],
            ),
            version=max([revision, *(row.version for row in rows)]),
            case=scored(cases[BOT], {account: brief}) if BOT in cases else None,
            at_risk_case=cases.get(SUSCEPTIBLE),
            alerts=alerts.of_account(connection, account),
            verdicts=audit.newest(connection, account=account, limit=VERDICTS_SHOWN)[0],
            campaigns=listing.rows(connection, status.campaigns_of(connection, [account]), now),
        )


def campaign_summary(campaign: Campaign, case: CaseRow) -> CampaignSummary:
    return CampaignSummary(
        campaign.id,
        campaign.accounts,
        campaign.signals,
        campaign.first_at,
        campaign.last_at,
        campaign.score,
        case,
    )


def campaign_report(database: Database, graph: GraphView, identity: str, now: float) -> CampaignReport:
    with database.snapshot() as connection:
        campaign = campaigns.find(connection, identity)
        alert = alerts.find(connection, campaigns.resolve(connection, identity))
        if campaign is None or alert is None:
            raise NotFoundError(f"there is no campaign {identity!r}")
        (case,) = listing.rows(connection, [campaign.id], now)
        verdicts, _ = audit.newest(connection, campaign=campaign.id, limit=VERDICTS_SHOWN)
        verdict = status.campaign_verdict(connection, campaign.id)
        excepted = status.exceptions(connection, campaign.id)
        joined = dict(
            connection.execute("SELECT account, joined FROM members WHERE campaign = ?", (campaign.id,))
        )
    briefs = graph.briefs(
        [*campaign.accounts, *{shared.target for shared in campaign.shared if shared.target}]
    )
    occasions = [_occasion(graph, shared, briefs) for shared in campaign.shared]
    with database.snapshot() as connection:
        erased = tombstones.buried(connection, {each.post.account for each in occasions if each.post})
        members = [
            Member(
                **asdict(_judged(connection, briefs.get(account) or Brief(account, None, None, None, False))),
                excepted=account in excepted,
                new=verdict is not None and joined[account] > verdict.seen,
            )
            for account in campaign.accounts
        ]
    return CampaignReport(
        **asdict(campaign_summary(campaign, case)),
        members=members,
        ties=campaign.ties,
        shared=[
            replace(each, post=None) if each.post and each.post.account in erased else each
            for each in occasions
        ],
        absorbed=campaign.absorbed,
        alert=alert,
        verdicts=verdicts,
        reach=graph.reach(campaign.id),
        next_targets=people_at_risk(database, graph, TARGETS_SHOWN, 0, campaign.id)[0],
    )


def people_at_risk(
    database: Database, graph: GraphView, limit: int, offset: int, campaign: str | None
) -> tuple[list[PersonAtRisk], int]:
    people, total = graph.at_risk(limit, offset, campaign)
    norms = graph.norms()
    bots = graph.briefs(sorted({bot for person in people for bot in person.bots}))
    with database.snapshot() as connection:
        erased = tombstones.buried(connection, [*bots, *(person.account for person in people)])
        return [
            PersonAtRisk(
                account=person.account,
                handle=person.handle,
                chance=person.chance,
                campaign=person.campaign,
                approached_at=person.at,
                bots=[bots[bot] for bot in person.bots if bot in bots and bot not in erased],
                reasons=explain_approach(person, norms).reasons,
                acknowledged=_acknowledgement(connection, person.account),
            )
            for person in people
            if person.account not in erased
        ], total


def scored(row: CaseRow, briefs: Mapping[str, Brief]) -> CaseRow:
    """A case that no alert opened takes its score from the graph, which may have none."""
    if row.alert is not None or row.account is None:
        return row
    brief = briefs.get(row.account)
    return replace(row, score=brief.bot_score if brief else None)


def _judged(connection: Connection, brief: Brief) -> Brief:
    """A verdict shows at once, though the detector hears of it only at its next tick."""
    if not connection.execute("SELECT 1 FROM verdicts WHERE account = ?", (brief.account,)).fetchone():
        return brief
    label = status.standing(connection, brief.account).label
    if label == NO_LABEL:
        return replace(brief, label=None, known_bot=brief.known_bot and brief.label is None)
    return replace(brief, label=label, known_bot=label == BOT)


def _occasion(graph: GraphView, shared: Shared, briefs: Mapping[str, Brief]) -> Occasion:
    post = None if shared.post is None else graph.post(shared.post)
    target = None if shared.target is None else briefs.get(shared.target)
    return Occasion(shared.signal, shared.at, shared.members, shared.seconds, post, target)


def _acknowledgement(connection: Connection, account: str) -> AuditEntry | None:
    row = connection.execute("SELECT entry FROM acknowledgements WHERE account = ?", (account,)).fetchone()
    return audit.find(connection, row[0]) if row else None
