"""Features of how an account writes, whatever it writes about."""

import numpy as np

from graphstore.batch import PostFlag, Style
from graphstore.posts import Posts
from graphstore.timelines import Entries
from models.features.rolling import kernel, share

_MARKS = np.dtype([(name.lower(), np.float64) for name in Style.__members__], align=True)
_REPOST = PostFlag.REPOST.value


def style_features(posts: Posts, window: Entries, out: np.ndarray) -> None:
    columns, marked = (
        tuple(posts.content[name] for name in ("flags", "style", "word_tenths")),
        np.empty(len(Style)),
    )
    _style(window.offsets, window.refs, columns, marked, marked.view(_MARKS), out)


@kernel
def _style(
    offsets: np.ndarray,
    slots: np.ndarray,
    columns: tuple,
    marked: np.ndarray,
    named: np.ndarray,
    out: np.ndarray,
) -> None:
    """Only posts in the account's own words count. `named` is a view of `marked`."""
    (flags, styles, word_tenths), shares = columns, named[0]
    for i in range(len(out)):
        own, written, tenths, disagreements = out[i], 0, 0, 0.0
        marked.fill(0)
        for slot in slots[offsets[i] : offsets[i + 1]]:
            if word_tenths[slot] and not flags[slot] & _REPOST:
                written += 1
                tenths += word_tenths[slot]
                style = styles[slot]
                for bit in range(len(marked)):
                    marked[bit] += style >> bit & 1
        for bit in range(len(marked)):
            disagreements += marked[bit] * (written - marked[bit])
            marked[bit] /= written

        own.capital_start_share, own.closed_end_share = shares.capital_start, shares.closed_end
        own.hashtag_end_share, own.exclamation_share = shares.hashtag_end, shares.exclamation
        own.question_share, own.comma_share, own.dash_share = shares.question, shares.comma, shares.dash
        own.ellipsis_share, own.quotation_share = shares.ellipsis, shares.quotation
        own.straight_quotes_share = shares.straight_quotes
        own.mixed_quotes_share = np.minimum(shares.curly_quotes, shares.straight_quotes)
        own.line_break_share, own.loose_spacing_share = shares.line_break, shares.loose_spacing
        own.style_variation = share(disagreements, written * (written - 1) // 2, 1)
        own.word_length = tenths / written / 10
