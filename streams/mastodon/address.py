"""What a Mastodon URL means: which stream, by which transport, and which timelines hold the same."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, parse_qsl, quote, urlencode, urlsplit

from streams.live.source import SourceError

STREAMING_PATH = "/api/v1/streaming"

_PUBLIC = [f"public{place}{media}" for place in ("", ":local", ":remote") for media in ("", ":media")]
_STREAMS = (*_PUBLIC, "hashtag", "hashtag:local", "list", "user", "user:notification")
_TIMELINE_FILTERS = {"local": "local", "remote": "remote", "media": "only_media"}
_SOCKET_SCHEMES = {"https": "wss", "wss": "wss", "http": "ws", "ws": "ws"}


@dataclass(frozen=True)
class MastodonAddress:
    origin: str  # Of the REST API.
    stream: str
    options: dict[str, str]
    stream_url: str | None  # None if the server has to be asked.

    @classmethod
    def of(cls, url: SplitResult) -> Self | None:
        path, query = url.path.rstrip("/"), dict(parse_qsl(url.query))
        is_http = url.scheme.startswith("http")
        if not (f"{path}/".startswith(f"{STREAMING_PATH}/") or (is_http and not path)):
            return None
        in_path = path.removeprefix(STREAMING_PATH).strip("/").replace("/", ":")
        stream = in_path or query.get("stream", "public")
        if stream not in _STREAMS:
            raise SourceError(f"lurewatch reads these Mastodon streams only: {', '.join(_STREAMS)}.")
        needed = {"hashtag": "tag", "list": "list"}.get(stream.partition(":")[0])
        if needed and needed not in query:
            raise SourceError(f"The Mastodon stream `{stream}` needs `{needed}=` in its URL.")
        options: dict[str, str] = {
            name: query[name] for name in ("tag", "list", "only_media") if name in query
        }
        origin = f"{url.scheme.replace('ws', 'http')}://{url.netloc.lower()}"
        if is_http and in_path:
            return cls(origin, stream, options, f"{origin}{path}?{urlencode(options)}".rstrip("?"))
        return cls(origin, stream, options, _socket_url(url, stream, options) if path else None)

    def discovered(self, base: str) -> str:
        """The stream's URL at the host that the server has named, if a token is safe there."""
        try:
            url, own = urlsplit(base), urlsplit(self.origin)
            usable = url.scheme in _SOCKET_SCHEMES and url.hostname and url.port != 0 and not url.username
        except ValueError:
            usable = False
        if not usable:
            raise SourceError(f"{self.origin} names a streaming URL that is neither WebSocket nor HTTP.")
        if _SOCKET_SCHEMES[url.scheme] == "ws" and (own.scheme, own.hostname) != ("http", url.hostname):
            raise SourceError(
                f"{self.origin} names a streaming host without TLS, where a token could be read on the way. "
                "If you trust it, give its URL instead."
            )
        return _socket_url(url, self.stream, self.options)

    @property
    def has_notifications(self) -> bool:
        return self.stream.startswith("user")

    def timelines(self) -> dict[str, str]:
        """For each kind of frame that can be read again, its REST URL, ready for one more parameter."""
        kind, *narrowed = self.stream.split(":")
        path = {
            "public": "public",
            "hashtag": f"tag/{quote(self.options.get('tag', ''), safe='')}",
            "list": f"list/{quote(self.options.get('list', ''), safe='')}",
            "user": "home",
        }[kind]
        filters = {_TIMELINE_FILTERS[word]: "true" for word in narrowed if word in _TIMELINE_FILTERS}
        if "only_media" in self.options:
            filters["only_media"] = self.options["only_media"]
        query = "".join(f"{name}={quote(value)}&" for name, value in filters.items())
        urls = {} if "notification" in narrowed else {"update": f"/api/v1/timelines/{path}?{query}"}
        if self.has_notifications:
            urls["notification"] = "/api/v1/notifications?"
        return {event: self.origin + url for event, url in urls.items()}


def _socket_url(url: SplitResult, stream: str, options: dict[str, str]) -> str:
    path = url.path.partition(STREAMING_PATH)[0].rstrip("/") + STREAMING_PATH
    return f"{_SOCKET_SCHEMES[url.scheme]}://{url.netloc}{path}?{urlencode({'stream': stream, **options})}"
