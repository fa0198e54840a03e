"""Wiring: from settings to running notifiers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from lurewatch.settings import Settings
from monitoring.budget import USUAL_BUDGET, Budget
from monitoring.database import Database
from monitoring.errors import MonitoringError
from monitoring.notifying.courier import Courier
from monitoring.notifying.notifiers import Errand, Notifiers
from monitoring.sinks import Sink

_KAFKA_AT_ONCE = 500


@contextmanager
def notifying(
    database: Database,
    settings: Settings,
    sinks: Sequence[Sink],
    console_url: str | None,
    *,
    daily_budget: Budget = USUAL_BUDGET,
) -> Iterator[Notifiers]:
    """Enter it before the pipeline runs: a sink that is new to the state gets only the alerts that follow."""
    with ExitStack() as stack:
        errands: list[Errand] = []
        if settings.alertmanager_url:
            errands += _announcers(stack, database, settings, console_url, daily_budget)
        if settings.webhook_url:
            errands.append(_webhook(stack, database, settings))
        errands += [Courier(database, sink, kind="kafka", at_once=_KAFKA_AT_ONCE) for sink in sinks]
        yield stack.enter_context(Notifiers(database, errands))


def _webhook(stack: ExitStack, database: Database, settings: Settings) -> Errand:
    from monitoring.notifying.endpoint import Endpoint, checked_url  # httpx is slow to import.
    from monitoring.notifying.webhook import Webhook, signing_key

    url = checked_url(settings.webhook_url or "", "webhook_url")
    if not settings.webhook_secret:
        raise MonitoringError("webhook_url needs a webhook_secret to sign with: docs/reference/notifiers.md")
    key = signing_key(settings.webhook_secret)
    endpoint = stack.enter_context(closing(Endpoint(url)))
    # One at a time, so that a crash repeats one request at most.
    return Courier(database, Webhook(endpoint, key), kind="webhook", at_once=1)


def _announcers(
    stack: ExitStack, database: Database, settings: Settings, console_url: str | None, daily_budget: Budget
) -> list[Errand]:
    from monitoring.notifying.alertmanager import Announcer, api_url
    from monitoring.notifying.endpoint import Endpoint, checked_url

    if settings.console_url:
        console_url = str(checked_url(settings.console_url, "console_url"))
    members = (settings.alertmanager_url or "").strip(", ").split(",")
    urls = dict.fromkeys(api_url(checked_url(member, "alertmanager_url")) for member in members)
    endpoints = [stack.enter_context(closing(Endpoint(url))) for url in urls]
    return [
        Announcer(database, endpoint, member=member, console_url=console_url, daily_budget=daily_budget)
        for member, endpoint in enumerate(endpoints, 1)
    ]
