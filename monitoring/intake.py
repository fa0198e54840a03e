"""Events that arrive through the API, on their way into the journal."""

import msgspec

from monitoring.casework import tombstones
from monitoring.database import Database
from monitoring.erasure import request_erasure
from monitoring.journal import Journal
from monitoring.records import Intake
from monitoring.results import Receipt, RejectedLine
from monitoring.tables import encodable
from monitoring.verdicts import Verdicts

ERRORS_SHOWN = 100


class _Event(msgspec.Struct):
    type: str = ""


def take_in(database: Database, verdicts: Verdicts, intake: Intake, moderator: str, now: float) -> Receipt:
    """Labels and erasures are the sender's own acts: they apply at once, and are audited like any other."""
    events = list(zip(intake.lines, intake.accounts, strict=True))
    if intake.labels or intake.erased:
        # Those acts write their own lines.
        events = [
            each
            for each in events
            if msgspec.json.decode(each[0], type=_Event).type not in ("label", "erase")
        ]
    with database.transaction() as connection:
        for account in dict.fromkeys(intake.erased):
            request_erasure(database, account, now, moderator)
        erased = tombstones.buried(connection, {*intake.labels, *(a for _, named in events for a in named)})
        events = [(line, named) for line, named in events if erased.isdisjoint(named)]
        Journal(database).append([line for line, _ in events], [named for _, named in events])
        for account, label in intake.labels.items():
            if account not in erased:
                verdicts.on_account(account, label, moderator=moderator)
    errors = [RejectedLine(bad.line, encodable(bad.reason)) for bad in intake.rejected[:ERRORS_SHOWN]]
    return Receipt(len(intake.lines), len(intake.rejected), errors)
