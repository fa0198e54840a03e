"""The moderators' dashboard: how much work there is, and how far the alerts can be trusted."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from monitoring.grafana.panels import Panel, bands, dashboard, figure, graph, simulation_mark, state
from monitoring.wording import DAY


def moderators() -> Dashboard:
    rows = {"Now": _now(), "The queue": _queue(), "Bot scores": _bots(), "People at risk": _people()}
    return dashboard("moderators", "6h", rows)


def _now() -> list[Panel]:
    open_cases = 'max(lurewatch_open_cases{{kind="{}"}})'.format
    return [
        simulation_mark(),
        figure("Open campaigns", "Groups that act together, and await a verdict.", open_cases("campaign")),
        figure("Open bot cases", "In the queue, or waiting for room in it.", open_cases("bot")),
        figure("People at risk", "Approached by a bot, and not yet seen to.", open_cases("susceptible")),
        figure(
            "Oldest open campaign",
            "Its age on the stream's clock.",
            'max(lurewatch_oldest_open_case_age_seconds{kind="campaign"})',
            "s",
            warn_from=DAY,
        ),
        figure(
            "Precision",
            "The share of bot alerts that are right, from verdicts on random draws.",
            'max(lurewatch_verdict_precision_ratio{estimate="value"})',
            "percentunit",
            unknown="needs 10 draws",
        ),
    ]


def _queue() -> list[Panel]:
    return [
        graph(
            "Alerts in the past hour",
            "Raised by the detector, whatever became of their cases.",
            {"{{kind}}": "round(max by (kind) (increase(lurewatch_alerts_total[1h])))"},
        ).span(12),
        graph(
            "Open cases",
            "A bot in an open campaign is not counted: the campaign stands for it.",
            {"{{kind}}": "max by (kind) (lurewatch_open_cases)"},
        ).span(12),
        graph(
            "Oldest open case",
            "On the stream's clock. Bot cases beyond the daily budget can wait for long.",
            {"{{kind}}": "max by (kind) (lurewatch_oldest_open_case_age_seconds)"},
            "s",
        ).span(12),
        graph(
            "Settled cases",
            "Moderators work from the top, so these counts are no measure of precision.",
            {
                "{{kind}}, confirmed": 'max by (kind) (lurewatch_confirmed_cases{kind!="susceptible"})',
                "{{kind}}, dismissed": 'max by (kind) (lurewatch_dismissed_cases{kind!="susceptible"})',
            },
        ).span(12),
    ]


def _bots() -> list[Panel]:
    return [
        bands(
            "Accounts by bot score",
            "Accounts with too little evidence have no score.",
            "lurewatch_accounts_by_bot_score",
        ),
        graph(
            "Precision, with its 95% interval",
            "Empty until ten randomly drawn bot alerts have a verdict.",
            {"{{estimate}}": "max by (estimate) (lurewatch_verdict_precision_ratio)"},
            "percentunit",
        ).axis_soft_max(1),
        graph(
            "Score drift",
            "How far the scores of the 1,000 most recently active accounts are from those of the past days"
            " (population stability index). Over 0.25 is a large move.",
            {"drift": "max(lurewatch_bot_score_drift)"},
            "none",
        ).axis_soft_max(0.25),
    ]


def _people() -> list[Panel]:
    return [
        bands(
            "People by susceptibility",
            "The chance of following a bot that approaches them.",
            "lurewatch_accounts_by_susceptibility",
        ),
        graph(
            "The model's error",
            "Mean log loss on contacts that it had not yet seen. It is of use while below the base rate's.",
            {"{{predictor}}": "max by (predictor) (lurewatch_susceptibility_log_loss)"},
            "none",
        ),
        state(
            "Ranked by",
            "The learned model takes over once it has 200 examples and beats the base rate.",
            "max(lurewatch_susceptibility_learned)",
            {0: ("Published prior", "text"), 1: ("Learned model", "green")},
        ).height(8),
        figure(
            "Contacts learned from",
            "People who met a known bot, and whose response is known.",
            "max(lurewatch_susceptibility_examples)",
        ).height(8),
    ]
