"""The HTML of Mastodon's posts and bios, as text and links."""

from html.parser import HTMLParser

from streams.values import Malformed

_BLOCKS = ("p", "blockquote", "pre", "ul", "ol")
_NOT_LINKS = {"mention", "hashtag"}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: list[tuple[str, str]] = []  # Each with its label.
        self._href: str | None = None
        self._label_from = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("br", "li"):
            self.pieces.append("\n")
        elif tag == "a":
            named = {name: value or "" for name, value in attrs}
            marked = _NOT_LINKS & set(named.get("class", "").split()) or "tag" in named.get("rel", "").split()
            href = named.get("href", "")
            self._href = href if not marked and href.lower().startswith(("http://", "https://")) else None
            self._label_from = len(self.pieces)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.pieces.append("\n\n")
        elif tag == "a" and self._href:
            self.links.append((self._href, "".join(self.pieces[self._label_from :])))
            self._href = None

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def text_and_links(html: str, names: set[str] | None = None) -> tuple[str, list[str]]:
    """Links to people and hashtags are left out.

    Other servers' software does not mark them, so `names` has the post's own, as `@ann` and `#cats`.

    >>> text_and_links('A &amp; <a href="https://a.example/">B</a><br><a class="mention" href="/">@c</a>')
    ('A & B\\n@c', ['https://a.example/'])
    """
    reader = _Reader()
    try:
        reader.feed(html)
        reader.close()
    except AssertionError:  # How the parser turns down a broken declaration.
        raise Malformed("holds HTML that cannot be read") from None
    links = [href for href, label in reader.links if label.lower() not in (names or ())]
    return "".join(reader.pieces).strip(), list(dict.fromkeys(links))
