"""A sink that posts each alert, signed by the Standard Webhooks scheme."""

import base64
import hmac
import time
from collections.abc import Sequence

from monitoring.errors import MonitoringError
from monitoring.notifying.endpoint import Endpoint
from monitoring.sinks import Notice

_ENCODED = "whsec_"


def signing_key(secret: str) -> bytes:
    """
    >>> signing_key("whsec_a2V5"), signing_key("key")
    (b'key', b'key')
    """
    if not secret.startswith(_ENCODED):
        return secret.encode()
    try:
        key = base64.b64decode(secret.removeprefix(_ENCODED).strip() + "==")
    except ValueError:
        key = b""
    if not key:
        raise MonitoringError(f"webhook_secret starts with {_ENCODED}, so the rest of it must be base64")
    return key


def signature(key: bytes, identity: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(key, f"{identity}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


class Webhook:
    name = "webhook"  # Not the URL: correcting that must not lose the backlog.

    def __init__(self, endpoint: Endpoint, key: bytes) -> None:
        self._endpoint = endpoint
        self._key = key

    def deliver(self, notices: Sequence[Notice], *, maybe_sent: bool) -> None:
        """HTTP cannot ask what has arrived, so the receiver drops a repeat by its id."""
        for notice in notices:
            now = int(time.time())
            headers = {
                "webhook-id": notice.id,
                "webhook-timestamp": str(now),
                "webhook-signature": signature(self._key, notice.id, now, notice.body),
            }
            self._endpoint.post(notice.body, headers)
