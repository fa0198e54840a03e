"""Whether someone else has decided a case since a moderator saw it, and who."""

from sqlite3 import Connection

from monitoring.errors import ConflictError
from monitoring.tables import iso

ON_ACCOUNT = "SELECT revision, entry FROM verdicts WHERE account = :id AND revision > :version"
# A member's own verdict stands in the way only if this one would overturn it unseen.
ON_CAMPAIGN = """
    SELECT revision, entry FROM campaign_verdicts WHERE campaign = :id AND revision > :version
    UNION ALL
    SELECT revision, entry FROM members JOIN verdicts USING (account)
    WHERE campaign = :id AND present AND joined <= :version AND revision > :version
        AND label != :label AND NOT undone"""


def require_unchanged(
    connection: Connection, query: str, subject: str, label: str, version: int | None
) -> None:
    if version is not None:
        since = connection.execute(query, {"id": subject, "version": version, "label": label}).fetchall()
        if since:
            raise with_entry(connection, max(since)[1])


def with_entry(connection: Connection, entry: int) -> ConflictError:
    moderator, at, action, label = connection.execute(
        "SELECT moderator, at, action, label FROM audit WHERE id = :entry OR undoes = :entry"
        " ORDER BY id DESC",
        {"entry": entry},
    ).fetchall()[0]
    deeds = {"verdict": f"gave the verdict '{label}'", "undo": "undid it", "acknowledge": "acknowledged it"}
    return ConflictError(f"{moderator} {deeds[action]} at {iso(int(at))}")
