"""A stored run as it stands now, read with no model and no lock."""

from typing import TYPE_CHECKING

from monitoring.database import Database
from monitoring.journal import Journal
from streams.keeping.state import StateFolder

if TYPE_CHECKING:
    from streams.detecting.standing import Standing


def current_standing(folder: StateFolder) -> "Standing":
    """The last checkpoint, with the verdicts, erasures and events that the journal has gained since."""
    from streams.detecting.standing import Standing
    from streams.journalled import journal_steps  # These bring numba, which some exports do without.

    with Database(folder.database) as database, database.snapshot():
        Journal(database).pending(0)  # Pins the journal as it is now, before a newer checkpoint prunes it.
        standing = folder.load(Standing)
        lines = Journal(database).after(standing.ticks)
    for step in journal_steps(lines, standing.clock) if lines else ():
        standing.clock = step.clock
        standing.absorb(step.batch)
    return standing
