"""The few REST calls that streaming needs."""

from typing import Any

import httpx

from streams.formats.mastodon import decode
from streams.live.connections import fetch
from streams.live.retrying import Dropped, Refused
from streams.live.source import SourceError
from streams.mastodon.address import MastodonAddress
from streams.values import Malformed

_STREAMING_URL_AT = {
    "/api/v2/instance": ("configuration", "urls", "streaming"),
    "/api/v1/instance": ("urls", "streaming_api"),  # Before 4.0.
}


class Api:
    def __init__(self, client: httpx.AsyncClient, address: MastodonAddress, token: str | None) -> None:
        self.client, self._address = client, address
        self.authorization = {"Authorization": f"Bearer {token}"} if token else {}

    async def get(self, url: str) -> Any:
        return await self._get(url, self.authorization)

    async def stream_url(self) -> str:
        """Asked without the token, since the URL may turn out not to be Mastodon's at all."""
        address = self._address
        if address.stream_url:
            return address.stream_url
        for path, keys in _STREAMING_URL_AT.items():
            try:
                base = _within(await self._get(address.origin + path, {}), keys)
            except Refused as refusal:
                if refusal.status == 404 and path.startswith("/api/v2"):
                    continue
                if refusal.status not in (401, 403):  # A closed server tells strangers nothing.
                    raise
                break
            return address.discovered(base if isinstance(base, str) and base else address.origin)
        return address.discovered(address.origin)

    async def own_account(self) -> str:
        try:
            account = await self.get(f"{self._address.origin}/api/v1/accounts/verify_credentials")
        except Refused as refusal:
            if refusal.status == 403:
                raise SourceError("A Mastodon user stream needs a token with `read:accounts` too.") from None
            raise
        if (account_id := _within(account, ("id",))) is None:
            raise Dropped("it did not say whose token this is")
        return str(account_id)

    async def _get(self, url: str, headers: dict[str, str]) -> Any:
        try:
            return decode(await fetch(self.client, url, headers))
        except Malformed:
            raise Dropped("it does not answer as Mastodon does", lasting=True) from None


def _within(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
