"""Who is working on a case. A claim warns the others; it does not bar their verdicts."""

from sqlite3 import Connection

from monitoring.casework import status
from monitoring.errors import ConflictError, NotFoundError
from monitoring.results import Claim
from monitoring.tables import iso

CLAIM_SECONDS = 15 * 60


def current(connection: Connection, now: float) -> dict[str, Claim]:
    """By case."""
    rows = connection.execute(
        "SELECT case_id, moderator, expires_at FROM claims WHERE expires_at > ?", (now,)
    )
    return {row[0]: Claim(*row) for row in rows}


def take(connection: Connection, case: str, moderator: str, now: float) -> Claim:
    """Claim a case, or renew one's own claim."""
    release(connection, case, moderator, now)
    claim = Claim(case, moderator, now + CLAIM_SECONDS)
    connection.execute("INSERT INTO claims VALUES (?, ?, ?)", (case, moderator, claim.expires_at))
    connection.execute("UPDATE cases SET touched = 1 WHERE id = ?", (case,))
    return claim


def release(connection: Connection, case: str, moderator: str, now: float) -> None:
    if not connection.execute("SELECT 1 FROM cases WHERE id = ?", (case,)).fetchone():
        raise NotFoundError(f"there is no case {case!r}")
    held = current(connection, now).get(case)
    if held and held.moderator != moderator:
        raise ConflictError(f"{held.moderator} has claimed this case until {iso(int(held.expires_at))}")
    connection.execute("DELETE FROM claims WHERE case_id = ? OR expires_at <= ?", (case, now))
    status.revise(connection)
