"""Turns the grammar into many texts at once, with array look-ups and a single join."""

from functools import cache

import numpy as np

from streams.simulator.chance import Array, expand, fixed_draw, scramble
from streams.simulator.grammar import PATTERNS, REGISTERS
from streams.simulator.habits import SENTENCE_CASE, TITLE_CASE
from streams.simulator.vocabulary import EXCITED_STOPS, MOODS, TOPICS, WORDS

_MOOD_SLOTS = ("adj", "feel", "oh", "emoji")

BRIEF = np.dtype(
    [
        ("script", "i8"),  # Briefs that agree in all but `variant` differ only by `mutation`.
        ("variant", "i8"),
        *((name, "i8") for name in ("register", "topic", "mood", "case", "sentences", "emoji")),
        *((name, "f8") for name in ("mutation", "stops", "excitement")),
    ]
)


class _Tables:
    """The grammar as arrays. In each topic and mood, a slot has `size` of the `words`, from `first` on."""

    def __init__(self) -> None:
        self._words: list[str] = []
        self._slots: dict[str, int] = {}
        self._spans: list[list[tuple[int, int]]] = []
        by_topic = [self._store(_phrases(nouns)) for nouns in TOPICS.values()]
        self._define("{noun}", [span for span in by_topic for _ in MOODS])
        for position, name in enumerate(_MOOD_SLOTS):
            by_mood = [self._store(_phrases(lists[position])) for lists in MOODS.values()]
            self._define(f"{{{name}}}", by_mood * len(TOPICS))
        for name, words in WORDS.items():
            self._constant(f"{{{name}}}", _phrases(words))
        self.emoji = self._slots["{emoji}"]
        self.no_stop, self.full_stop = self._constant("{no stop}", [""]), self._constant("{stop}", ["."])
        self.excited_stop = self._constant("{excited}", list(EXCITED_STOPS))
        self.end = self._constant("{end}", ["\n"])

        patterns = [pattern.split() for register in PATTERNS.values() for pattern in register]
        self.pattern_slots = np.array(
            [self._constant(word, [f" {word}"]) for row in patterns for word in row]
        )
        self.pattern_size = np.array([len(pattern) for pattern in patterns])
        self.pattern_first = np.cumsum(self.pattern_size) - self.pattern_size
        self.register_size = np.array([len(register) for register in PATTERNS.values()])
        self.register_first = np.cumsum(self.register_size) - self.register_size
        self.first, self.size = np.array(self._spans).transpose(2, 0, 1)
        cases = (str, str.lower, str.upper, lambda word: word[:2].upper() + word[2:])
        self.words = np.array([[case(word) for word in self._words] for case in cases], dtype=object)

    def _store(self, words: list[str]) -> tuple[int, int]:
        self._words += words
        return len(self._words) - len(words), len(words)

    def _define(self, name: str, spans: list[tuple[int, int]]) -> None:
        self._slots[name] = len(self._spans)
        self._spans.append(spans)

    def _constant(self, name: str, words: list[str]) -> int:
        """The slot of that name. If it is new, it has these words whatever the topic and mood."""
        if name not in self._slots:
            self._define(name, [self._store(words)] * (len(TOPICS) * len(MOODS)))
        return self._slots[name]


_tables = cache(_Tables)


def _phrases(words: str) -> list[str]:
    return [" " + word.replace("_", " ") for word in words.split()]


def compose(briefs: Array) -> list[str]:
    """A text for each brief, and always the same one."""
    tables = _tables()
    text, nth = expand(briefs["sentences"])
    sentence_key = scramble(briefs["script"][text], nth)
    register = briefs["register"][text]
    pattern = tables.register_first[register] + sentence_key % tables.register_size[register]
    excited = fixed_draw(sentence_key, -1) < briefs["excitement"][text]
    stop = np.where(excited, tables.excited_stop, tables.full_stop)
    stop[fixed_draw(sentence_key, -2) >= briefs["stops"][text]] = tables.no_stop

    # A sentence is its pattern's words and a stop. The last of a text goes on with emoji and the end mark.
    is_last = nth == briefs["sentences"][text] - 1
    length = tables.pattern_size[pattern]
    size = length + 1 + is_last * (briefs["emoji"][text] + 1)
    sentence, position = expand(size)
    slot = tables.pattern_slots.take(tables.pattern_first[pattern][sentence] + position, mode="clip")
    slot[position > length[sentence]] = tables.emoji
    ends = np.cumsum(size)
    slot[ends - size + length] = stop
    slot[ends[is_last] - 1] = tables.end

    owner = text[sentence]
    key = scramble(sentence_key[sentence], position)
    mutable = np.flatnonzero((briefs["mutation"] > 0)[owner])
    variant = scramble(key[mutable], briefs["variant"][owner[mutable]])
    key[mutable] = np.where(
        fixed_draw(variant, 0) < briefs["mutation"][owner[mutable]], variant, key[mutable]
    )
    cell = slot * tables.first.shape[1] + (briefs["topic"] * len(MOODS) + briefs["mood"])[owner]
    word = tables.first.take(cell) + key % tables.size.take(cell)
    case = briefs["case"][owner]
    case[(case == SENTENCE_CASE) & (position == 0)] = TITLE_CASE

    joined = "".join(tables.words.take(case * tables.words.shape[1] + word).tolist())
    texts = joined[1:-1].split("\n ") if joined else []
    for index in np.flatnonzero(briefs["register"] == REGISTERS["ja"]).tolist():
        texts[index] = texts[index].replace(" ", "").replace(".", "。")
    return texts


def shorten(text: str, limit: int) -> str:
    """Cut at a space where there is one.

    >>> shorten("one two three", 9)
    'one two'
    """
    return text if len(text) <= limit else text[: limit + 1].rsplit(" ", 1)[0][:limit]
