"""Follower counts and account ages, which Jetstream lacks, from `app.bsky.actor.getProfiles`."""

import asyncio
import logging
from contextlib import suppress
from urllib.parse import urlencode

import msgspec
from msgspec import Raw

from streams.bluesky.cursor import SECOND, Cursor
from streams.bluesky.shortlist import Shortlist
from streams.events import Count, Id, Profile, encode
from streams.formats.base import mend
from streams.live.connections import fetch, http_client
from streams.live.gathering import Inbox
from streams.live.retrying import FAULTS, UNREADABLE, Backoff, Refused, Timing, TooLarge, describe
from streams.values import Malformed, read_time

_METHOD = "/xrpc/app.bsky.actor.getProfiles"
_ACTORS_A_CALL = 25

log = logging.getLogger(__name__)


class _Label(msgspec.Struct):
    src: str = ""
    val: str = ""


class _View(msgspec.Struct, rename="camel"):
    did: Id
    handle: str | None = None
    display_name: str | None = None
    description: str | None = None
    website: str | None = None
    avatar: str | None = None
    created_at: str | None = None
    followers_count: Count | None = None
    follows_count: Count | None = None
    posts_count: Count | None = None
    labels: tuple[_Label, ...] = ()

    def profile(self, at: float) -> Profile:
        created_at = None
        with suppress(Malformed):  # Some accounts claim the year 1.
            created_at = read_time(self.created_at)
        return Profile(
            at,
            self.did,
            handle=None if self.handle == "handle.invalid" else self.handle,
            name=self.display_name or "",
            bio=self.description or "",
            url=self.website or "",
            created_at=created_at,
            followers=self.followers_count,
            following=self.follows_count,
            posts=self.posts_count,
            default_avatar=self.avatar is None,
            automated=_Label(self.did, "bot") in self.labels,
        )


class _Answer(msgspec.Struct):
    profiles: list[Raw]


async def fetch_profiles(
    base_url: str, shortlist: Shortlist, cursor: Cursor, inbox: Inbox, timing: Timing
) -> None:
    """No fault here ends the run: the stream is worth having without profiles."""
    endpoint, backoff = base_url.rstrip("/").removesuffix(_METHOD) + _METHOD, Backoff(timing)
    async with http_client(timing) as client:
        while True:
            await asyncio.sleep(timing.between_requests)
            if not cursor.time_us or not (dids := await shortlist.first(_ACTORS_A_CALL)):
                continue
            try:
                views = _views(await fetch(client, f"{endpoint}?{urlencode({'actors': dids}, doseq=True)}"))
            except (*FAULTS, *UNREADABLE) as fault:
                if isinstance(fault, TooLarge) or (isinstance(fault, Refused) and fault.status == 400):
                    _settle(shortlist, dids)  # These ids would fail for ever.
                pause = backoff.pause_after(fault)
                log.warning("Bluesky profiles: %s. Trying again in %.1f s.", describe(fault), pause)
                await asyncio.sleep(pause)
                continue
            backoff.reset()
            # An account erased during the call is no longer due, and must not be brought back.
            found = [views[did] for did in dids if did in views and shortlist.is_due(did)]
            _settle(shortlist, dids)
            # The stream's time, since ours would drag the detector's clock ahead while it catches up.
            await inbox.put(encode(view.profile(cursor.time_us / SECOND) for view in found).splitlines())


def _settle(shortlist: Shortlist, dids: list[str]) -> None:
    for did in dids:
        shortlist.leave_out(did)


def _views(answer: bytes) -> dict[str, _View]:
    views = {}
    for raw in msgspec.json.decode(mend(answer), type=_Answer).profiles:
        with suppress(msgspec.ValidationError):  # One odd profile should not cost the others.
            view = msgspec.json.decode(raw, type=_View)
            views[view.did] = view
    return views
