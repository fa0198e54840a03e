"""Read the lexicons of VADER and Empath from their installed packages."""

from importlib.util import find_spec
from pathlib import Path


def _lines(package: str, name: str) -> list[str]:
    # Both packages import `requests`, so they are located but never imported.
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"text signals need the lexicon in the {package!r} package", name=package)
    return (Path(spec.origin).parent / name).read_text(encoding="utf-8").splitlines()


def vader_valences() -> dict[str, float]:
    """Words and emoji, from -4 to 4. As in VADER, an emoji counts as the words of its name."""
    fields = (line.split("\t", 2) for line in _lines("vaderSentiment", "vader_lexicon.txt"))
    valences = {word: float(valence) for word, valence, _ in fields}
    for line in _lines("vaderSentiment", "emoji_utf8_lexicon.txt"):
        emoji, name = line.split("\t")
        if len(emoji) == 1:
            valences[emoji] = max(-4.0, min(4.0, sum(valences.get(word, 0.0) for word in name.split())))
    return valences


def empath_categories() -> dict[str, list[str]]:
    """The distinct words of each category."""
    fields = (line.split("\t") for line in _lines("empath", "data/categories.tsv"))
    return {category: list(dict.fromkeys(words)) for category, *words in fields}
