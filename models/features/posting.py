"""Features of the posts in an account's window."""

import numpy as np
from numba import njit

from graphstore.batch import SIGNALS, UNDATED, PostFlag
from graphstore.index import ABSENT
from graphstore.posts import Posts
from graphstore.timelines import Entries
from models.features.rhythm import rhythm_features
from models.features.rolling import (
    DAY,
    HOUR,
    busiest,
    count_where,
    owners,
    ratio,
    summarise,
)
from models.features.style import style_features

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
_MEANS = {
    "post_length_mean": "length",
    "ad_word_ratio": "ad_words",
    "topic_ratio": "topics",
    "entity_ratio": "entities",
    "emoji_ratio": "emoji",
    **{name: name for name in ("sentiment", "anger", "fear", "joy", "sadness", "disgust")},
    **{name: name for name in ("uppercase_share", "punctuation_share")},
}
_PER_POST = {
    "media_ratio": "media",
    "url_ratio": "urls",
    "mention_ratio": "mentions",
    "hashtag_ratio": "hashtags",
}
_LENGTH, _SENTIMENT = SIGNALS.index("length"), SIGNALS.index("sentiment")
_LEAST_NEGATIVE = 0.1
_FIBONACCI = 2654435761


def posting_features(
    posts: Posts, rows: np.ndarray, now: np.ndarray, before: np.ndarray
) -> dict[str, np.ndarray]:
    window = posts.window(rows, before)
    count = np.diff(window.offsets).astype(np.float64)
    count[count == 0] = np.nan
    signals = posts.measures.signals(window.refs)
    written = _content(posts, window, count, signals) | _wording(posts, window, signals)
    return written | style_features(posts, window) | _timing(posts, window, count, now)


def _content(posts: Posts, window: Entries, count: np.ndarray, signals: np.ndarray) -> dict[str, np.ndarray]:
    offsets, _, slots = window
    sums, known, squares, negative = _add_signals(offsets, signals)
    sums[known == 0] = np.nan
    total, mean = (
        dict(zip(SIGNALS, sums.T, strict=True)),
        dict(zip(SIGNALS, ratio(sums, known).T, strict=True)),
    )
    traits = np.nan_to_num(np.stack([total[trait] for trait in TRAITS]))
    flags, language, target = (posts.content[name][slots] for name in ("flags", "language", "target"))
    languages = summarise(offsets, language, language != 0)[1]
    aimed = target != ABSENT
    variance = np.maximum(ratio(squares, known[:, _LENGTH]) - mean["length"] ** 2, 0)
    usual_length = np.where((known[:, _LENGTH] >= 2) & (mean["length"] > 0), mean["length"], np.nan)
    return {
        **{feature: mean[signal] for feature, signal in _MEANS.items()},
        **{feature: total[signal] / count for feature, signal in _PER_POST.items()},
        "post_length_variance": variance,
        "post_length_variation": np.sqrt(variance) / usual_length,
        "topic_count": total["topics"],
        "topic_weight": ratio(total["topic_weight"], total["topics"]),
        "entity_count": total["entities"],
        "entity_weight": ratio(total["entity_weight"], total["entities"]),
        "sentiment_ratio": (total["sentiment"] + negative) / np.maximum(negative, _LEAST_NEGATIVE),
        "dominant_trait": np.where(traits.any(axis=0), traits.argmax(axis=0), np.nan),
        "mention_count": total["mentions"],
        "language_count": np.where(languages > 0, languages, np.nan),
        "posts_seen": count,
        "reply_share": count_where(offsets, flags & PostFlag.REPLY.value > 0) / count,
        "top_target_share": ratio(summarise(offsets, target, aimed)[2], count_where(offsets, aimed), 3),
    }


def _wording(posts: Posts, window: Entries, signals: np.ndarray) -> dict[str, np.ndarray]:
    offsets, _, slots = window
    words = posts.measures.words(slots)
    written = count_where(offsets, ~np.isnan(signals[:, _LENGTH]))
    cosines, digests = _compare_words(offsets, words.offsets, words.values)
    worded = count_where(offsets, digests > 0)
    return {
        "post_similarity": ratio(cosines, written * (written - 1) // 2),
        "repeat_share": ratio(worded - summarise(offsets, digests, digests > 0)[1], worded, 2),
    }


def _timing(posts: Posts, window: Entries, count: np.ndarray, now: np.ndarray) -> dict[str, np.ndarray]:
    offsets, at, slots = window
    owner, size = owners(offsets), len(count)
    padded = np.append(at, np.nan)
    newest, oldest = padded[offsets[:-1]], padded[offsets[1:] - 1]
    days = np.maximum((now - oldest) / DAY, 1)
    reposts = count_where(offsets, posts.content["flags"][slots] & PostFlag.REPOST.value > 0)

    gaps = at - padded[1:]
    inner = np.append(owner[1:], ABSENT)[: len(owner)] == owner
    gap_count = np.where(count > 1, count - 1, np.nan)
    mean_gap = (newest - oldest) / gap_count
    spread = np.sqrt(np.bincount(owner[inner], (gaps - mean_gap[owner])[inner] ** 2, size) / gap_count)
    seconds = np.floor(at).astype(np.int64)
    of_minute = (seconds % 60).astype(np.float64)
    has_seconds = count_where(offsets, of_minute != 0) > 0
    same_second = summarise(offsets, of_minute, np.ones(len(at), np.bool_))[2]
    timing = rhythm_features(window, count, has_seconds) | {
        "post_rate": count / days,
        "repost_rate": np.where(count > 0, reposts, np.nan) / days,
        "posts_hour": busiest(offsets, at, np.full(size, -np.inf), HOUR),
        "post_gap_median": np.where(count >= 3, summarise(offsets, gaps, inner)[0], np.nan),
        "post_gap_variation": spread / np.where((count >= 5) & (mean_gap > 0), mean_gap, np.nan),
        "quiet_hours": np.where(
            (count >= 10) & (newest - oldest >= DAY), _longest_quiet(offsets, seconds // 3600 % 24), np.nan
        ),
        "same_second_share": np.where(has_seconds, ratio(same_second, count, 5), np.nan),
    }
    undated = oldest == UNDATED  # Some data sets keep no times, and their posts would look like one burst.
    for values in timing.values():
        values[undated] = np.nan
    return timing | {"repost_share": reposts / count}


@njit(cache=True, nogil=True)
def _add_signals(
    offsets: np.ndarray, signals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each signal's sum and how often it is known; the sums of squared lengths and of negative sentiment."""
    size, width = len(offsets) - 1, signals.shape[1]
    sums, known = np.zeros((size, width)), np.zeros((size, width))
    squares, negative = np.zeros(size), np.zeros(size)
    for i in range(size):
        for slot in range(offsets[i], offsets[i + 1]):
            for column in range(width):
                value = signals[slot, column]
                sums[i, column] += value if value == value else 0.0
                known[i, column] += value == value
            length = np.float64(signals[slot, _LENGTH])
            if length > 0:
                squares[i] += length * length
            if signals[slot, _SENTIMENT] < 0:
                negative[i] -= signals[slot, _SENTIMENT]
    return sums, known, squares, negative


@njit(cache=True, nogil=True)
def _compare_words(
    offsets: np.ndarray, word_offsets: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each account's sum of cosines over pairs of posts, and a digest of each post's words (0 for none).

    A post meets the sum of the unit vectors before it, so the cost is linear in words, not in pairs.
    """
    cosines, digests = np.zeros(len(offsets) - 1), np.zeros(offsets[-1])
    for i in range(len(cosines)):
        size = 1 + 2 * (word_offsets[offsets[i + 1]] - word_offsets[offsets[i]])
        held, weights = np.zeros(size, np.int64), np.zeros(size)
        for j in range(offsets[i], offsets[i + 1]):
            own = words[word_offsets[j] : word_offsets[j + 1]]
            weight = 1 / np.sqrt(max(len(own), 1))
            for word in own:
                cell = (np.int64(word) * _FIBONACCI & 0xFFFFFFFF) * size >> 32
                while weights[cell] > 0 and held[cell] != word:
                    cell = (cell + 1) % size
                cosines[i] += weight * weights[cell]
                held[cell] = word
                weights[cell] += weight
                digests[j] += word + 1.0
    return cosines, digests


@njit(cache=True, nogil=True)
def _longest_quiet(offsets: np.ndarray, hours: np.ndarray) -> np.ndarray:
    longest = np.zeros(len(offsets) - 1)
    for i in range(len(longest)):
        used = run = 0
        for hour in hours[offsets[i] : offsets[i + 1]]:
            used |= 1 << hour
        for hour in range(48):  # Twice round the clock, since a night spans midnight.
            run = 0 if used >> hour % 24 & 1 else run + 1
            longest[i] = max(longest[i], run)
    return longest
