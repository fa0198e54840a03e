"""A post's signals and words, packed into 16-bit cells: about 70 bytes where plain arrays take 150."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from graphstore.batch import SIGNALS
from graphstore.ordering import distinct
from graphstore.ragged import Ragged
from graphstore.snapshot import Stored
from graphstore.table import Arena

# A record has two bits for each signal's form, then the values that those leave open, then the words.
_ZERO, _UNKNOWN, _COUNT, _FLOAT = range(4)
_WIDTH = len(SIGNALS)
_FORMS = -(-_WIDTH // 8)
_LONG = 1 << 15  # Marks a word that takes two cells.


class Measures(Stored):
    """Signals come back exactly, and a word's hash without its lowest bit.

    The first word to need each place in a small dictionary keeps it, and takes one cell from then on.
    Common words come early, so most get one. A word leaves with the last post that uses its place.
    """

    def __init__(self) -> None:
        self.records = Arena(np.uint16)
        self.dictionary = np.zeros(_LONG, np.uint32)
        self._uses, self._counted = np.zeros(_LONG, np.int64), 0  # Of each place, by the first records.

    def append(self, signals: np.ndarray, words: Ragged) -> None:
        cells = np.empty(len(signals) * (_FORMS + 2 * _WIDTH) + 2 * len(words.values), np.uint16)
        offsets, signals = np.zeros(len(signals) + 1, np.int64), np.ascontiguousarray(signals)
        hashes = words.values >> np.uint32(1)
        _pack(signals, signals.view(np.uint32), hashes, words.offsets, self.dictionary, cells, offsets)
        self.records.append(Ragged(cells[: offsets[-1]], offsets))

    def signals(self, slots: np.ndarray) -> np.ndarray:
        """float32 [slots, SIGNALS]. NaN is unknown."""
        records, signals = self.records.rows, np.zeros((len(slots), _WIDTH), np.float32)
        _signals(records.values, records.offsets[slots], signals, signals.view(np.uint32))
        return signals

    def words(self, slots: np.ndarray) -> Ragged:
        """uint32: each post's distinct word hashes, sorted."""
        records = self.records.rows
        return Ragged(
            *_words(records.values, records.offsets[slots], records.offsets[slots + 1], self.dictionary)
        )

    def blank(self, slots: np.ndarray) -> None:
        self._give_up(distinct(slots))
        self.records.blank(slots)

    def keep(self, slots: np.ndarray) -> None:
        dropped = np.ones(len(self.records.rows), np.bool_)
        dropped[slots] = False
        self._give_up(np.flatnonzero(dropped))
        self.records.keep(slots)
        self._counted = len(slots)

    def restore(self, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
        super().restore(arrays, prefix)
        self._uses[:], self._counted = 0, 0

    def _give_up(self, slots: np.ndarray) -> None:
        """Uses are counted only when some are to go, so a stream that drops nothing pays nothing."""
        cells, offsets = self.records.rows.values, self.records.rows.offsets
        _count_uses(cells, offsets[self._counted : -1], offsets[self._counted + 1 :], self._uses, 1)
        self._counted = len(offsets) - 1
        _count_uses(cells, offsets[slots], offsets[slots + 1], self._uses, -1)
        self.dictionary[self._uses == 0] = 0


@njit(cache=True, nogil=True)
def _pack(
    signals: np.ndarray,
    bits: np.ndarray,
    words: np.ndarray,
    word_offsets: np.ndarray,
    dictionary: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
) -> None:
    for post in range(len(signals)):
        start = offsets[post]
        end = start + _FORMS
        for cell in range(start, end):
            cells[cell] = 0
        for column in range(_WIDTH):
            value = signals[post, column]
            if value == 0:
                continue
            if value != value:
                form = _UNKNOWN
            elif 0 < value < 1 << 16 and value == int(value):
                form, cells[end] = _COUNT, int(value)
                end += 1
            else:
                form, cells[end], cells[end + 1] = (
                    _FLOAT,
                    bits[post, column] >> 16,
                    bits[post, column] & 0xFFFF,
                )
                end += 2
            cells[start + column // 8] |= form << 2 * (column % 8)
        for j in range(word_offsets[post], word_offsets[post + 1]):
            word = words[j]
            place = word % _LONG
            if place and not dictionary[place]:  # Place 0 is what a blanked record reads as.
                dictionary[place] = word
            if place and dictionary[place] == word:
                cells[end] = place
                end += 1
            else:
                cells[end], cells[end + 1] = _LONG | word >> 16, word & 0xFFFF
                end += 2
        offsets[post + 1] = end


@njit(cache=True, nogil=True)
def _forms_at(cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """In a loop of its own, so that the cache misses overlap."""
    forms = np.zeros(len(starts), np.int64)
    for i in range(len(starts)):
        for cell in range(_FORMS):
            forms[i] |= np.int64(cells[starts[i] + cell]) << 16 * cell
    return forms


@njit(cache=True, nogil=True)
def _signals(cells: np.ndarray, starts: np.ndarray, signals: np.ndarray, bits: np.ndarray) -> None:
    forms = _forms_at(cells, starts)
    for i in range(len(starts)):
        cell = starts[i] + _FORMS
        for column in range(_WIDTH):
            form = forms[i] >> 2 * column & 3
            if form == _FLOAT:
                bits[i, column] = np.int64(cells[cell]) << 16 | cells[cell + 1]
                cell += 2
            elif form == _COUNT:
                signals[i, column] = cells[cell]
                cell += 1
            elif form == _UNKNOWN:
                signals[i, column] = np.nan


@njit(cache=True, nogil=True, inline="always")
def _first_word(forms: int, start: int) -> int:
    first = start + _FORMS
    for column in range(_WIDTH):
        first += max((forms >> 2 * column & 3) - _UNKNOWN, 0)
    return first


@njit(cache=True, nogil=True)
def _count_uses(cells: np.ndarray, starts: np.ndarray, ends: np.ndarray, uses: np.ndarray, step: int) -> None:
    for i, forms in enumerate(_forms_at(cells, starts)):
        cell = _first_word(forms, starts[i])
        while cell < ends[i] and cells[cell]:
            if cells[cell] < _LONG:
                uses[cells[cell]] += step
            cell += 1 if cells[cell] < _LONG else 2


@njit(cache=True, nogil=True)
def _words(
    cells: np.ndarray, starts: np.ndarray, ends: np.ndarray, dictionary: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts, most = _forms_at(cells, starts), 0
    for i in range(len(starts)):
        firsts[i] = _first_word(firsts[i], starts[i])
        most += ends[i] - firsts[i]
    words, offsets, count = np.empty(most, np.uint32), np.zeros(len(starts) + 1, np.int64), 0
    for i in range(len(starts)):
        cell = firsts[i]
        while cell < ends[i] and cells[cell]:
            code = np.int64(cells[cell])
            if code < _LONG:
                words[count] = dictionary[code] << 1
                cell += 1
            else:
                words[count] = ((code - _LONG) << 16 | cells[cell + 1]) << 1
                cell += 2
            count += 1
        offsets[i + 1] = count
    return words[:count], offsets
