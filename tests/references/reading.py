"""A graph store read back by account id, as plain values that can be compared."""

from math import inf, isnan

import numpy as np

from graphstore.batch import FACTS, LABELS, STATUSES, TEXTS, UNDATED
from graphstore.relation import Side
from graphstore.store import GraphStore
from tests.references.sequences import batch_of

RELATIONS = ("follows", "interactions", "blocks")
EVERY = 10**9


def store_of(*batches):
    store = GraphStore()
    for events in batches:
        store.apply(batch_of(events))
    return store


def rows_of(store):
    return {store.accounts.name(row): row for row in store.accounts.present().tolist()}


def plain_time(at):
    return -inf if at == UNDATED else float(at)


def profile(store, row):
    fields = {name: store.accounts.text(row, name) for name in TEXTS}
    for name in FACTS:
        if not isnan(value := store.accounts.fact(name)[row]):
            words = {"status": STATUSES, "label": LABELS}.get(name)
            fields[name] = words[int(value)] if words else float(value)
    return {name: value for name, value in fields.items() if value is not None}


def posts(store, row):
    """(time, id, text, links), newest first."""
    _, times, slots = store.posts.window(np.array([row]))
    bodies = map(store.posts.body, slots)
    return [(at, body.id, body.text, body.urls) for at, body in zip(times.tolist(), bodies, strict=True)]


def newest(store, relation, row, side, limit=EVERY):
    """(time, the other account), newest first."""
    links, rows = getattr(store, relation), np.array([row])
    times, others = links.newest(rows, side, limit).at, links.neighbours(rows, side, limit).values
    return [(plain_time(at), store.accounts.name(other)) for at, other in zip(times, others, strict=True)]


def standing(store, relation):
    """(source, target, time), sorted."""
    links, name = getattr(store, relation), store.accounts.name
    return sorted(
        (*map(name, links.links["ends"][row]), plain_time(links.links["at"][row])) for row in links.standing()
    )


def content(store):
    """All that a reader can see, down to how ties are broken."""
    return {
        account: {
            "profile": profile(store, row),
            "last_seen": store.accounts.table["last_seen"][row],
            "posts": posts(store, row),
            "degrees": [getattr(store, name).accounts["degree"][row].tolist() for name in RELATIONS],
            **{(name, side): newest(store, name, row, side) for name in RELATIONS for side in Side},
        }
        for account, row in rows_of(store).items()
    }
