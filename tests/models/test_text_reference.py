"""Compare the kernels with a plain reading of docs/reference/features.md that works on strings."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphstore.batch import SIGNALS, Style
from models.text import analyse
from models.text.characters import EMOJI, SPACE, UNSPACED, WORD, characters
from models.text.lexicons import empath_categories, vader_valences
from models.text.weights import EMOTIONS, SHIPPED, Weights
from models.text.wordlists import AD_WORDS, NEGATORS, STOP_WORDS, TRAIT_CATEGORIES


class Token(NamedTuple):
    term: str
    written: str
    gap: str  # What came since the last token; a comma stands for a link or a mention.
    is_emoji: bool
    is_word: bool
    is_hashtag: bool


def is_punctuation(character):
    return unicodedata.category(character).startswith("P")


def folded(text):
    return "".join(chr(characters().folded[ord(character)]) for character in text)


def grammar(text):
    """The tokeniser as two regular expressions, over just the characters that this text uses."""
    alphabet = sorted(set(text + "a 日😀"))

    def among(kind):
        return re.escape("".join(c for c in alphabet if characters().kinds[ord(c)] & kind))

    word, rest = f"[{among(WORD)}]", f"[^{among(SPACE | UNSPACED | EMOJI)}]*"
    whole, host = f"{word}++(?:['’]{word}++)*+", "[A-Za-z0-9.-]"
    tokens = re.compile(
        rf"(?P<url>{whole}(?i:(?<=http)|(?<=https))://{rest})"
        rf"|(?P<bare>(?<!{host})(?={host}){whole}(?={host}*\.){host}++(?<=[A-Za-z])/{rest})"
        rf"|(?P<mention>(?<!{word})[@＠](?:{word}|_)(?:{word}|_|[.。@＠-](?={word}))*)"
        rf"|(?P<word>{whole})|(?P<unspaced>[{among(UNSPACED)}]+)"
        rf"|(?P<emoji>(?<!\u200d)(?:[🇦-🇿]{{2}}|[{among(EMOJI)}]))|(?P<gap>.)",
        re.DOTALL,
    )
    return tokens, re.compile(f"(?<=[#＃])(?<!{word}[#＃])")


def split(text):
    pattern, after_hash = grammar(text)
    tokens, found, gap = [], Counter(), "."
    for match in pattern.finditer(text):
        kind, term = match.lastgroup, folded(match.group())
        found[kind] += 1
        if kind in ("url", "bare", "mention", "gap"):
            gap += term if kind == "gap" else ","
            continue
        terms = [term[0]] if kind == "emoji" else [term]
        if kind == "unspaced":
            terms = [term[at : at + 2] for at in range(max(len(term) - 1, 1))]
        is_word = kind == "unspaced" or any(map(str.isalpha, term))
        is_hashtag = is_word and bool(after_hash.match(text, match.start()))
        for piece in terms:
            tokens.append(Token(piece, match.group(), gap, kind == "emoji", is_word, is_hashtag))
            gap, is_hashtag = "." if kind == "emoji" else "", False
    return tokens, found


def opens_sentence(token):
    return any(character in ".!?:\n" for character in token.gap)


def opens_clause(token):
    return opens_sentence(token) or any(is_punctuation(c) and c != "-" for c in token.gap)


def word_hash(term):
    key = 0xCBF29CE484222325
    for character in term:
        key = (key ^ ord(character)) * 0x100000001B3
    return key * 0x9E3779B97F4A7C15 % 2**64 >> 32


@cache
def lexicon():
    weights = Weights.load(SHIPPED)
    valences = {term.lower(): valence for term, valence in vader_valences().items()}
    categories = defaultdict(list)
    for category, words in empath_categories().items():
        for word in set(words) - set(STOP_WORDS):
            categories[word].append(category)
    return dict(zip(weights.features, weights.values, strict=True)), valences, dict(categories)


def feelings(tokens):
    weights, valences, categories = lexicon()
    logits, reach = np.zeros(6), 0
    for token in tokens:
        valence, names = valences.get(token.term, 0), categories.get(token.term, [])
        total = abs(valence) * weights["<vader:positive>" if valence > 0 else "<vader:negative>"]
        total = total + sum(weights[f"<empath:{name}>"] / math.sqrt(len(names)) for name in names)
        total = total + weights.get(token.term, 0)
        logits += total.sum(axis=0) if reach > 0 and not opens_clause(token) else total[0]
        reach = 3 if token.term in NEGATORS else 0 if opens_clause(token) else reach - 1
    chances = 1 / (1 + np.exp(-logits / math.sqrt(len(tokens) + 4) - weights["<bias>"][0]))
    return {"sentiment": 2 * chances[0] - 1, **dict(zip(EMOTIONS, chances[1:], strict=True))}


def topics(tokens):
    _, _, categories = lexicon()
    votes = Counter()
    for token in tokens:
        for name in categories.get(token.term, []):
            votes[name] += 720 // len(categories[token.term])
    available = 720 * max(1, sum(token.is_word and token.term not in STOP_WORDS for token in tokens))
    chosen = [count for count in votes.values() if count >= 180]
    traits = {trait: sum(votes[n] for n in names) / available for trait, names in TRAIT_CATEGORIES.items()}
    return {"topics": len(chosen), "topic_weight": sum(chosen) / available, **traits}


def entities(tokens):
    _, valences, categories = lexicon()
    runs = [[]]
    for token in tokens:
        letters = [character for character in token.written if character.isalpha()]
        is_common = token.term in valences or token.term in categories or token.term in AD_WORDS
        is_emphasis = is_common and len(letters) > 1 and all(map(str.isupper, letters))
        is_name = unicodedata.category(token.written[0]) in ("Lu", "Lt")
        is_name &= not (token.term in STOP_WORDS or token.is_hashtag or is_emphasis)
        if opens_clause(token) or not is_name:
            runs.append([])
        if is_name:
            runs[-1].append(token)
    names = [run for run in runs if not all(map(opens_sentence, run))]
    return {"entities": len(names), "entity_weight": sum(1 - 0.5 ** len(run) for run in names)}


def style(text):
    """The marks, and the mean length of a word in tenths."""
    tokens, _ = split(text)
    words = [token for token in tokens if token.is_word and not token.is_hashtag]
    pattern, after_hash = grammar(text)
    prose, ending, hashtag_last = "", "", False
    for match in pattern.finditer(text):
        kind, piece = match.lastgroup, match.group()
        prose += "x" if kind in ("url", "bare", "mention") else piece
        if kind == "gap":
            ending += piece
        elif kind in ("word", "unspaced"):
            lettered = kind == "unspaced" or any(map(str.isalpha, piece))
            # Of an unspaced run, only the first pair is the hashtag.
            short = kind == "word" or len(piece) <= 2
            hashtag_last = lettered and short and bool(after_hash.match(text, match.start()))
            ending = ending if hashtag_last else ""
    signs = {
        Style.EXCLAMATION: "[!！¡‼⁉]",
        Style.QUESTION: "[?？¿؟⁉]",
        Style.COMMA: "[,，、،]",
        Style.DASH: "[–—―]",
        Style.ELLIPSIS: "[…⋯]|[.。]{2}",
        Style.QUOTATION: '["“”„«»「」『』]',
        Style.STRAIGHT_QUOTES: "['\"]",
        Style.CURLY_QUOTES: "[‘’“”„]",
        Style.LINE_BREAK: "\n",
        Style.LOOSE_SPACING: " [ \n,.。]",
    }
    marks = sum(mark for mark, sign in signs.items() if re.search(sign, prose))
    marks += Style.CAPITAL_START * any(unicodedata.category(w.written[0]) in ("Lu", "Lt") for w in words[:1])
    marks += Style.CLOSED_END * bool(re.search("[.。．｡।۔։።…⋯!！?？؟‼⁉]", ending))
    marks += Style.HASHTAG_END * hashtag_last
    unspaced = [characters().kinds[ord(word.written[0])] & UNSPACED for word in words]
    letters = sum(
        2 if pair else sum(map(str.isalpha, w.term)) for w, pair in zip(words, unspaced, strict=True)
    )
    return Style(marks), min(10 * letters // max(len(words), 1), 255)


def reference(text, language):
    if text is None:
        return [math.nan] * len(SIGNALS), []
    tokens, found = split(text)
    letters = [unicodedata.category(character) for character in text if character.isalpha()]
    signals = {
        "length": len(text),
        "uppercase_share": sum(category in ("Lu", "Lt") for category in letters) / max(len(letters), 1),
        "punctuation_share": sum(map(is_punctuation, text)) / max(len(text), 1),
        "emoji": found["emoji"],
        "urls": found["url"],
        "hashtags": sum(token.is_hashtag for token in tokens),
        "mentions": found["mention"],
    }
    evidence = [token.term for token in tokens if token.is_word and not token.is_hashtag]
    known = sum(any(term in terms for terms in (*lexicon(), STOP_WORDS, AD_WORDS)) for term in evidence)
    if language == "en" or (language is None and known > 0.6 * len(evidence)):
        signals["ad_words"] = sum(token.term in AD_WORDS for token in tokens)
        signals |= feelings(tokens) | topics(tokens) | entities(tokens)
    words = {word_hash(token.term) for token in tokens if not token.is_emoji and token.term not in STOP_WORDS}
    return [signals.get(name, math.nan) for name in SIGNALS], sorted(words)


PHRASES = """
    love HATE not don't Don’t the The FREE buy Paris Barack NASA football party terrified music 42 3 qzx
    café Привет İ ΟΔΟΣ हिन्दी 日 日本語 สวัสดี ＦＲＥＥ http HTTPS :// https://t.co/Ab1 example.com/a my-site.org
    @bob @a.b-c @_ #tag #Love #1 ＃日本 😀 😭 👍🏽 👩‍💻 🇫🇷 🇫 ❤️ 1️⃣
"""
GLUE = [" ", " ", " ", "", "", ". ", ", ", *".-'/:@#_!\n\0\ud83d\u200d。$?…—“\"’、؟"]
phrases = st.lists(st.tuples(st.sampled_from(PHRASES.split()), st.sampled_from(GLUE)), max_size=14)
texts = phrases.map(lambda pairs: "".join(map("".join, pairs)))
any_text = st.text(st.characters(exclude_categories=["Cn"]), max_size=20)
posts = st.lists(st.tuples(texts | any_text | st.none(), st.sampled_from(["en", None, "fr"])), max_size=6)


@settings(max_examples=300)
@given(posts)
def test_a_batch_equals_the_reference_post_by_post(posts):
    result = analyse([text for text, _ in posts], [language for _, language in posts])
    for row, (text, language) in enumerate(posts):
        signals, words = reference(text, language)
        np.testing.assert_allclose(result.signals[row], signals, atol=1e-5, err_msg=repr(text))
        assert result.words[row].tolist() == words
        assert (Style(int(result.style[row])), result.word_tenths[row]) == style(text or ""), repr(text)


@given(posts)
def test_neighbours_change_no_bit(posts):
    together = analyse([text for text, _ in posts], [language for _, language in posts])
    for row, (text, language) in enumerate(posts):
        alone = analyse([text], [language])
        np.testing.assert_array_equal(together.signals[row], alone.signals[0])
        np.testing.assert_array_equal(together.words[row], alone.words[0])
