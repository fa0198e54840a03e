"""Alerts over time, for the overview."""

from sqlite3 import Connection

from monitoring.records import KINDS
from monitoring.results import DayCount
from monitoring.wording import DAY

DAYS_SHOWN = 60
NEWEST_SHOWN = 8


def days(connection: Connection) -> list[DayCount]:
    rows = connection.execute(
        "SELECT day, kind, alerts FROM alert_days WHERE alerts > 0"
        " AND day > (SELECT max(day) FROM alert_days WHERE alerts > 0) - ? ORDER BY day",
        (DAYS_SHOWN,),
    ).fetchall()
    if not rows:
        return []
    counts = {(day, kind): alerts for day, kind, alerts in rows}
    return [
        DayCount(float(day * DAY), **{kind: counts.get((day, kind), 0) for kind in KINDS})
        for day in range(rows[0][0], rows[-1][0] + 1)
    ]


def newest_cases(connection: Connection) -> list[str]:
    """People at risk are left out: they are not suspects, and have a page of their own."""
    rows = connection.execute(
        "SELECT case_id FROM alerts INDEXED BY alerts_by_time WHERE kind != 'susceptible'"
        " ORDER BY at DESC, kind DESC LIMIT ?",
        (NEWEST_SHOWN,),
    )
    return list(dict.fromkeys(case for (case,) in rows))
