"""Everything that a moderator can do, added to what they can see.

Its methods raise `NotFoundError`, `ConflictError` and `RefusedError`, with messages fit to show.
"""

import time
from collections.abc import Callable, Collection

from monitoring.budget import USUAL_BUDGET, Budget
from monitoring.casework import campaigns, claims
from monitoring.database import Database
from monitoring.errors import NotFoundError, RefusedError
from monitoring.intake import take_in
from monitoring.lookups import Lookups
from monitoring.readings import Readings
from monitoring.records import LOCAL, SUSCEPTIBLE, Intake
from monitoring.results import (
    AuditEntry,
    Claim,
    Receipt,
)
from monitoring.verdicts import Verdicts
from monitoring.views import GraphView


class Desk(Lookups):
    """Any thread may call it. `on_journal` is called after each write that the detector has to hear of."""

    def __init__(
        self,
        database: Database,
        graph: GraphView,
        readings: Callable[[], Readings],
        *,
        daily_budget: Budget = USUAL_BUDGET,
        parse_events: Callable[[bytes], Intake],
        on_journal: Callable[[], None] = lambda: None,
        now: Callable[[], float] = time.time,
    ) -> None:
        super().__init__(database, graph, readings, daily_budget, now)
        self._parse_events, self._on_journal = parse_events, on_journal
        self._verdicts = Verdicts(database, now)

    def judge(
        self,
        label: str,
        *,
        account: str | None = None,
        campaign: str | None = None,
        case: str | None = None,
        moderator: str = LOCAL,
        note: str = "",
        version: int | None = None,
        exceptions: Collection[str] | None = None,
        opposite: bool = False,
    ) -> AuditEntry:
        """Give a verdict on one account, campaign or case. `Verdicts` explains the other arguments."""
        if [account, campaign, case].count(None) != 2:
            raise RefusedError("a verdict needs exactly one of account, campaign and case")
        if case is not None:
            row = self.case(case)
            if row.kind == SUSCEPTIBLE:
                raise RefusedError("a person at risk gets no verdict; their case can only be acknowledged")
            account, campaign = row.account, case
        if account is not None:
            if exceptions:
                raise RefusedError("only a verdict on a campaign takes exceptions")
            self._require_account(account)
            entry = self._verdicts.on_account(account, label, moderator=moderator, note=note, version=version)
        else:
            entry = self._verdicts.on_campaign(
                str(campaign),
                label,
                moderator=moderator,
                note=note,
                version=version,
                exceptions=exceptions,
                opposite=opposite,
            )
        self._on_journal()
        return entry

    def undo(self, entry: int, *, moderator: str = LOCAL, note: str = "") -> AuditEntry:
        """Take back the verdict or acknowledgement that has this id in the audit log."""
        undone = self._verdicts.undo(entry, moderator=moderator, note=note)
        self._on_journal()
        return undone

    def acknowledge(self, account: str, *, moderator: str = LOCAL, note: str = "") -> AuditEntry:
        self._require_account(account)
        return self._verdicts.acknowledge(account, moderator=moderator, note=note)

    def claim(self, case: str, *, moderator: str = LOCAL) -> Claim:
        with self._database.transaction() as connection:
            return claims.take(connection, campaigns.resolve(connection, case), moderator, self._now())

    def release(self, case: str, *, moderator: str = LOCAL) -> None:
        with self._database.transaction() as connection:
            claims.release(connection, campaigns.resolve(connection, case), moderator, self._now())

    def post_events(self, body: bytes, *, moderator: str = LOCAL) -> Receipt:
        """The accepted events are on disk when this returns."""
        receipt = take_in(self._database, self._verdicts, self._parse_events(body), moderator, self._now())
        if receipt.accepted:
            self._on_journal()
        return receipt

    def _require_account(self, account: str) -> None:
        # After a crash, the cases are ahead of the graph until the run has caught up.
        has_case = self._database.read(
            "SELECT 1 FROM cases WHERE subject = ? AND kind != 'campaign'", (account,)
        )
        if not has_case and account not in self.graph.briefs([account]):
            raise NotFoundError(f"there is no account {account!r}")
