"""A stored run as tables: each export gives its columns and its rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict

from graphstore.batch import LABELS, STATUSES, UNDATED
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.rejections import Rejections
from monitoring.tables import iso
from streams.state import StateFolder

if TYPE_CHECKING:
    from streams.standing import Standing

Rows = Iterator[dict[str, Any]]
Export = tuple[Sequence[str], Rows]

_BLOCK = 10_000


def _standing(folder: StateFolder) -> "Standing":
    from streams.standing import Standing  # It brings numba, which the database's tables do not need.

    return folder.load(Standing)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_BLOCK, len(rows), _BLOCK))


def _records(columns: Sequence[str], values: Sequence[Sequence[Any]]) -> Rows:
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))


def _decimals(values: np.ndarray) -> list[Any]:
    """Float32s with the seven digits that they have, and not the noise that widening adds."""
    wide = values.astype(np.float64)
    scale = 10.0 ** np.clip(6 - np.floor(np.log10(np.abs(wide).clip(1e-12))), 0, None)
    return (np.round(wide * scale) / scale).tolist()


def _named(codes: np.ndarray, names: Sequence[str | None]) -> list[str | None]:
    return [None if code != code else names[int(code)] for code in codes.tolist()]


def accounts(folder: StateFolder) -> Export:
    """Highest bot score first."""
    standing = _standing(folder)
    known, findings = standing.store.accounts, standing.findings
    columns = ("account", "handle", "bot_score", "susceptibility", "target_class", "label", "status")

    def block(rows: np.ndarray) -> Rows:
        values = (
            [known.names[row] for row in rows.tolist()],
            [known.text(row, "handle") for row in rows.tolist()],
            _decimals(findings["bot_score"][rows]),
            _decimals(findings["susceptibility"][rows]),
            _named(findings["target_class"][rows], (None, "inactive", "reactive", "active")),
            _named(known.fact("label")[rows], LABELS),
            _named(known.fact("status")[rows], STATUSES),
        )
        return _records(columns, values)

    rows = known.present()
    rows = rows[np.lexsort((known.index.keys[rows], -findings["bot_score"][rows]))]
    return columns, (row for some in _blocks(rows) for row in block(some))


def features(folder: StateFolder) -> Export:
    from models.features.names import FEATURES

    standing = _standing(folder)
    known, columns = standing.store.accounts, ("account", *FEATURES)

    def block(rows: np.ndarray) -> Rows:
        names = [known.names[row] for row in rows.tolist()]
        return _records(columns, [names, *_decimals(standing.features.current(rows).T)])

    return columns, (row for some in _blocks(known.present()) for row in block(some))


def follows(folder: StateFolder) -> Export:
    store = _standing(folder).store
    links, names, columns = store.follows.links, store.accounts.names, ("account", "target", "at")

    def block(rows: np.ndarray) -> Rows:
        ends = [[names[row] for row in side] for side in links["ends"][rows].T.tolist()]
        return _records(
            columns, [*ends, [None if at == UNDATED else iso(at) for at in links["at"][rows].tolist()]]
        )

    return columns, (row for some in _blocks(store.follows.standing()) for row in block(some))


def alerts(folder: StateFolder) -> Export:
    def rows() -> Rows:
        with Database(folder.database) as database:
            for alert in Cases(database).alerts():
                yield asdict(alert) | {"at": iso(alert.at)}

    return ("id", "kind", "at", "accounts", "score", "reasons", "model", "evidence"), rows()


def rejected(folder: StateFolder) -> Export:
    def rows() -> Rows:
        with Database(folder.database) as database:
            yield from map(asdict, Rejections(database).rows())

    return ("source", "line", "reason"), rows()


EXPORTS: dict[str, Callable[[StateFolder], Export]] = {
    export.__name__: export for export in (accounts, features, follows, alerts, rejected)
}
