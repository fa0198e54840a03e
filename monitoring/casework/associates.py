"""Accounts that confirmed bots raise to the top of the queue. They are cases, and never alerts."""

from collections.abc import Sequence
from sqlite3 import Connection

from monitoring.casework import status, tombstones
from monitoring.policy import alert_id
from monitoring.records import BOT, Associate
from monitoring.wording import DAY

_LEAST_LIFT = 2.0
"""A campaign's lift is the share of its members that are confirmed, so every associate ranks above it."""

_RAISE = f"""
    INSERT INTO cases (id, kind, subject, handle, at, day, lift, lift_reasons, version)
    VALUES (?, 'bot', ?, ?, ?, ?, ?, ?, {status.NEXT_VERSION})
    ON CONFLICT DO UPDATE SET
        handle = coalesce(excluded.handle, handle), lift = excluded.lift,
        lift_reasons = excluded.lift_reasons"""


def replace_all(connection: Connection, associates: Sequence[Associate], at: float) -> None:
    erased = tombstones.buried(connection, (associate.account for associate in associates))
    wanted = {associate.account: associate for associate in associates if associate.account not in erased}
    rows = connection.execute(
        "SELECT subject, lift, lift_reasons FROM cases INDEXED BY cases_lifted"
        " WHERE lift > 0 AND kind = 'bot'"
    )
    lifted = {account: (lift, reasons) for account, lift, reasons in rows}
    for account, associate in wanted.items():
        lift = (_LEAST_LIFT + associate.strength, "\n".join(associate.reasons))
        if lifted.get(account) != lift:
            connection.execute(
                _RAISE, (alert_id(BOT, account), account, associate.handle, at, at // DAY, *lift)
            )
    left = [account for account in lifted if account not in wanted]
    connection.executemany(
        "DELETE FROM cases WHERE subject = ? AND kind = 'bot' AND alert IS NULL AND stratum IS NULL"
        " AND NOT touched",
        zip(left),
    )
    connection.executemany(
        "UPDATE cases SET lift = 0, lift_reasons = '' WHERE subject = ? AND kind = 'bot'", zip(left)
    )
    status.refresh(connection, sorted(wanted.keys() ^ lifted.keys()))
