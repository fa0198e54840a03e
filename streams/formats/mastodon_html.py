"""The HTML of Mastodon's posts and bios, as text and links.

Servers send a few sanitised tags. `html.parser` is several times slower on those, and takes quadratic time
over tags that never close. These patterns never backtrack, and a `<` outside quotes ends every attempt.
"""

import re
from html import unescape

from streams.limits import MAX_HTML
from streams.values import Malformed

_REST_OF_TAG = r"""[^<>"']*+(?:"[^"]*+"[^<>"']*+|'[^']*+'[^<>"']*+)*+"""
_TAG = re.compile(rf"<[a-zA-Z/!]{_REST_OF_TAG}>")
_USUAL_TAG = re.compile(r'<(?:/span|/a|p|span|span class="[^"<>]*+"|a(?: [a-z]++="[^"]*+")++)>')
_BREAK = re.compile(r"<(?:br|li)\b[^<>]*+>", re.IGNORECASE)
_END_OF_BLOCK = re.compile(r"</(?:p|blockquote|pre|ul|ol)>", re.IGNORECASE)
_ANCHOR = re.compile(rf"<[aA](\s{_REST_OF_TAG})>")
_END_OF_ANCHOR = re.compile("</[aA]>")
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_PLAIN_LINK = re.compile(
    r' href="([^"]*+)"(?: (?:rel="nofollow noopener(?: noreferrer)?"|translate="no"|target="_blank"))*+'
)
_ENTITY = re.compile(r"&#?\w++;")  # In an attribute, `&copy=1` is none.
_NOT_LINKS = {"mention", "hashtag"}


def text_of(html: str) -> str:
    if len(html) > MAX_HTML:
        raise Malformed(f"holds HTML of more than {MAX_HTML:,} characters")
    if "<" in html:  # Mastodon's own spellings first, as they seldom leave anything for the slower patterns.
        html = _USUAL_TAG.sub("", html).replace("</p>", "\n\n").replace("<br />", "\n").replace("<br>", "\n")
    if "<" in html:
        html = _TAG.sub("", _END_OF_BLOCK.sub("\n\n", _BREAK.sub("\n", html)))
    return _unescaped(html).strip()


def text_and_links(html: str, names: set[str] | None = None) -> tuple[str, list[str]]:
    """Links to people and hashtags are left out.

    Other servers' software does not mark them, so `names` has the post's own, as `@ann` and `#cats`.

    >>> text_and_links('A &amp; <a href="https://a.example/">B</a><br><a class="mention" href="/">@c</a>')
    ('A & B\\n@c', ['https://a.example/'])
    """
    text = text_of(html)
    if "<a" not in html and "<A" not in html:
        return text, []
    parts, links = _ANCHOR.split(html), []
    for attributes, following in zip(parts[1::2], parts[2::2], strict=True):
        if (href := _href(attributes)) and not (names and _label(following) in names):
            links.append(href)
    return text, list(dict.fromkeys(links))


def _label(following: str) -> str | None:
    """The text of an anchor, if it could name a person or a hashtag."""
    label = _END_OF_ANCHOR.split(following, 1)[0]
    return _unescaped(_TAG.sub("", label)).lower() if "#" in label or "@" in label else None


def _href(attributes: str) -> str | None:
    if 'class="mention hashtag"' in attributes or 'class="u-url mention"' in attributes:
        return None  # Mastodon's own spellings, which are most anchors.
    if plain := _PLAIN_LINK.fullmatch(attributes):  # And its spelling of the rest.
        href = plain[1]
    else:
        named = {name.lower(): a or b or c for name, a, b, c in _ATTRIBUTE.findall(attributes)}
        if _NOT_LINKS.intersection(named.get("class", "").split()) or "tag" in named.get("rel", "").split():
            return None
        href = named.get("href", "")
    if href.count("&") == href.count("&amp;"):
        href = href.replace("&amp;", "&")
    else:
        href = _ENTITY.sub(lambda entity: _unescaped(entity[0]), href)
    return href if href[:8].lower().startswith(("http://", "https://")) else None


def _unescaped(text: str) -> str:
    try:
        return unescape(text)
    except ValueError:  # A character's number that has thousands of digits.
        raise Malformed("holds HTML that cannot be read") from None
