"""An HTTP address that takes JSON. Its path, query and password may be secrets, and appear in no message."""

import logging
import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx

from monitoring.errors import MonitoringError
from monitoring.sinks import DeliveryError, UnwantedError

TIMEOUT_SECONDS = 10.0
LONGEST_RETRY_AFTER = 3_600.0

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
        raise DeliveryError(message, retry_after(response.headers.get("retry-after", ""), time.time()))

    def _discard_body(self, response: httpx.Response) -> None:
        """Reading it keeps the connection for the next request. The status stands whatever happens here."""
        deadline = time.monotonic() + self._timeout
        try:
            for _ in response.iter_raw():
                if response.num_bytes_downloaded > _MOST_REPLY_BYTES or time.monotonic() > deadline:
                    return
        except httpx.HTTPError:
            return


def retry_after(header: str, now: float) -> float:
    """The seconds that a `Retry-After` header asks for.

    >>> retry_after("120", now=0), retry_after("Thu, 01 Jan 1970 00:01:00 GMT", now=15)
    (120.0, 45.0)
    >>> [retry_after(header, now=0) for header in ("", "soon", "-5", "nan", "99999999")]
    [0.0, 0.0, 0.0, 0.0, 3600.0]
    """
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - now
        except (ValueError, OverflowError):
            return 0.0
    return 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), LONGEST_RETRY_AFTER)
