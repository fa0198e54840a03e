"""Which cases a list holds, and in what order. Counts come from the tallies, and ids from indexes."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from sqlite3 import Connection

from monitoring.budget import Budget
from monitoring.casework.sampling import SPACING
from monitoring.records import BOT, CAMPAIGN, SUSCEPTIBLE

IMPORTANCE = (CAMPAIGN, BOT, SUSCEPTIBLE)
MOST_MATCHES = 1_000
"""A search ranks this many matches at most: the newest."""

_WORD = re.compile(r"[^\W_]+")
_SHORTEST_PREFIX = 3  # A shorter one would gather a large part of the index.
_MOST_WORDS = 12
_ORDER = "ORDER BY lift DESC, kind != 'campaign', kind, score DESC, id"
_OF_DAY = """
    SELECT -score, id FROM cases INDEXED BY cases_queued WHERE shelf = 'open' AND kind = ? AND day = ?
    ORDER BY score DESC, id LIMIT ? OFFSET ?"""
_SHELVED = """
    SELECT -version, id FROM cases INDEXED BY cases_shelved WHERE shelf != 'open' AND shelf = ? AND kind = ?
    ORDER BY version DESC, id"""
_RAISED = """
    SELECT id, kind FROM cases INDEXED BY cases_lifted WHERE lift > 0 AND shelf = 'raised'
    ORDER BY lift DESC, id"""
# Someone who looks for an account wants it wherever it waits.
_UNSETTLED = ("open", "raised", "folded", "sampled")


def queued(connection: Connection, kinds: Sequence[str], budget: Budget, count: int | None) -> list[str]:
    """The first `count` of the queue: raised cases, then each kind's best `budget` of each day."""
    with closing(connection.execute(_RAISED)) as raised:
        ids = list(islice((case for case, kind in raised if kind in kinds), count))
    return _fill(connection, ids, kinds, count, budget, within=True)


def waiting(connection: Connection, kinds: Sequence[str], budget: Budget, count: int) -> list[str]:
    """The first `count` of the open cases for which the daily budget has no room."""
    return _fill(connection, [], kinds, count, budget, within=False)


def shelved(connection: Connection, kinds: Sequence[str], shelf: str, count: int) -> list[str]:
    """The first `count` of the cases with another status, the latest to change first."""
    return _merged(connection, _SHELVED, [(shelf, kind) for kind in kinds], count)


def sizes(connection: Connection, kinds: Sequence[str], budget: Budget) -> dict[str, int]:
    """How many cases each shelf holds, with the open ones split into `open`, the queue, and `waiting`."""
    query = "SELECT shelf, sum(cases), sum(max(cases - ?, 0)) FROM shelves WHERE kind = ? GROUP BY shelf"
    found = {"waiting": 0}
    for kind in kinds:
        for shelf, cases, over in connection.execute(query, (budget.of(kind), kind)).fetchall():
            found[shelf] = found.get(shelf, 0) + cases
            found["waiting"] += over if shelf == "open" else 0
    found["open"] = found.get("open", 0) + found.get("raised", 0) - found["waiting"]
    return found


def search(connection: Connection, text: str, kinds: Sequence[str], status: str | None) -> list[str]:
    """Cases by id, handle or reason, whatever the budget. One that `text` names exactly comes first."""
    exact = connection.execute(
        "SELECT id FROM cases WHERE id = :text OR subject = :text"
        " UNION ALL SELECT campaign FROM members WHERE account = :text AND present"
        " UNION ALL SELECT successor FROM former_campaigns WHERE id = :text",
        {"text": text},
    )
    ids = among(connection, [case for (case,) in exact], kinds, status)
    if query := _match_query(text):
        where, values = _filter(kinds, status)
        rows = connection.execute(
            "SELECT id FROM (SELECT id, lift, kind, score"
            " FROM search CROSS JOIN cases ON number = search.rowid"
            f" WHERE search MATCH ? AND {where} ORDER BY search.rowid DESC LIMIT {MOST_MATCHES}) {_ORDER}",
            (query, *values),
        )
        ids += [case for (case,) in rows]
    return list(dict.fromkeys(ids))


def among(connection: Connection, ids: Sequence[str], kinds: Sequence[str], status: str | None) -> list[str]:
    """Those of a few cases that have one of these kinds and this status, ranked."""
    where, values = _filter(kinds, status)
    query = f"SELECT id FROM cases WHERE id IN ({_marks(ids)}) AND {where} {_ORDER}"
    return [case for (case,) in connection.execute(query, (*ids, *values))]


def mixed(ranked: Iterable[str], sample: Sequence[str], first_place: int) -> Iterator[str]:
    """The ranking with the sample spread through it. A drawn case that ranks higher keeps its own place.

    >>> "".join(mixed("abcdefghijklmn", "aXY", first_place=2))
    'abXcdefghijkYlmn'
    """
    shown: dict[str, None] = {}
    draws = (case for case in sample if case not in shown)
    for case in chain(ranked, sample):
        if len(shown) % SPACING == first_place and (drawn := next(draws, None)):
            shown[drawn] = None
        shown[case] = None
    return iter(shown)


def place(connection: Connection, case: str, budget: Budget) -> str:
    """Under which of `sizes` a case counts, for the cost of one day's budget at most."""
    shelf, kind, day = connection.execute(
        "SELECT shelf, kind, day FROM cases WHERE id = ?", (case,)
    ).fetchone()
    if shelf != "open":
        return "open" if shelf == "raised" else str(shelf)
    best = connection.execute(_OF_DAY, (kind, day, budget.of(kind), 0)).fetchall()
    return "open" if any(row[1] == case for row in best) else "waiting"


def _fill(
    connection: Connection,
    ids: list[str],
    kinds: Sequence[str],
    count: int | None,
    budget: Budget,
    *,
    within: bool,
) -> list[str]:
    for kind in IMPORTANCE:
        room = None if count is None else count - len(ids)
        if kind in kinds and room != 0:
            skip, take = (0, budget.of(kind)) if within else (budget.of(kind), -1)
            days = connection.execute(
                "SELECT day FROM shelves WHERE shelf = 'open' AND kind = ? AND cases > ?", (kind, skip)
            )
            ids += _merged(connection, _OF_DAY, [(kind, day, take, skip) for (day,) in days], room)
    return ids


def _merged(
    connection: Connection, query: str, runs: Sequence[Sequence[object]], count: int | None
) -> list[str]:
    with ExitStack() as stack:
        cursors = [stack.enter_context(closing(connection.execute(query, values))) for values in runs]
        return [case for _, case in islice(heapq.merge(*cursors), count)]


def _filter(kinds: Sequence[str], status: str | None) -> tuple[str, list[str]]:
    where = f"+kind IN ({_marks(kinds)})"
    if status is None:
        return where, [*kinds]
    shelves = _UNSETTLED if status in ("open", "waiting") else (status,)
    return f"{where} AND +shelf IN ({_marks(shelves)})", [*kinds, *shelves]


def _match_query(text: str) -> str:
    """Every word must occur, and the last may be unfinished. Nothing typed is read as an operator.

    >>> _match_query('@free_coins OR "follo')
    '"free coins" "OR" "follo"*'
    """
    phrases = [words for part in text.split()[:_MOST_WORDS] if (words := _WORD.findall(part))]
    query = " ".join(f'"{" ".join(words)}"' for words in phrases)
    return f"{query}*" if phrases and len(phrases[-1][-1]) >= _SHORTEST_PREFIX else query


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
