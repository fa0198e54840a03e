"""An HTTP address that takes JSON. Its path, query and password may be secrets, and appear in no message."""

import logging
import time
from collections.abc import Mapping
from http import HTTPStatus

import httpx

from monitoring.errors import MonitoringError
from monitoring.pauses import asked_pause
from monitoring.sinks import DeliveryError, UnwantedError

TIMEOUT_SECONDS = 10.0

# Any other refusal, such as of the secret or the path, is not this alert's fault, and must not cost it.
_OF_THE_BODY = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_MOST_REPLY_BYTES = 65_536


def checked_url(text: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65_536
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid or len(text.split()) != 1:
        raise MonitoringError(f"{setting} must be a URL that starts with http:// or https:// and has a host")
    return url


class Endpoint:
    def __init__(self, url: httpx.URL, timeout: float = TIMEOUT_SECONDS) -> None:
        logging.getLogger("httpx").setLevel(logging.WARNING)  # Below that, it logs every URL in full.
        self.host = url.netloc.decode()
        self._url = url
        self._timeout = timeout
        self._client = httpx.Client(
            timeout=timeout,
            follow_redirects=False,
            headers={"content-type": "application/json", "user-agent": "lurewatch"},
        )

    def close(self) -> None:
        self._client.close()

    def post(self, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                self._discard_body(response)
        except httpx.HTTPError as error:
            # Other errors can quote the reply, and a reply can quote the request.
            detail = f": {error}" if isinstance(error, httpx.ConnectError) else ""
            raise DeliveryError(f"no answer from {self.host} ({type(error).__name__}{detail})") from None
        if response.is_success:
            return
        message = f"{self.host} answered {response.status_code}"
        if response.status_code in _OF_THE_BODY:
            raise UnwantedError(message)
        if response.is_redirect:
            message += ", and redirects are not followed"
        raise DeliveryError(message, asked_pause(response.status_code, response.headers, time.time()))

    def _discard_body(self, response: httpx.Response) -> None:
        """Reading it keeps the connection for the next request. The status stands whatever happens here."""
        deadline = time.monotonic() + self._timeout
        try:
            for _ in response.iter_raw():
                if response.num_bytes_downloaded > _MOST_REPLY_BYTES or time.monotonic() > deadline:
                    return
        except httpx.HTTPError:
            return
