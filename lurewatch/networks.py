"""Wiring: from the URL of a social network to its live source."""

import re
from urllib.parse import SplitResult, parse_qsl, urlsplit

from lurewatch.settings import Settings
from streams.bluesky.address import JetstreamAddress
from streams.bluesky.shortlist import Wanted
from streams.bluesky.source import Jetstream
from streams.live.retrying import Timing
from streams.live.source import Source, SourceError
from streams.mastodon.address import MastodonAddress
from streams.mastodon.source import Mastodon
from streams.mastodon.webhooks import WebhookDoor

PUBLIC_PROFILES_URL = "https://public.api.bsky.app"

_USUAL_TIMING = Timing()
# No message quotes a URL, which may hold a token.
_UNKNOWN_URL = (
    "That is not the URL of a live source. Give kafka://HOST:PORT, wss://HOST/subscribe or "
    "wss://HOST/xrpc/network.bsky.jetstream.subscribeEvents for Jetstream, "
    "or https://HOST or its /api/v1/streaming URL for Mastodon."
)


def open_network(
    url: str, settings: Settings, wanted: Wanted | None = None, timing: Timing = _USUAL_TIMING
) -> Source:
    """Nothing is contacted until the source's deliveries are asked for."""
    parts = _split(url, ("ws", "wss", "http", "https"))
    if parts is None:
        raise SourceError(_UNKNOWN_URL)
    if "@" in parts.netloc:
        raise SourceError("A live source's URL takes no user or password. Set LUREWATCH_MASTODON_TOKEN.")
    name = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    if jetstream := JetstreamAddress.of(parts):
        return Jetstream(name, jetstream, _profiles_url(jetstream, settings), wanted, timing)
    if mastodon := MastodonAddress.of(parts):
        return Mastodon(name, mastodon, _token(parts, settings), _webhook_door(settings), timing)
    raise SourceError(_UNKNOWN_URL)


def _split(url: str, schemes: tuple[str, ...]) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna")
        usable = parts.scheme in schemes and parts.port != 0 and re.fullmatch(rb"[\w.:-]+", host)
    except ValueError:
        return None
    return parts if usable else None


def _profiles_url(jetstream: JetstreamAddress, settings: Settings) -> str | None:
    url = settings.bluesky_profiles_url
    if url is None:
        # The accounts of a private or test network are not for Bluesky's servers to hear of.
        return PUBLIC_PROFILES_URL if jetstream.host.endswith(".bsky.network") else None
    if url.lower() == "off":
        return None
    if _split(url, ("http", "https")) is None:
        raise SourceError("LUREWATCH_BLUESKY_PROFILES_URL must be an http or https URL, or `off`.")
    return url.strip()


def _token(url: SplitResult, settings: Settings) -> str | None:
    """One given in the URL is sent as a header too."""
    token = (settings.mastodon_token or dict(parse_qsl(url.query)).get("access_token", "")).strip()
    if not re.fullmatch(r"[!-~]*", token):  # An HTTP client's own complaint would quote it.
        raise SourceError("The Mastodon token holds a space or another character that no token has.")
    return token or None


def _webhook_door(settings: Settings) -> WebhookDoor | None:
    if not settings.mastodon_webhook_secret:
        return None
    listen = _split(f"http://{settings.mastodon_webhook_listen}", ("http",))
    if listen is None or not listen.hostname or not listen.port:
        raise SourceError("LUREWATCH_MASTODON_WEBHOOK_LISTEN must be HOST:PORT, such as 127.0.0.1:8461.")
    return WebhookDoor(listen.hostname, listen.port, settings.mastodon_webhook_secret)
