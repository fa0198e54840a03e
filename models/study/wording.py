"""What people wrote before a moment: their topics, their traits, and features after Wald et al."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from graphstore.batch import SIGNALS
from graphstore.posts import Posts
from models.features.names import TRAITS
from models.features.rolling import owners, ratio
from models.study.wordlists import FUNCTION_WORDS, PSYCHOLOGICAL, TOPICS
from models.text.tokens import keys_of, tokenise
from models.text.vocabulary import UNKNOWN, Vocabulary

NARROW_TOPICS = tuple(chain(*TOPICS.values()))
WALD_COLUMNS = (
    *("followers", "following", "lifetime_posts", "listed", "age_days", "bio_length"),
    *("reply_share", "repost_share", "url_ratio", "hashtag_ratio", "mention_ratio"),
    *("word_length", "question_share", "exclamation_share", "comma_share"),
)
"""What the baseline takes from the ordinary features."""

_BLOCK = 256  # People. It bounds the text in memory.


@dataclass(frozen=True)
class Wording:
    """A row a person, NaN for one without English posts."""

    word_rates: np.ndarray  # Function words, psychological categories, then VADER's positive and negative.
    traits: np.ndarray  # [people, TRAITS]
    topics: np.ndarray  # [people, NARROW_TOPICS]: each one's share of the person's topical words.


def wording(posts: Posts, people: np.ndarray, moments: np.ndarray) -> Wording:
    vocabulary = Vocabulary.build(list(chain(*FUNCTION_WORDS.values())))
    rated, topical = _weights(vocabulary)
    words = sparse.csr_array((0, len(vocabulary)))
    traits = np.full((len(people), len(TRAITS)), np.nan)
    for start in range(0, len(people), _BLOCK):
        block = slice(start, start + _BLOCK)
        offsets, _, slots = posts.window(people[block], moments[block])
        scores = posts.measures.signals(slots)[:, [SIGNALS.index(trait) for trait in TRAITS]]
        english, size = ~np.isnan(scores[:, 0]), len(offsets) - 1
        author = owners(offsets)[english]
        sums = np.stack([np.bincount(author, trait, size) for trait in scores[english].T], axis=1)
        traits[block] = ratio(sums, np.bincount(author, minlength=size)[:, None])
        tokens = tokenise([posts.body(slot).text or "" for slot in slots[english].tolist()])
        cells = author[owners(tokens.offsets)], vocabulary.look_up(tokens)[0]
        used = sparse.csr_array((np.ones(len(tokens.keys)), cells), (size, len(vocabulary)))
        words = sparse.vstack([words, used])
    votes = words @ topical
    total = votes.sum(axis=1, keepdims=True)
    rates = ratio(words @ rated, words.sum(axis=1)[:, None])
    return Wording(rates, traits, votes / np.where(total > 0, total, np.nan))


def _weights(vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """What each term adds to the word rates, and to the topics. Its categories share one vote."""
    categories, names = vocabulary.categories, vocabulary.category_names
    member = np.zeros((len(vocabulary), len(names)), np.bool_)
    member[owners(categories.offsets), categories.values] = True
    rated = np.column_stack(
        [
            *(np.isin(vocabulary.keys, keys_of(words)) for words in FUNCTION_WORDS.values()),
            *(member[:, names.index(name)] for name in chain(*PSYCHOLOGICAL.values())),
            vocabulary.valences > 0,
            vocabulary.valences < 0,
        ]
    )
    rated[UNKNOWN] = False
    topical = member[:, [names.index(name) for name in NARROW_TOPICS]]
    return rated, topical / np.maximum(categories.lengths, 1)[:, None]
