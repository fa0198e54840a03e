"""The random sample that the queue mixes in, so that the estimates do not depend on what ranks high."""

from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection

from monitoring.casework import status, tombstones
from monitoring.estimates import Draws
from monitoring.policy import alert_id
from monitoring.records import BOT
from monitoring.views import Brief
from monitoring.wording import DAY

ALERTED = "alerted"
UNFLAGGED = "unflagged"
SPACING = 10
"""One place in this many goes to the sample."""
MOST_PENDING = 6
CANDIDATES = 40
"""The most accounts drawn from a stratum at one time. Those that already have a verdict take no place."""

_DRAWN = "cases INDEXED BY cases_drawn WHERE stratum NOT NULL"
_PENDING = "status IN ('open', 'folded', 'sampled') AND NOT hidden"
# An id is a hash, so this order is a shuffle. A later alert takes its place in it, and is not left out.
_UNDRAWN = """
    SELECT id FROM cases INDEXED BY cases_undrawn
    WHERE kind = 'bot' AND alert NOT NULL AND stratum IS NULL ORDER BY id LIMIT ?"""


def pending(connection: Connection) -> list[str]:
    """The drawn cases that await a verdict, oldest draw first."""
    return [case for (case,) in connection.execute(f"SELECT id FROM {_DRAWN} AND {_PENDING} ORDER BY drawn")]


def first_place(connection: Connection) -> int:
    """It moves up with each verdict on another case, or whoever works from the top would never meet it."""
    (passed,) = connection.execute("SELECT verdicts_since_sample FROM counters").fetchone()
    return max(SPACING - 1 - passed, 0)


def note_verdict(connection: Connection, account: str | None) -> None:
    """Call it before the verdict changes the case's status."""
    connection.execute(
        "UPDATE counters SET verdicts_since_sample = iif(EXISTS (SELECT 1 FROM cases"
        f" WHERE subject = ? AND stratum NOT NULL AND {_PENDING}), 0, verdicts_since_sample + 1)",
        (account,),
    )


def wanted(queued: int) -> int:
    """How many draws should be waiting beside this many ranked cases."""
    return min(queued // (SPACING - 1), MOST_PENDING)


def draw(connection: Connection, count: int, unflagged: Sequence[Brief], at: float) -> None:
    """Draw until `count` await a verdict, from each stratum in turn while both last."""
    erased = tombstones.buried(connection, (brief.account for brief in unflagged))
    briefs = [brief for brief in unflagged if brief.account not in erased]
    alerted = [case for (case,) in connection.execute(_UNDRAWN, (CANDIDATES,))]
    while alerted or briefs:
        waiting = Counter(
            row[0] for row in connection.execute(f"SELECT stratum FROM {_DRAWN} AND {_PENDING}")
        )
        if waiting.total() >= count:
            return
        if alerted and (not briefs or _next_stratum(connection, waiting) == ALERTED):
            connection.execute(
                f"UPDATE cases SET stratum = ?, drawn = {status.NEXT_VERSION} WHERE id = ?",
                (ALERTED, alerted.pop(0)),
            )
        else:
            _draw_unflagged(connection, briefs.pop(), at)


def outcomes(connection: Connection, stratum: str) -> Draws:
    bots, humans, waiting = connection.execute(
        f"SELECT total(status = 'confirmed'), total(status = 'dismissed'), total({_PENDING})"
        f" FROM {_DRAWN} AND stratum = ?",
        (stratum,),
    ).fetchone()
    return Draws(int(bots), int(humans), int(waiting))


def _next_stratum(connection: Connection, waiting: Counter[str]) -> str:
    if waiting[ALERTED] != waiting[UNFLAGGED]:
        return min(ALERTED, UNFLAGGED, key=waiting.__getitem__)
    return min(ALERTED, UNFLAGGED, key=lambda stratum: sum(outcomes(connection, stratum)))


def _draw_unflagged(connection: Connection, brief: Brief, at: float) -> None:
    connection.execute(
        "INSERT INTO cases (id, kind, subject, handle, at, day, score, stratum, drawn)"
        f" VALUES (?, 'bot', ?, ?, ?, ?, ?, ?, {status.NEXT_VERSION}) ON CONFLICT DO UPDATE"
        " SET stratum = excluded.stratum, drawn = excluded.drawn WHERE stratum IS NULL AND alert IS NULL",
        (
            alert_id(BOT, brief.account),
            brief.account,
            brief.handle,
            at,
            at // DAY,
            brief.bot_score or 0,
            UNFLAGGED,
        ),
    )
    status.refresh(connection, [brief.account])
