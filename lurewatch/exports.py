"""A stored run as tables: each export gives its columns and its rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict

from graphstore.batch import UNDATED
from lurewatch.graphml import Edge, Node
from lurewatch.stored import current_standing
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.rejections import Rejections
from monitoring.tables import iso
from streams.keeping.state import StateFolder

if TYPE_CHECKING:
    from streams.detecting.standing import Standing

Rows = Iterator[dict[str, Any]]
Export = tuple[Sequence[str], Rows]

_BLOCK = 10_000


def _in_blocks(rows: np.ndarray, block: Callable[[np.ndarray], Rows]) -> Rows:
    return chain.from_iterable(map(block, np.split(rows, range(_BLOCK, len(rows), _BLOCK))))


def _records(columns: Sequence[str], values: Sequence[Sequence[Any]]) -> Rows:
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))


def _decimals(values: np.ndarray) -> list[Any]:
    """Float32s with the seven digits that they have, and not the noise that widening adds."""
    wide = values.astype(np.float64)
    scale = 10.0 ** np.clip(6 - np.floor(np.log10(np.abs(wide).clip(1e-12))), 0, None)
    return (np.round(wide * scale) / scale).tolist()


def accounts(folder: StateFolder) -> Export:
    return _accounts(current_standing(folder))


def _accounts(standing: "Standing") -> Export:
    """Highest bot score first."""
    from models.targets.contacts import TargetClass

    classes = standing.contacts.classes(standing.clock)
    known, findings = standing.store.accounts, standing.findings
    # A verdict in the journal is newer than the findings.
    susceptibility = np.where(standing.contacts.known, np.nan, findings["susceptibility"])
    columns = ("account", "handle", "bot_score", "susceptibility", "target_class", "label", "status")

    def block(rows: np.ndarray) -> Rows:
        values = (
            [known.names[row] for row in rows.tolist()],
            [known.text(row, "handle") for row in rows.tolist()],
            _decimals(findings["bot_score"][rows]),
            _decimals(susceptibility[rows]),
            [TargetClass(code).title for code in classes[rows].tolist()],
            [known.label(row) for row in rows.tolist()],
            [known.status(row) for row in rows.tolist()],
        )
        return _records(columns, values)

    rows = known.present()
    rows = rows[np.lexsort((known.index.keys[rows], -findings["bot_score"][rows]))]
    return columns, _in_blocks(rows, block)


def features(folder: StateFolder) -> Export:
    from models.features.names import FEATURES

    standing = current_standing(folder)
    known, columns = standing.store.accounts, ("account", *FEATURES)

    def block(rows: np.ndarray) -> Rows:
        names = [known.names[row] for row in rows.tolist()]
        return _records(columns, [names, *_decimals(standing.features.current(rows).T)])

    return columns, _in_blocks(known.present(), block)


def targets(folder: StateFolder) -> Export:
    """Each person with a class, and their features from before the contact that gave it."""
    from models.features.names import FEATURES
    from models.study.contact import deciding_contacts
    from models.targets.contacts import TargetClass

    standing = current_standing(folder)
    known = standing.store.accounts
    people, classes, moments = deciding_contacts(standing.contacts, standing.clock)
    columns = ("account", "target_class", "contact_at", "status", "simulated", *FEATURES)

    def block(rows: np.ndarray) -> Rows:
        values = (
            [known.names[row] for row in people[rows].tolist()],
            [TargetClass(code).title for code in classes[rows].tolist()],
            [iso(at) for at in moments[rows].tolist()],
            [known.status(row) for row in people[rows].tolist()],
            [standing.simulated] * len(rows),
            *_decimals(standing.features.before(people[rows], moments[rows]).T),
        )
        return _records(columns, values)

    return columns, _in_blocks(np.argsort(known.index.keys[people]), block)


def follows(folder: StateFolder) -> Export:
    return _follows(current_standing(folder))


def _follows(standing: "Standing") -> Export:
    store = standing.store
    links, names, columns = store.follows.links, store.accounts.names, ("account", "target", "at")

    def block(rows: np.ndarray) -> Rows:
        ends = [[names[row] for row in side] for side in links["ends"][rows].T.tolist()]
        return _records(
            columns, [*ends, [None if at == UNDATED else iso(at) for at in links["at"][rows].tolist()]]
        )

    return columns, _in_blocks(store.follows.standing(), block)


def alerts(folder: StateFolder) -> Export:
    def rows() -> Rows:
        with Database(folder.database) as database:
            for alert in Cases(database).alerts():
                yield asdict(alert) | {"at": iso(alert.at)}

    return ("id", "kind", "at", "accounts", "score", "reasons", "model", "evidence", "campaign"), rows()


def campaigns(folder: StateFolder) -> Export:
    def rows() -> Rows:
        with Database(folder.database) as database:
            for found in Cases(database).campaigns():
                yield asdict(found) | {"first_at": iso(found.first_at), "last_at": iso(found.last_at)}

    return ("id", "accounts", "signals", "first_at", "last_at", "score"), rows()


def follow_graph(folder: StateFolder) -> tuple[Iterator[Node], Iterator[Edge]]:
    standing = current_standing(folder)
    edges = ((row["account"], row["target"], row) for row in _follows(standing)[1])
    return map(_node, _accounts(standing)[1]), edges


def campaign_graph(folder: StateFolder) -> tuple[Iterator[Node], Iterator[Edge]]:
    with Database(folder.database) as database:
        found = list(Cases(database).campaigns())
    home = {account: campaign.id for campaign in found for account in campaign.accounts}
    # Beside a running pipeline, the checkpoint may not yet hold the newest members.
    described = {row["account"]: row for row in accounts(folder)[1] if row["account"] in home}
    nodes = (described.get(name, {}) | {"account": name, "campaign": home[name]} for name in home)
    edges = (
        (campaign.accounts[one], campaign.accounts[other], {"weight": weight})
        for campaign in found
        for one, other, weight in campaign.ties
    )
    return map(_node, nodes), edges


def _node(row: dict[str, Any]) -> Node:
    return row["account"], row | {"verdict": row.get("label")}  # Gephi takes `label` for the caption.


def rejected(folder: StateFolder) -> Export:
    def rows() -> Rows:
        with Database(folder.database) as database:
            yield from map(asdict, Rejections(database).rows())

    return ("source", "line", "reason"), rows()


EXPORTS: dict[str, Callable[[StateFolder], Export]] = {
    export.__name__: export for export in (accounts, features, targets, follows, alerts, campaigns, rejected)
}
