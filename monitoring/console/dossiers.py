"""What the account and campaign pages show, worked out from the desk's reports."""

from collections import Counter
from typing import NamedTuple

from monitoring.console import charts, measures, network
from monitoring.console.formats import Profile, real_profile
from monitoring.lookups import Lookups
from monitoring.records import BOT, SUSCEPTIBLE, Alert, Norm
from monitoring.results import AccountReport, CampaignReport, Member, Occasion

HIGHLIGHTS_SHOWN = 8


class AccountDossier(NamedTuple):
    report: AccountReport
    protective: bool
    """Whether it is shown as a person to look after: no bot score, and nothing that reads as a charge."""
    judgeable: bool
    alert: Alert | None
    comparisons: list[measures.Comparison]
    threshold: float
    curve: charts.Curve | None
    activity: list[charts.Cell]
    graph: network.Network
    profile: Profile | None


class CampaignDossier(NamedTuple):
    report: CampaignReport
    members: list[Member]
    """The least bot-like first, since those are the ones to consider leaving out."""
    highlights: list[Occasion]
    timeline: charts.Timeline | None
    graph: network.Network


def of_account(desk: Lookups, report: AccountReport, *, from_at_risk: bool) -> AccountDossier:
    suspected = report.known_bot or report.case is not None or bool(report.campaigns)
    protective = not report.known_bot if from_at_risk else report.at_risk_case is not None and not suspected
    kind = SUSCEPTIBLE if protective else BOT
    alert = max((each for each in report.alerts if each.kind == kind), key=lambda each: each.at, default=None)
    frozen = alert.evidence if alert else {}
    cited = {name: Norm(**norm) for name, norm in frozen.get("norms", {}).items()} if alert else report.norms
    threshold, readings = desk.graph.health().threshold, desk.readings()
    return AccountDossier(
        report,
        protective,
        judgeable=not protective and not from_at_risk,
        alert=alert,
        comparisons=measures.compare(report.features, frozen.get("features", {}), desk.graph.norms(), cited),
        threshold=threshold,
        curve=charts.score_curve(report.history, threshold, readings.clock) if report.history else None,
        activity=charts.activity_clock(report.activity),
        graph=network.neighbourhood(report.surroundings),
        # A simulated id could be some real person's.
        profile=None if readings.simulated else real_profile(report.account, report.features),
    )


def of_campaign(report: CampaignReport) -> CampaignDossier:
    timeline = charts.timeline(report.shared) if report.shared else None
    graph = network.campaign_ties(report.members, report.ties)
    members = sorted(report.members, key=lambda member: member.bot_score or 0)
    return CampaignDossier(report, members, _highlights(report), timeline, graph)


def _highlights(report: CampaignReport) -> list[Occasion]:
    """The largest occasions, taking the signals in turn so that a frequent one does not hide the others."""
    taken: Counter[str] = Counter()
    turns = []
    for occasion in sorted(report.shared, key=lambda each: (-each.members, each.seconds)):
        turns.append((taken[occasion.signal], occasion))
        taken[occasion.signal] += 1
    return [occasion for _, occasion in sorted(turns, key=lambda turn: turn[0])[:HIGHLIGHTS_SHOWN]]
