"""Features of what the posts in an account's window say, and whom they address."""

import numpy as np

from graphstore.batch import SIGNALS, PostFlag
from graphstore.index import ABSENT
from graphstore.posts import WINDOW, Posts
from graphstore.timelines import Entries
from models.features.names import TRAITS
from models.features.rolling import kernel, share, variety

_SIGNALS = np.dtype([(name, np.float64) for name in SIGNALS], align=True)
_LENGTH, _SENTIMENT, _FIRST_TRAIT = (SIGNALS.index(name) for name in ("length", "sentiment", TRAITS[0]))
_REPOST, _REPLY = PostFlag.REPOST.value, PostFlag.REPLY.value
_LEAST_NEGATIVE = 0.1
_FIBONACCI = 2654435761


def content_features(posts: Posts, window: Entries, out: np.ndarray) -> None:
    (offsets, _, slots), content = window, posts.content
    signals, words, sums = (
        posts.measures.signals(slots),
        posts.measures.words(slots),
        np.empty((2, len(SIGNALS))),
    )
    _signals(offsets, signals, sums, sums.view(_SIGNALS).reshape(-1), out)
    _kinds(offsets, content["flags"][slots], content["language"][slots], content["target"][slots], out)
    _wording(offsets, signals, words.offsets, words.values, out)


@kernel
def _signals(
    offsets: np.ndarray, signals: np.ndarray, sums: np.ndarray, named: np.ndarray, out: np.ndarray
) -> None:
    """`named` is a view of `sums`, which holds one account's totals and means at a time."""
    total, mean = named[0], named[1]
    for i in range(len(out)):
        own, count, squares, negative = out[i], offsets[i + 1] - offsets[i], 0.0, 0.0
        sums.fill(0)
        for j in range(offsets[i], offsets[i + 1]):
            for column in range(signals.shape[1]):
                value = signals[j, column]
                sums[0, column] += value if value == value else 0.0
                sums[1, column] += value == value
            squares += np.float64(signals[j, _LENGTH]) ** 2 if signals[j, _LENGTH] > 0 else 0.0
            negative -= signals[j, _SENTIMENT] if signals[j, _SENTIMENT] < 0 else 0.0
        written, strongest, shown = sums[1, _LENGTH], 0, False
        for trait in range(len(TRAITS)):
            shown |= sums[0, _FIRST_TRAIT + trait] != 0
            if sums[0, _FIRST_TRAIT + trait] > sums[0, _FIRST_TRAIT + strongest]:
                strongest = trait
        for column in range(signals.shape[1]):
            sums[0, column] = sums[0, column] if sums[1, column] else np.nan
            sums[1, column] = sums[0, column] / sums[1, column]

        variance = np.maximum(squares / written - mean.length**2, 0)
        own.post_length_mean, own.post_length_variance = mean.length, variance
        own.post_length_variation = np.sqrt(variance) / mean.length if written >= 2 else np.nan
        own.ad_word_ratio, own.emoji_ratio = mean.ad_words, mean.emoji
        own.uppercase_share, own.punctuation_share = mean.uppercase_share, mean.punctuation_share
        own.sentiment, own.anger, own.fear = mean.sentiment, mean.anger, mean.fear
        own.joy, own.sadness, own.disgust = mean.joy, mean.sadness, mean.disgust
        own.sentiment_ratio = (total.sentiment + negative) / max(negative, _LEAST_NEGATIVE)
        own.dominant_trait = strongest if shown else np.nan
        own.topic_count, own.topic_ratio = total.topics, mean.topics
        own.topic_weight = share(total.topic_weight, total.topics, 1)
        own.entity_count, own.entity_ratio = total.entities, mean.entities
        own.entity_weight = share(total.entity_weight, total.entities, 1)
        own.media_ratio, own.url_ratio = total.media / count, total.urls / count
        own.mention_count, own.mention_ratio = total.mentions, total.mentions / count
        own.hashtag_ratio = total.hashtags / count


@kernel
def _kinds(
    offsets: np.ndarray, flags: np.ndarray, language: np.ndarray, target: np.ndarray, out: np.ndarray
) -> None:
    languages, targets, zeros = np.empty(WINDOW), np.empty(WINDOW), np.zeros(WINDOW, np.int64)
    for i in range(len(out)):
        own, count = out[i], offsets[i + 1] - offsets[i]
        reposts = replies = tagged = aimed = 0
        for j in range(offsets[i], offsets[i + 1]):
            reposts += flags[j] & _REPOST > 0
            replies += flags[j] & _REPLY > 0
            languages[tagged], targets[aimed] = language[j], target[j]
            tagged += language[j] != 0
            aimed += target[j] != ABSENT
        own.posts_seen = count if count else np.nan
        own.repost_share, own.reply_share = reposts / count, replies / count
        own.language_count = variety(languages[:tagged], zeros)[0] if tagged else np.nan
        own.top_target_share = share(variety(targets[:aimed], zeros)[1], aimed, 3)


@kernel
def _wording(
    offsets: np.ndarray, signals: np.ndarray, word_offsets: np.ndarray, words: np.ndarray, out: np.ndarray
) -> None:
    """A post meets the sum of the unit vectors before it, so the cost is linear in words, not in pairs."""
    digests, zeros, most = np.empty(WINDOW), np.zeros(WINDOW, np.int64), 0
    for i in range(len(out)):
        most = max(most, word_offsets[offsets[i + 1]] - word_offsets[offsets[i]])
    held, weights = np.empty(1 + 4 * most, np.uint32), np.empty(1 + 4 * most)
    for i in range(len(out)):
        size = 1 + 4 * (word_offsets[offsets[i + 1]] - word_offsets[offsets[i]])
        weights[:size].fill(0)
        cosines, written, worded = 0.0, 0, 0
        for j in range(offsets[i], offsets[i + 1]):
            weight, digest = 1 / np.sqrt(word_offsets[j + 1] - word_offsets[j]), 0.0
            for k in range(word_offsets[j], word_offsets[j + 1]):
                word = words[np.uint64(k)]
                cell = np.uint64((np.int64(word) * _FIBONACCI & 0xFFFFFFFF) * size >> 32)
                while (weights[cell] > 0) & (held[cell] != word):
                    cell = np.uint64((np.int64(cell) + 1) % size)
                cosines += weight * weights[cell]
                held[cell] = word
                weights[cell] += weight
                digest += word + 1.0
            digests[worded] = digest
            worded += digest > 0
            written += not np.isnan(signals[j, _LENGTH])
        out[i].post_similarity = share(cosines, written * (written - 1) // 2, 1)
        out[i].repeat_share = share(worded - variety(digests[:worded], zeros)[0], worded, 2)
