"""Whose profiles are most worth a request, where a source's events do not bring them."""

import numpy as np

from streams.detecting.standing import Standing

_REFRESH_SECONDS = 7 * 86_400.0


def wanted_profiles(standing: Standing, count: int) -> list[str]:
    """Accounts with no recent counts: the highest scores first, and then the busiest."""
    with standing.held_still():
        accounts = standing.store.accounts
        read_at = accounts.fact_at("followers")
        events = accounts.table["events"]
        rows = np.flatnonzero((events > 0) & (read_at < standing.now - _REFRESH_SECONDS))
        rows = rows[accounts.in_play(rows)]
        worth = np.nan_to_num(standing.findings["bot_score"][rows]) - 1e-3 / events[rows]
        if len(rows) > count:
            best = np.argpartition(-worth, count)[:count]
            rows, worth = rows[best], worth[best]
        return [accounts.name(row) for row in rows[np.argsort(-worth, kind="stable")].tolist()]
