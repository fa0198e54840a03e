"""Names, handles and sites, invented from parts."""

from streams.simulator.chance import Array, scramble


def _compounds(heads: str, tails: str) -> list[str]:
    return [head + tail for head in heads.split() for tail in tails.split()]


_GIVEN = _compounds(
    "al an bel bri cal dar el fen gal har id jas jo kai kel lu mar mi nad nor ol pri ren ro sam sel ta tor "
    "ul val wen yar zan",
    "a an ara en ek ia iel ika in is ita o on ora u us y yn",
)
_FAMILY = _compounds(
    "ash bar bren cor dal dun fair gar hal hol kas kir lan lind mal mor nak nov oak pel quin ros sal stan "
    "thor var wes yam",
    "ado berg by dez ell er etti ford ic ini ley man mura ov sen ski son ton well wood",
)
_NICKNAMES = _compounds(
    "blue cosmic daily dizzy echo frost gold happy iron lazy lucky mega metro neon night pixel prime quiet "
    "retro salty sun tiny urban wild",
    "bean bird byte cat cloud comet deck fern fox harbor jam lab leaf moth nest otter peak river spark toast "
    "valley wave wolf zone",
)
_OUTLETS = ("News", "Wire", "Daily", "Report", "Times", "Post", "Hub", "HQ")
_ORNAMENTS = ("",) * 14 + (" ✨", " 🌻", " 🔥", " 💙", " Jr.", " | art")

# Pairs of handle and display name, over: given, family, nickname, the same three capitalised, outlet,
# two digits, eight digits, random letters.
HANDLE_STYLES = (
    ("{0}{1}", "{3} {4}"),
    ("{0}_{1}", "{3} {4}"),
    ("{3}{4}{7}", "{3} {4}"),
    ("{0}{7}", "{3}"),
    ("{2}", "{0}"),
    ("{2}_{7}", "{5}"),
    ("_{0}{2}", "{3} {4}"),
    ("{3}{8}", "{3} {4}"),
    ("{9}", "{3} {4}"),
    ("{5}{6}", "{5} {6}"),
)
PERSONAL_STYLE_SHARES = (0.22, 0.13, 0.13, 0.1, 0.16, 0.09, 0.05, 0.07, 0.02, 0.03)
OUTLET_STYLE = len(HANDLE_STYLES) - 1


def invent_names(seeds: Array, styles: Array) -> tuple[list[str], list[str]]:
    """A distinct handle and a display name for each seed."""
    handles: dict[str, None] = {}
    names = []
    for bits, style in zip(scramble(seeds, 0).tolist(), styles.tolist(), strict=True):
        given, family = _GIVEN[bits % len(_GIVEN)], _FAMILY[(bits >> 12) % len(_FAMILY)]
        nickname = _NICKNAMES[(bits >> 24) % len(_NICKNAMES)]
        parts = (given, family, nickname, given.title(), family.title(), nickname.title())
        extras = (
            _OUTLETS[bits >> 36 & 7],
            bits % 97 + 3,
            bits % 89_999_999 + 10**7,
            f"{given[:2]}{bits >> 30:x}",
        )
        handle_form, name_form = HANDLE_STYLES[style]
        handle = stem = handle_form.format(*parts, *extras)[:15]
        attempt = 0
        while handle in handles:
            attempt += 1
            handle = f"{stem[:11]}{(bits >> 40) % 10 ** min(attempt + 1, 4) + attempt}"
        handles[handle] = None
        names.append(name_form.format(*parts, *extras) + _ORNAMENTS[(bits >> 44) % len(_ORNAMENTS)])
    return list(handles), names


_SITE_FORMS = ("{}.example", "www.{}.example", "{}.example.com", "{}.example.org", "{}.example.net")
SITES = [form.format(nickname) for nickname in _NICKNAMES for form in _SITE_FORMS]
