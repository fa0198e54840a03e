"""Whether someone else has decided a case since a moderator saw it, and who."""

from collections.abc import Mapping
from sqlite3 import Connection

from monitoring.errors import ConflictError
from monitoring.tables import iso

ON_ACCOUNT = "SELECT revision, entry FROM verdicts WHERE account = ? AND revision > ?"
ON_CAMPAIGN = "SELECT revision, entry FROM campaign_verdicts WHERE campaign = ? AND revision > ?"


def require_unchanged(connection: Connection, query: str, subject: str, version: int | None) -> None:
    if version is not None and (since := connection.execute(query, (subject, version)).fetchall()):
        raise with_entry(connection, max(since)[1])


def require_unopposed(connection: Connection, labels: Mapping[str, str], version: int) -> None:
    """A member's own verdict stands in the way only if its new label would overturn it unseen."""
    query = f"{ON_ACCOUNT} AND label != ? AND NOT undone"
    for member, label in labels.items():
        if since := connection.execute(query, (member, version, label)).fetchall():
            raise ConflictError(f"{with_entry(connection, max(since)[1])} on the member {member}")


def with_entry(connection: Connection, entry: int) -> ConflictError:
    moderator, at, action, label = connection.execute(
        "SELECT moderator, at, action, label FROM audit WHERE id = :entry OR undoes = :entry"
        " ORDER BY id DESC",
        {"entry": entry},
    ).fetchall()[0]
    deeds = {"verdict": f"gave the verdict '{label}'", "undo": "undid it", "acknowledge": "acknowledged it"}
    return ConflictError(f"{moderator} {deeds[action]} at {iso(int(at))}")
