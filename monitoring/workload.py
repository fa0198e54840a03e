"""The state of the moderators' work, as a scrape reads it from the database."""

import math
from sqlite3 import Connection

from monitoring import estimates
from monitoring.casework import sampling
from monitoring.database import Database
from monitoring.readings import ESTIMATES, Workload
from monitoring.records import KINDS

# The shelves name the oldest day, so only that day's cases are read, and the few that are raised.
_OLDEST_OPEN = """
    SELECT min(at) FROM (
        SELECT at FROM cases INDEXED BY cases_queued WHERE shelf = 'open' AND kind = :kind
            AND day = (SELECT min(day) FROM shelves WHERE shelf = 'open' AND kind = :kind AND cases > 0)
        UNION ALL
        SELECT at FROM cases INDEXED BY cases_lifted WHERE lift > 0 AND shelf = 'raised' AND kind = :kind
    )"""


def read_workload(database: Database) -> Workload:
    with database.snapshot() as connection:
        oldest = {kind: connection.execute(_OLDEST_OPEN, {"kind": kind}).fetchone()[0] for kind in KINDS}
        draws = sampling.outcomes(connection, sampling.ALERTED)
        precision = estimates.precision(draws)
        figures = zip(ESTIMATES, (precision.value, precision.low, precision.high), strict=True)
        return Workload(
            oldest_open={kind: at for kind, at in oldest.items() if at is not None},
            confirmed=_shelved(connection, "confirmed"),
            dismissed=_shelved(connection, "dismissed"),
            sampled_verdicts=draws.judged,
            precision={name: math.nan if figure is None else figure for name, figure in figures},
        )


def _shelved(connection: Connection, shelf: str) -> dict[str, int]:
    return dict(
        connection.execute("SELECT kind, sum(cases) FROM shelves WHERE shelf = ? GROUP BY 1", [shelf])
    )
