"""Measure what needs English word lists: advertising, topics, entities, feelings and traits."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from models.text.tokens import (
    ALPHABETIC,
    CAPITALISED,
    HASHTAG,
    OPENS_CLAUSE,
    OPENS_SENTENCE,
    SHOUTED,
    Tokens,
)
from models.text.vocabulary import ADVERTISING, COMMON, STOP, UNKNOWN, Vocabulary
from models.text.weights import FEELINGS, Weights
from models.text.wordlists import TRAIT_CATEGORIES

_TALLIES = ("ad_words", "topics", "topic_weight", "entities", "entity_weight")
SCORES = (*_TALLIES, *FEELINGS, *TRAIT_CATEGORIES)

LENGTH_DAMPING = 4
"""Weights are summed and divided by the root of the number of tokens plus this."""

VOTES_PER_WORD = 720
"""A word shares these among its categories. Whole numbers keep rounding away from the threshold."""

MIN_TOPIC_VOTES = VOTES_PER_WORD // 4
MIN_ENGLISH_SHARE = 0.6

_FIRST_FEELING = len(_TALLIES)
_FIRST_TRAIT = _FIRST_FEELING + len(FEELINGS)


@dataclass(frozen=True, slots=True)
class Scorer:
    vocabulary: Vocabulary
    feelings: np.ndarray  # float32 [vocabulary, plain or negated, FEELINGS]
    bias: np.ndarray  # float32 [FEELINGS]
    traits: np.ndarray  # int64: the trait of each category, or -1.

    @classmethod
    def build(cls, weights: Weights) -> "Scorer":
        vocabulary = Vocabulary.build(weights.terms)
        traits = np.full(len(vocabulary.category_names), -1)
        for trait, names in enumerate(TRAIT_CATEGORIES.values()):
            traits[[vocabulary.category_names.index(name) for name in names]] = trait
        return cls(vocabulary, weights.by_row(vocabulary), weights.bias, traits)

    def score(self, tokens: Tokens, rows: np.ndarray, negated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each post its SCORES, as if it were English, and say whether it looks so."""
        posts = len(tokens.counts)
        scores, looks_english = np.zeros((posts, len(SCORES))), np.empty(posts, np.bool_)
        categories = self.vocabulary.categories
        _score(
            (tokens.offsets, tokens.marks, rows, negated),
            (self.vocabulary.roles, self.feelings, categories.offsets, categories.values, self.traits),
            np.zeros((2, len(self.traits)), np.int64),
            scores,
            looks_english,
        )
        # tanh(x / 2) is the logistic function stretched to -1..1, and cannot overflow.
        squashed = np.tanh((scores[:, _FIRST_FEELING:_FIRST_TRAIT] + self.bias) / 2)
        scores[:, _FIRST_FEELING] = squashed[:, 0]
        scores[:, _FIRST_FEELING + 1 : _FIRST_TRAIT] = (squashed[:, 1:] + 1) / 2
        return scores, looks_english


@njit(cache=True, nogil=True, error_model="numpy")
def _score(
    tokens: tuple[np.ndarray, ...],
    tables: tuple[np.ndarray, ...],
    scratch: np.ndarray,
    scores: np.ndarray,
    looks_english: np.ndarray,
) -> None:
    """Fill the last two arrays, leaving the feelings as logits without their bias."""
    offsets, marks, rows, negated = tokens
    roles, feelings, category_offsets, categories, traits = tables
    votes, voted = scratch[0], scratch[1]
    for post in range(len(scores)):
        first, last = offsets[post], offsets[post + 1]
        scale = 1 / np.sqrt(last - first + LENGTH_DAMPING)
        words = known = content = ads = candidates = entities = 0
        name_length, name_counted, entity_weight = 0, False, 0.0
        for token in range(first, last):
            row, mark = rows[token], marks[token]
            role = roles[row]
            for feeling in range(_FIRST_TRAIT - _FIRST_FEELING):
                scores[post, _FIRST_FEELING + feeling] += feelings[row, negated[token], feeling] * scale
            is_word = mark & ALPHABETIC != 0
            content += is_word & (role & STOP == 0)
            ads += role & ADVERTISING != 0
            # Hashtags are coined freely, so they say little about the language.
            is_evidence = is_word & (mark & HASHTAG == 0)
            words += is_evidence
            known += is_evidence & (row != UNKNOWN)

            memberships = range(category_offsets[row], category_offsets[row + 1])
            for membership in memberships:
                category = categories[membership]
                if votes[category] == 0:
                    voted[candidates] = category
                    candidates += 1
                votes[category] += VOTES_PER_WORD // len(memberships)

            is_emphasis = mark & SHOUTED and role & COMMON
            is_name = mark & CAPITALISED and not (role & STOP or mark & HASHTAG or is_emphasis)
            if not is_name or mark & OPENS_CLAUSE:
                name_length, name_counted = 0, False
            if is_name:
                name_length += 1
                if name_counted:
                    entity_weight += 0.5**name_length
                elif not mark & OPENS_SENTENCE:
                    entities += 1
                    entity_weight += 1 - 0.5**name_length
                    name_counted = True

        topics, topic_weight = 0, 0.0
        for category in voted[:candidates]:
            relevance = votes[category] / (VOTES_PER_WORD * content)
            is_topic = votes[category] >= MIN_TOPIC_VOTES
            topics += is_topic
            topic_weight += is_topic * relevance
            if traits[category] >= 0:
                scores[post, _FIRST_TRAIT + traits[category]] += relevance
            votes[category] = 0

        scores[post, 0], scores[post, 1], scores[post, 2] = ads, topics, topic_weight
        scores[post, 3], scores[post, 4] = entities, entity_weight
        looks_english[post] = known > MIN_ENGLISH_SHARE * words
