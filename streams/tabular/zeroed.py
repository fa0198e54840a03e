"""Tell ids whose last digits a spreadsheet set to zero. Each looks sound, but together they show it."""

from collections.abc import Iterable

_KEPT_DIGITS = 15
_ZEROS_IN_ALL = 6
"""Too many for chance, if no long id of the column has ended otherwise."""
_ZEROS_IN_A_ROW = 30
"""Too many for chance anywhere in billions of rows, even among X's ids, which are mostly multiples of 16."""


class Zeroed(Exception):
    """The message follows the column's name."""


class ZeroWatch:
    """Follows one column from its top, so that it also finds a spoilt part that was joined to a sound one."""

    def __init__(self) -> None:
        self._run: set[str] = set()  # The long ids since the last one that did not end in zeros.
        self._zeros, self._any_sound = 0, False

    def check(self, ids: Iterable[str | None]) -> None:
        for id in filter(None, ids):
            if len(id) <= _KEPT_DIGITS:
                continue
            if id[-1] != "0" or id[_KEPT_DIGITS:].strip("0"):
                if (self._zeros or not self._any_sound) and id.isdecimal():
                    self._run, self._zeros, self._any_sound = set(), 0, True
            elif id not in self._run and id.isdecimal():
                self._run.add(id)
                self._zeros += len(id) - _KEPT_DIGITS
                self._refuse_at(_ZEROS_IN_A_ROW)
        if not self._any_sound:
            self._refuse_at(_ZEROS_IN_ALL)

    def _refuse_at(self, zeros: int) -> None:
        if len(self._run) > 1 and self._zeros >= zeros:
            raise Zeroed(
                "holds ids whose digits after the 15th a spreadsheet set to zero:"
                " export the ids again, as text"
            )
