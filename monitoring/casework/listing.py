"""Pages of cases, as rows for a moderator to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from sqlite3 import Connection

from monitoring.budget import Budget
from monitoring.casework import claims, ranking, sampling
from monitoring.errors import RefusedError
from monitoring.records import BOT, CAMPAIGN, KINDS
from monitoring.results import CaseRow, Claim

STATUSES = ("open", "waiting", "folded", "hidden", "confirmed", "dismissed", "closed", "acknowledged")
CLAIMED = ("mine", "anyone", "nobody")
SAMPLE_REASON = "drawn at random, to measure how often the alerts are right and what they miss"
ASSOCIATE_REASON = "was raised earlier as an associate of confirmed bots, and has no alert"

_ROW = """
    SELECT id, kind, subject, handle, iif(shelf IN ('raised', 'sampled'), 'open', shelf), score, size,
        at, version, reasons, lift > 0, lift_reasons, stratum NOT NULL, renewals > 0, alert, campaign, outcome
    FROM cases WHERE id = ?"""


@dataclass(frozen=True)
class Selection:
    """Which cases to list. With no kind, bots and campaigns; with no status, which needs a search, any."""

    kind: str | None
    status: str | None
    claimed: str | None
    search: str
    moderator: str

    def __post_init__(self) -> None:
        for name, value, known in (
            ("kind", self.kind, KINDS),
            ("status", self.status, STATUSES),
            ("claimed", self.claimed, CLAIMED),
        ):
            if value is not None and value not in known:
                raise RefusedError(f"{name} is one of {', '.join(known)}, not {value!r}")
        if self.status is None and not self.search:
            raise RefusedError("the status 'any' needs a search")

    @property
    def kinds(self) -> Sequence[str]:
        return (self.kind,) if self.kind else (CAMPAIGN, BOT)

    @property
    def sampled(self) -> bool:
        """Whether this is the queue itself, which has the sample mixed in."""
        everyones = self.claimed in (None, "nobody")
        return self.status == "open" and BOT in self.kinds and everyones and not self.search


def page(
    connection: Connection, selection: Selection, *, budget: Budget, limit: int, offset: int, now: float
) -> tuple[list[CaseRow], int]:
    """A page of the selection, and the size of all of it."""
    held = claims.current(connection, now)
    # Leaving out the claimed ones shortens the list by that many at most.
    ids, total = _selected(connection, selection, held, budget, offset + limit + len(held))
    return [_row(connection, case, held) for case in ids[offset : offset + limit]], total


def rows(connection: Connection, ids: Sequence[str], now: float) -> list[CaseRow]:
    """Unknown ids are left out."""
    held = claims.current(connection, now)
    known = set(ranking.among(connection, ids, KINDS, None))
    return [_row(connection, case, held) for case in ids if case in known]


def _selected(
    connection: Connection, selection: Selection, held: dict[str, Claim], budget: Budget, count: int
) -> tuple[list[str], int]:
    kinds, status, claimed = selection.kinds, selection.status, selection.claimed
    holders = [
        case for case, claim in held.items() if claimed != "mine" or claim.moderator == selection.moderator
    ]
    if selection.search:
        ids = ranking.search(connection, selection.search, kinds, status)
        ids = [case for case in ids if claimed is None or (case in holders) != (claimed == "nobody")]
        return ids, len(ids)
    if claimed in ("mine", "anyone"):
        ids = ranking.among(connection, holders, kinds, status)
        # Among open cases, a claim is found wherever it waits.
        ids = [
            case for case in ids if status != "waiting" or ranking.place(connection, case, budget) == status
        ]
        return ids, len(ids)
    ids, total = _ranked(connection, selection, budget, count)
    if claimed == "nobody":
        sample = sampling.pending(connection) if selection.sampled else []
        taken = ranking.among(connection, holders, kinds, status)
        total -= sum(case in sample or ranking.place(connection, case, budget) == status for case in taken)
        ids = [case for case in ids if case not in held]
    return ids, total


def _ranked(
    connection: Connection, selection: Selection, budget: Budget, count: int
) -> tuple[list[str], int]:
    kinds, status = selection.kinds, selection.status or "open"
    total = ranking.sizes(connection, kinds, budget).get(status, 0)
    if status == "waiting":
        return ranking.waiting(connection, kinds, budget, count), total
    if status != "open":
        return ranking.shelved(connection, kinds, status, count), total
    ids = ranking.queued(connection, kinds, budget, count)
    if not selection.sampled:
        return ids, total
    sample = sampling.pending(connection)
    total += sum(ranking.place(connection, case, budget) != "open" for case in sample)
    return list(islice(ranking.mixed(ids, sample, sampling.first_place(connection)), count)), total


def _row(connection: Connection, case: str, held: dict[str, Claim]) -> CaseRow:
    identity, kind, subject, handle, status, score, size, at, version, *rest = connection.execute(
        _ROW, (case,)
    ).fetchone()
    reasons, raised, lift_reasons, sampled, renewed, alert, campaign, outcome = rest
    return CaseRow(
        id=identity,
        kind=kind,
        account=None if kind == CAMPAIGN else subject,
        handle=handle,
        status=status,
        score=score,
        size=size,
        at=at,
        version=version,
        reasons=[*lift_reasons.splitlines(), *reasons.splitlines()]
        or [SAMPLE_REASON if sampled else ASSOCIATE_REASON],
        raised=bool(raised),
        sampled=bool(sampled),
        renewed=bool(renewed),
        alert=alert,
        claim=held.get(identity),
        campaign=campaign,
        outcome=outcome,
    )
