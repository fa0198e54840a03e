"""The parts that hold their content in a compact form give back what a plain one would."""

import numpy as np
import pytest

from graphstore.batch import FACTS, SIGNALS
from graphstore.forgetting import Horizon
from graphstore.measures import Measures
from graphstore.past_counts import WEEKS_KEPT, PastCounts
from graphstore.ragged import Ragged
from graphstore.sightings import Sightings

WEEK = 7 * 86_400


def test_signals_come_back_exactly_and_words_without_their_lowest_bit():
    generator, measures = np.random.default_rng(0), Measures()
    values = np.array([0, np.nan, 1, 65_535, 65_536, -3, 0.1, 1e-30, 1e30, np.inf], np.float32)
    signals = generator.choice(values, (200, len(SIGNALS)))
    # Words that compete for one place in the dictionary, and the least and greatest.
    vocabulary = np.array([0, 1, 2, 2 + (1 << 16), 2 + (1 << 31), 1 << 16, 77, 2**32 - 1], np.uint32)
    lengths = generator.integers(6, size=200)
    words = Ragged.from_lengths(generator.choice(vocabulary, lengths.sum()), lengths)
    for part in np.split(np.arange(200), 4):
        measures.append(signals[part], words.take(part))
    slots = generator.permutation(200)
    np.testing.assert_equal(measures.signals(slots), signals[slots])
    found = measures.words(slots)
    np.testing.assert_equal(
        (found.values, found.lengths), (words.take(slots).values >> 1 << 1, lengths[slots])
    )

    measures.blank(slots)
    assert not measures.signals(slots).any()
    assert not len(measures.words(slots).values)


@pytest.mark.parametrize("restarts", [False, True], ids=["undisturbed", "restarted"])
def test_the_dictionary_holds_only_words_of_the_posts_that_are_left(restarts):
    generator, measures, plain = np.random.default_rng(0), Measures(), []
    vocabulary = 2 * (np.arange(1, 41) % 20 + (np.arange(1, 41) << 15)).astype(np.uint32)  # Two to a place.
    for step in range(30):
        words = Ragged.from_lengths(generator.choice(vocabulary, 12), [3] * 4)
        measures.append(generator.random((4, len(SIGNALS)), np.float32), words)
        plain += [words[row].tolist() for row in range(4)]
        if restarts:
            arrays, measures = dict(measures.dump()), Measures()
            measures.restore(arrays)
        slots = generator.integers(len(plain), size=4)
        if step % 3:
            measures.blank(slots)
            plain = [[] if slot in slots else held for slot, held in enumerate(plain)]
        else:
            measures.keep(slots := np.unique(slots))
            plain = [plain[slot] for slot in slots]
        found = measures.words(np.arange(len(plain)))
        assert [found[row].tolist() for row in range(len(plain))] == plain
        assert set((2 * measures.dictionary[measures.dictionary > 0]).tolist()) <= set(found.values.tolist())


@pytest.mark.parametrize("seed", range(4))
def test_past_counts_are_the_first_reading_of_each_of_the_newest_weeks(seed):
    generator, past = np.random.default_rng(seed), PastCounts()
    past.accounts.grow_to(4)
    rows, at = generator.integers(4, size=80), generator.permutation(80) * WEEK / 7
    facts = np.full((80, len(FACTS)), np.nan)
    facts[:, FACTS.index("followers")] = at / WEEK * 7
    for part in np.split(np.arange(80), 10):
        past.note(rows[part], at[part], facts[part])
    past.erase(np.array([3]))
    past.keep(np.array([0, 2, 3]))
    moments = np.arange(85) * WEEK / 7
    for new, old in enumerate((0, 2)):
        firsts = {when // WEEK: when for when in sorted(at[rows == old], reverse=True)}
        kept = sorted(firsts.values())[-WEEKS_KEPT:]
        plain = [max((when / WEEK * 7 for when in kept if when <= now), default=np.nan) for now in moments]
        np.testing.assert_allclose(past.as_of(np.full(85, new), moments)[:, 0], plain)
    assert np.isnan(past.as_of(np.full(85, 2), moments)).all()
    assert len(past.readings) <= 1 + 2 * WEEKS_KEPT


@pytest.mark.parametrize(
    "horizon",
    [
        pytest.param(Horizon(0, 0, 100), id="nothing is old"),
        pytest.param(Horizon(3, 0, 100), id="by age"),
        pytest.param(Horizon(9, 13, 100), id="down to the floor, within a tick"),
        pytest.param(Horizon(0, 0, 20), id="by count, at the end of a tick"),
        pytest.param(Horizon(9, 0, 0), id="everything"),
    ],
)
def test_sightings_are_forgotten_as_if_each_had_its_own_time(horizon):
    keys, at = np.random.default_rng(0).permutation(50).astype(np.uint64), np.repeat(np.arange(1.0, 6), 10)
    seen = Sightings()
    for part in np.split(np.arange(50), 10):
        seen.add(keys[part], at[part[0]])
    for _ in range(2):
        seen.keep(horizon)
    np.testing.assert_equal(seen.add(keys, 9), horizon.outlived(at, keys))
