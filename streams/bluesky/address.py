"""What a Jetstream URL means, and the URL to connect to."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, parse_qsl, urlencode

from streams.formats.jetstream import COLLECTIONS

_V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_FILTERS = ("wantedCollections", "wantedDids", "collections", "dids", "kinds")
# We ask for no zstd, which needs a dictionary, and send no hello.
_NOT_PASSED_ON = ("cursor", "compress", "zstdDictionary", "requireHello")


@dataclass(frozen=True)
class JetstreamAddress:
    endpoint: str
    host: str
    is_v2: bool
    query: tuple[tuple[str, str], ...]
    first_cursor: str | None  # The URL's own, for a run that has none stored.

    @classmethod
    def of(cls, url: SplitResult) -> Self | None:
        path = url.path.rstrip("/")
        is_v2 = path.endswith(_V2_PATH)
        if not is_v2 and not path.endswith("/subscribe"):
            return None
        given = parse_qsl(url.query)
        query = [(name, value) for name, value in given if name not in _NOT_PASSED_ON]
        if not any(name in _FILTERS for name, _ in query):
            query += [("collections" if is_v2 else "wantedCollections", name) for name in COLLECTIONS]
        endpoint = f"{url.scheme.replace('http', 'ws')}://{url.netloc.lower()}{path}"
        return cls(endpoint, url.hostname or "", is_v2, tuple(query), dict(given).get("cursor"))

    def url(self, cursor: int | str | None) -> str:
        query = self.query if cursor is None else (*self.query, ("cursor", str(cursor)))
        return f"{self.endpoint}?{urlencode(query)}"
