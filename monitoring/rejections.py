"""Where the malformed records were, and what was wrong with them. The records themselves are not kept."""

from collections.abc import Iterable, Iterator

from monitoring.database import PAGE_ROWS, Database
from monitoring.records import Rejected
from monitoring.tables import encodable

MOST_REJECTIONS = 1_000_000


class Rejections:
    """It holds the newest `most`."""

    def __init__(self, database: Database, most: int = MOST_REJECTIONS) -> None:
        self._database, self._most = database, most

    def add(self, rows: Iterable[Rejected]) -> None:
        """Store those whose source and line are new, so that a resumed run adds none twice."""
        values = [(encodable(row.source), row.line, encodable(row.reason)) for row in rows]
        if values:
            with self._database.transaction() as connection:
                connection.executemany(
                    "INSERT INTO rejections (source, line, reason) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    values,
                )
                connection.execute(
                    "DELETE FROM rejections WHERE position <= (SELECT max(position) FROM rejections) - ?",
                    (self._most,),
                )

    def rows(self) -> Iterator[Rejected]:
        """In the order in which they were first met."""
        after = 0
        while rows := self._database.read(
            "SELECT position, source, line, reason FROM rejections WHERE position > ?"
            " ORDER BY position LIMIT ?",
            (after, PAGE_ROWS),
        ):
            yield from (Rejected(source, line, reason) for _, source, line, reason in rows)
            after = rows[-1][0]
