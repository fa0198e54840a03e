import math
import subprocess
import sys

import numpy as np
import pytest

from graphstore.batch import SIGNALS
from models.text import analyse
from models.text.scoring import SCORES
from models.text.weights import EMOTIONS
from models.text.wordlists import TRAIT_CATEGORIES


def measure(text, language="en"):
    return dict(zip(SIGNALS, analyse([text], [language]).signals[0].tolist(), strict=True))


def words(text):
    return analyse([text], [None]).words[0].tolist()


@pytest.mark.parametrize(
    ("text", "signal", "expected"),
    [
        pytest.param("é😀日", "length", 3, id="length is in code points"),
        pytest.param("", "length", 0, id="empty text is known"),
        pytest.param("ДА ok 12", "uppercase_share", 0.5, id="capitals among letters"),
        pytest.param("12", "uppercase_share", 0, id="no letters"),
        pytest.param("¿a?$", "punctuation_share", 0.5, id="a symbol is not punctuation"),
        pytest.param("😀😀❤️", "emoji", 3, id="adjacent emoji"),
        pytest.param("👨‍👩‍👧👍🏽", "emoji", 2, id="a family and a skin tone"),
        pytest.param("🇫🇷🇯🇵1️⃣", "emoji", 3, id="flags and a keycap"),
        pytest.param("http://a.b (HTTPS://c.d) ftp://e.f", "urls", 2, id="web links"),
        pytest.param("見てhttps://a.b見てhttps://c.d", "urls", 2, id="links in unspaced text"),
        pytest.param("#a #2024vote ＃日本 #1 c#d #", "hashtags", 3, id="hashtags"),
        pytest.param("@a @b.bsky.social @c@example.org", "mentions", 3, id="handles of three networks"),
        pytest.param("me@example.org @ noon", "mentions", 0, id="an address is no mention"),
        pytest.param("https://a.b/@c/#d", "mentions", 0, id="nor is part of a link"),
        pytest.param("FREE gift, click to #win. Free!", "ad_words", 4, id="advertising"),
        pytest.param("𝐅𝐑𝐄𝐄 ｓａｌｅ", "ad_words", 2, id="styled alphabets"),
        pytest.param("freedom https://a.b/free @sale", "ad_words", 0, id="only whole words advertise"),
        pytest.param("We met Barack Obama in Paris", "entities", 2, id="names"),
        pytest.param("We met Barack Obama in Paris", "entity_weight", 1.25, id="longer names weigh more"),
        pytest.param("Barack Obama spoke", "entities", 1, id="a full name opens a sentence"),
        pytest.param("Dogs bark. Cats purr, and I sleep", "entities", 0, id="sentence openers"),
        pytest.param("so HAPPY about NASA", "entities", 1, id="an acronym, but not emphasis"),
        pytest.param("in Paris, London", "entities", 2, id="a comma parts names"),
        pytest.param("it is what it is", "topics", 0, id="stop words have no topic"),
        pytest.param("qzxv", "sentiment", 0, id="unknown words are neutral"),
    ],
)
def test_signal(text, signal, expected):
    assert measure(text)[signal] == expected


@pytest.mark.parametrize(
    ("text", "language", "english"),
    [
        pytest.param("What a wonderful day", "en", True, id="tagged English"),
        pytest.param("Quelle belle journée", "en", True, id="the tag is believed"),
        pytest.param("What a wonderful day", "de", False, id="another tag is believed too"),
        pytest.param("What a wonderful day", None, True, id="untagged English"),
        pytest.param("What a wonderful day", "und", True, id="undetermined is untagged"),
        pytest.param("Good night #qzx #xzq @zzq", None, True, id="hashtags are no evidence"),
        pytest.param("Die Katze war heute nicht im Garten", None, False, id="untagged German"),
        pytest.param("No me gusta la lluvia por la mañana", None, False, id="untagged Spanish"),
        pytest.param("今日はとてもいい天気 good", None, False, id="untagged Japanese"),
        pytest.param("😀 123 https://a.b", None, False, id="no words to judge by"),
    ],
)
def test_word_lists_apply_only_to_english(text, language, english):
    unknown = {name for name, value in measure(text, language).items() if math.isnan(value)}
    assert unknown == ({"media"} if english else {"media", *SCORES})


@pytest.mark.parametrize(
    ("text", "sign", "emotion"),
    [
        pytest.param("I love this, wonderful day", 1, "joy", id="joy"),
        pytest.param("I hate this, furious", -1, "anger", id="anger"),
        pytest.param("I am terrified", -1, "fear", id="fear"),
        pytest.param("So sad, I miss her", -1, "sadness", id="sadness"),
        pytest.param("That is disgusting", -1, "disgust", id="disgust"),
        pytest.param("❤️", 1, "joy", id="emoji"),
    ],
)
def test_plain_feelings(text, sign, emotion):
    signals = measure(text)
    assert signals["sentiment"] * sign > 0.5
    assert signals[emotion] > 0.5
    assert max(EMOTIONS, key=signals.get) == emotion


def test_a_neutral_sentence_is_near_zero():
    signals = measure("The train leaves at nine from platform two")
    assert all(abs(signals[name]) < 0.15 for name in ("sentiment", *EMOTIONS))


def test_negation_ends_with_its_clause():
    assert measure("this is not good")["sentiment"] < 0 < measure("why not, this is good")["sentiment"]


@pytest.mark.parametrize(
    ("text", "trait"),
    [
        ("poetry, painting and philosophy", "openness"),
        ("a meeting with my manager at the office", "conscientiousness"),
        ("dancing at a party with friends", "extraversion"),
        ("kindness and compassion", "agreeableness"),
        ("anxious and worried", "neuroticism"),
    ],
)
def test_traits_follow_their_categories(text, trait):
    assert max(TRAIT_CATEGORIES, key=measure(text).get) == trait


@pytest.mark.parametrize(
    ("text", "same", "count"),
    [
        pytest.param("Cats chase DOGS, cats", "dogs chase cats", 3, id="case, order and repeats"),
        pytest.param("the cat isn’t here", "cat", 1, id="stop words"),
        pytest.param("@bob #cat 😀 https://a.b/dog example.com/dog", "cat", 1, id="links and mentions"),
        pytest.param("ПРИВЕТ мир", "привет, мир", 2, id="Russian"),
        pytest.param("ΟΔΟΣ", "οδος", 1, id="Greek final sigma"),
        pytest.param("नमस्ते दुनिया", "दुनिया नमस्ते", 2, id="Hindi keeps its vowel marks"),
        pytest.param("مرحبا بالعالم", "بالعالم، مرحبا", 2, id="Arabic"),
        pytest.param("안녕하세요 세계", "세계 안녕하세요", 2, id="Korean has spaces"),
        pytest.param("日本語。猫", "猫 本語 日本", 3, id="Japanese in pairs"),
        pytest.param("แมว", "แม มว", 2, id="Thai in pairs"),
        pytest.param("cat\0dog\ud83dfox", "cat dog fox", 3, id="NUL and a lone surrogate"),
    ],
)
def test_word_sets(text, same, count):
    assert words(text) == words(same)
    assert len(words(text)) == count


def test_hashes_never_change():
    """Checkpoints hold them."""
    assert words("cat 日本") == [527119491, 1218875548]


def test_no_text_is_unknown():
    result = analyse([None], ["en"])
    assert np.isnan(result.signals).all()
    assert result.words.lengths.tolist() == [0]


@pytest.mark.parametrize("count", [0, 2])
def test_shapes_and_types(count):
    result = analyse(["a cat"] * count, [None] * count)
    assert (result.signals.shape, result.signals.dtype) == ((count, len(SIGNALS)), np.float32)
    assert (len(result.words), result.words.values.dtype) == (count, np.uint32)
    assert result.words.offsets.dtype == np.int64


def test_each_text_needs_a_language():
    with pytest.raises(ValueError, match="2 texts but 1 languages"):
        analyse(["a", "b"], ["en"])


@pytest.mark.parametrize(
    "piece", ["a", "a.", "aé.", "a'", "@a", "#", "日", "😀", "hate ", "Name ", "\0", "\udc00"], ids=ascii
)
def test_a_megabyte_post_stays_in_range(piece):
    signals = measure(piece * (2**20 // len(piece)))
    assert all(math.isfinite(value) for name, value in signals.items() if name != "media")
    assert -1 <= signals["sentiment"] <= 1
    assert all(0 <= signals[emotion] <= 1 for emotion in EMOTIONS)


def test_analysis_imports_nothing_heavy_or_networked():
    script = "import sys, models.text; models.text.analyse(['a'], ['en']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True)
    assert not {"sklearn", "torch", "requests", "empath", "vaderSentiment"} & set(loaded.stdout.split())
