"""A Mastodon server as a live source."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from streams.live.gathering import Inbox, gather
from streams.live.retrying import Timing
from streams.live.source import Delivery
from streams.mastodon.address import MastodonAddress
from streams.mastodon.streaming import Stream
from streams.mastodon.webhooks import WebhookDoor, Webhooks


@dataclass
class Mastodon:
    name: str
    address: MastodonAddress
    token: str | None = field(repr=False)
    door: WebhookDoor | None
    timing: Timing

    def deliveries(self, positions: Mapping[str, int], stopping: threading.Event) -> Iterator[Delivery]:
        inbox, jobs = Inbox(), []
        if self.door:
            jobs.append(Webhooks(self.door, inbox, self.timing.idle).run())
        # Only old servers stream without a token, and a refusal would take the webhooks down too.
        if self.token or not self.door:
            jobs.append(Stream(self.address, self.token, positions, self.timing).run(inbox))
        yield from gather(inbox, jobs, stopping)
