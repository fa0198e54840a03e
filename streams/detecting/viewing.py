"""The detector as the console sees it. It implements `monitoring.views.GraphView`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from graphstore.batch import PostFlag
from graphstore.index import ABSENT
from graphstore.relation import Side
from graphstore.store import ACTIONS_KEPT
from models.features.rolling import HOUR, owners
from monitoring.records import Approach, Norm
from monitoring.views import AccountView, Brief, Front, Health, Link, PostView, Reach, Surroundings
from streams.detecting.detector import Detector
from streams.detecting.readings import running_score

_HOURS = 7 * 24
_EPOCH_HOUR = 3 * 24  # 1970 began on a Thursday.
_POST_KINDS = {PostFlag.REPOST: "repost", PostFlag.QUOTE: "quote", PostFlag.REPLY: "reply"}


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)


class DetectorView:
    def __init__(self, detector: Callable[[], Detector], running: Callable[[], bool]) -> None:
        self._detector, self._running = detector, running

    def health(self) -> Health:
        with self._still() as detector:
            score = running_score(detector)
            caveats = detector.caveats(score.learned)
            replaced = None if detector.rules.bot_threshold is None else detector.lineup.threshold
            threshold = detector.witness.threshold
            return Health(detector.model_version, threshold, score, caveats, self._running(), replaced)

    def norms(self) -> Mapping[str, Norm]:
        return self._detector().witness.norms()

    def briefs(self, accounts: Sequence[str]) -> dict[str, Brief]:
        with self._still() as detector:
            return {brief.account: brief for brief in _briefs(detector, _rows(detector, accounts))}

    def account(self, account: str) -> AccountView | None:
        with self._still() as detector:
            rows = _rows(detector, [account])
            if not len(rows):
                return None
            row, accounts, findings = int(rows[0]), detector.store.accounts, detector.findings
            score = _known(findings["bot_score"][row])
            votes = np.empty((0, 1)) if score is None else detector.scorer.votes(rows)
            times, scores = (
                detector.suspicion.table[name][row].tolist() for name in ("history_at", "history")
            )
            return AccountView(
                account=account,
                handle=accounts.text(row, "handle"),
                name=accounts.text(row, "name"),
                bio=accounts.text(row, "bio"),
                url=accounts.text(row, "url"),
                created_at=_known(accounts.fact("created_at")[row]),
                status=accounts.status(row),
                label=accounts.label(row),
                known_bot=bool(detector.contacts.known[row]),
                bot_score=score,
                susceptibility=_known(findings["susceptibility"][row]),
                target_class=detector.contacts.class_of(row, detector.clock).title,
                now=detector.witness.suspects(rows, votes, detector.features.peek(rows))[0],
                history=[
                    (float(at), round(then, 3)) for at, then in zip(times, scores, strict=True) if then >= 0
                ],
                activity=_activity(detector, rows),
            )

    def posts(self, account: str, limit: int) -> list[PostView]:
        with self._still() as detector:
            slots = detector.store.posts.window(_rows(detector, [account])).refs
            return [_post(detector, slot) for slot in slots[:limit].tolist()]

    def post(self, key: int) -> PostView | None:
        with self._still() as detector:
            posts = detector.store.posts
            (row,) = posts.index.find(np.array([key], np.uint64))
            held = row != ABSENT and posts.ids["slot"][row] != ABSENT
            return _post(detector, int(posts.ids["slot"][row])) if held else None

    def surroundings(self, account: str, limit: int) -> Surroundings:
        with self._still() as detector:
            store, centre = detector.store, _rows(detector, [account])
            bags = store.neighbours(centre, limit)
            # The newest of each kind of neighbour in turn, so that no kind crowds the others out.
            age = np.arange(len(bags.values)) - bags.offsets[owners(bags.offsets)]
            around = dict.fromkeys([*centre.tolist(), *bags.values[np.argsort(age, kind="stable")].tolist()])
            rows, links = np.array(list(around)[: limit + 1], np.int64), []
            for kind, relation in (("follow", store.follows), ("interaction", store.interactions)):
                refs = [
                    relation.newest(rows, Side.OUT, 4 * limit).refs,
                    relation.newest(centre, Side.IN, limit).refs,
                ]
                ends = relation.links["ends"][np.concatenate(refs)]
                ends = np.unique(ends[np.isin(ends, rows).all(1)], axis=0).tolist()
                links += [
                    Link(store.accounts.name(source), store.accounts.name(to), kind) for source, to in ends
                ]
            return Surroundings(_briefs(detector, rows), links)

    def at_risk(self, limit: int, offset: int, campaign: str | None = None) -> tuple[list[Approach], int]:
        with self._still() as detector:
            exposure, learned = detector.forewarning.exposure, detector.protection.susceptibility.learned
            rows = exposure.pending(campaign)
            leading = exposure.likeliest(rows)
            return exposure.describe(leading[offset : offset + limit], rows, learned), len(leading)

    def fronts(self) -> list[Front]:
        with self._still() as detector:
            return detector.forewarning.exposure.fronts()

    def reach(self, campaign: str) -> Reach:
        with self._still() as detector:
            return detector.forewarning.exposure.reach(campaign)

    def unflagged(self, count: int) -> tuple[list[str], int]:
        with self._still() as detector:
            rows = np.flatnonzero(~np.isnan(detector.findings["bot_score"]) & ~detector.findings["bot_alert"])
            rows = rows[detector.store.accounts.in_play(rows)]
            drawn = np.random.default_rng().choice(rows, min(count, len(rows)), replace=False)
            return [detector.store.accounts.name(row) for row in drawn.tolist()], len(rows)

    @contextmanager
    def _still(self) -> Iterator[Detector]:
        detector = self._detector()
        with detector.held_still():
            yield detector


def _rows(detector: Detector, names: Sequence[str]) -> np.ndarray:
    accounts = detector.store.accounts
    rows = accounts.find([name for name in names if name.encode(errors="ignore").decode() == name])
    rows = rows[rows != ABSENT]
    return rows[~accounts.table["erased"][rows]]


def _briefs(detector: Detector, rows: np.ndarray) -> list[Brief]:
    accounts, scores, known = detector.store.accounts, detector.findings["bot_score"], detector.contacts.known
    return [
        Brief(
            accounts.name(row),
            accounts.text(row, "handle"),
            _known(scores[row]),
            accounts.label(row),
            bool(known[row]),
        )
        for row in rows.tolist()
    ]


def _activity(detector: Detector, rows: np.ndarray) -> list[int]:
    store = detector.store
    times = [each.newest(rows, ACTIONS_KEPT).at for each in (store.follow_times, store.like_times)]
    hours = np.concatenate([store.posts.window(rows).at, *times]) // HOUR + _EPOCH_HOUR
    return np.bincount(hours.astype(np.int64) % _HOURS, minlength=_HOURS).tolist()


def _post(detector: Detector, slot: int) -> PostView:
    posts, names = detector.store.posts, detector.store.accounts.names
    row, target, flags = (int(posts.content[name][slot]) for name in ("post", "target", "flags"))
    body = posts.body(slot)
    return PostView(
        id=body.id,
        account=detector.store.accounts.name(posts.ids["author"][row]),
        at=float(posts.ids["at"][row]),
        kind=next((kind for flag, kind in _POST_KINDS.items() if flags & flag), "post"),
        text=body.text,
        urls=body.urls,
        target=None if target <= ABSENT else names[target],
    )
