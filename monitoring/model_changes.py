"""The journal of model changes. It is apart from that of events, so no event can ever change a model.

A change is stamped with the tick after which it first applied, and applies there again after a crash.
It takes no tick of its own, so a shadow leaves the live model's ticks as they would have been.
"""

from typing import NamedTuple

from monitoring.casework import audit
from monitoring.database import Database
from monitoring.records import LOCAL

START, SHADOW, PROMOTE, ROLLBACK = "start", "shadow", "promote", "rollback"
WARM = "warm"
"""The pipeline's own: a step of a warm-up, taken while the log brought no tick."""
RULES = "rules"
"""Another policy. It leaves the models as they are, and is here because it too has to keep its place."""

_COLUMNS = "action, live, shadow, previous, given"
_SELECT = f"SELECT {_COLUMNS}, position, tick FROM model_changes"


class Change(NamedTuple):
    """The models that are wanted from here on, each by the key of its copy in the state."""

    action: str
    live: str
    shadow: str | None = None
    previous: str | None = None  # What a rollback returns to.
    given: str | None = None  # The last --model.
    position: int = 0
    tick: int | None = None

    @property
    def models(self) -> set[str]:
        return {key for key in (self.live, self.shadow, self.previous) if key}


class ModelChanges:
    """Any process may append. Only the one that holds the state takes. Changes are few, and all are kept."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, change: Change) -> None:
        with self._database.transaction() as connection:
            connection.execute(f"INSERT INTO model_changes ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)", change[:5])

    def append_audited(self, change: Change, deed: str, at: float) -> None:
        with self._database.transaction() as connection:
            self.append(change)
            audit.append(connection, "model", at=at, moderator=LOCAL, label=deed, accounts=0)

    def append_warming(self) -> None:
        with self._database.transaction():
            if latest := self.latest():
                self.append(latest._replace(action=WARM))

    def append_rules(self, rules: bytes) -> None:
        with self._database.transaction() as connection:
            latest = self.latest()
            assert latest, "a state gets its model first"
            statement = f"INSERT INTO model_changes ({_COLUMNS}, rules) VALUES (?, ?, ?, ?, ?, ?)"
            connection.execute(statement, (RULES, *latest[1:5], rules))

    def rules_of(self, change: Change) -> bytes:
        query = "SELECT rules FROM model_changes WHERE position = ?"
        return bytes(self._database.read(query, (change.position,))[0][0])

    def latest_rules(self) -> bytes | None:
        query = "SELECT rules FROM model_changes WHERE rules NOT NULL ORDER BY position DESC LIMIT 1"
        return next((rules for (rules,) in self._database.read(query)), None)

    def latest(self) -> Change | None:
        rows = self._database.read(f"{_SELECT} ORDER BY position DESC LIMIT 1")
        return Change(*rows[0]) if rows else None

    def after(self, position: int, most: int = -1) -> list[Change]:
        query = f"{_SELECT} WHERE position > ? ORDER BY position LIMIT ?"
        return [Change(*row) for row in self._database.read(query, (position, most))]

    def take(self, position: int, tick: int) -> Change | None:
        """The change that follows this position, if it is to apply after this tick."""
        for change in self.after(position, 1):
            if change.tick is not None:
                return change if change.tick <= tick else None
            # While a later tick has lines, the run is still catching up: a new change must not overtake them.
            if not self._database.read("SELECT 1 FROM journal WHERE tick > ? LIMIT 1", (tick,)):
                with self._database.transaction() as connection:
                    stamp = "UPDATE model_changes SET tick = ? WHERE position = ?"
                    connection.execute(stamp, (tick, change.position))
                return change
        return None

    def unstamp(self, after_tick: int) -> None:
        """Free the changes stamped for later ticks, to be taken now."""
        with self._database.transaction() as connection:
            connection.execute("UPDATE model_changes SET tick = NULL WHERE tick > ?", (after_tick,))
