"""The parts of Mastodon's entities that lurewatch reads. E-mail and IP addresses are not among them.

Ids are the server's own, since a delete, a reply and a mention give no other.
"""

from typing import Annotated

import msgspec

from streams.events import MAX_COUNT, Content, Edit, Event, Follow, Id, Like, Post, Profile, Status
from streams.formats.mastodon_html import text_and_links, text_of
from streams.values import Malformed, named, read_time

ServerId = Id | Annotated[int, msgspec.Meta(ge=0)]  # Numbers until 2017.
_Tally = Annotated[int, msgspec.Meta(le=MAX_COUNT)]


def _text_of(server_id: str | int | None) -> str | None:
    return None if server_id is None else str(server_id)


def _known(count: int | None) -> int | None:
    """Some servers give -1 for a count that its owner hides."""
    return None if count is None or count < 0 else count


class Account(msgspec.Struct, gc=False):
    id: ServerId
    acct: str | None = None
    display_name: str | None = None
    note: str | None = None
    avatar: str | None = None
    bot: bool | None = None
    created_at: str | None = None
    followers_count: _Tally | None = None
    following_count: _Tally | None = None
    statuses_count: _Tally | None = None

    def profile(self, at: float) -> Profile:
        return Profile(
            at,
            str(self.id),
            handle=self.acct,
            name=self.display_name,
            bio=None if self.note is None else text_of(self.note),
            created_at=named("account.created_at", read_time, self.created_at) if self.created_at else None,
            followers=_known(self.followers_count),
            following=_known(self.following_count),
            posts=_known(self.statuses_count),
            default_avatar=None if self.avatar is None else self.avatar.endswith("/missing.png"),
            automated=self.bot,
        )


class AdminAccount(msgspec.Struct, gc=False):
    account: Account
    suspended: bool | None = None

    def events(self, at: float, *, changed: bool) -> list[Event]:
        profile = self.account.profile(at)
        if self.suspended or (changed and self.suspended is False):
            return [profile, Status(at, profile.account, "suspended" if self.suspended else "active")]
        return [profile]


class _Mention(msgspec.Struct, gc=False):
    id: ServerId
    username: str = ""
    acct: str = ""


class _Tag(msgspec.Struct, gc=False):
    name: str


class _Attachment(msgspec.Struct, gc=False):
    """Only counted."""


class _Quote(msgspec.Struct, gc=False):
    quoted_status: "Toot | None" = None


class Toot(msgspec.Struct, gc=False):
    """What Mastodon calls a status. Here that word is taken by the state of an account."""

    id: ServerId
    created_at: str
    account: Account
    visibility: str | None = None
    edited_at: str | None = None
    content: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    in_reply_to_id: ServerId | None = None
    in_reply_to_account_id: ServerId | None = None
    reblog: "Toot | None" = None
    quote: _Quote | None = None
    mentions: tuple[_Mention, ...] = ()
    tags: tuple[_Tag, ...] = ()
    media_attachments: tuple[_Attachment, ...] = ()

    @property
    def is_public(self) -> bool:
        """A visibility that is absent or new to us counts as private."""
        visibility = (self.visibility or "").strip().lower()
        return visibility in ("public", "unlisted") and (self.reblog is None or self.reblog.is_public)

    def events(self, *, edited: bool = False) -> list[Event]:
        if not self.is_public:
            return []
        field = "edited_at" if edited and self.edited_at else "created_at"
        at = named(field, read_time, getattr(self, field))
        post = (Edit if edited else Post)(at, str(self.account.id), str(self.id))
        (self.reblog or self)._fill(post)
        if self.reblog:
            post.repost_of, post.target = str(self.reblog.id), str(self.reblog.account.id)
        else:
            post.reply_to, post.target = _text_of(self.in_reply_to_id), _text_of(self.in_reply_to_account_id)
            if self.quote and (quoted := self.quote.quoted_status) and quoted.is_public:
                post.quote_of, post.target = str(quoted.id), str(quoted.account.id)
        return [self.account.profile(at), post]

    def _fill(self, post: Content) -> None:
        post.hashtags, post.mentions, names = [], [], set()
        for tag in self.tags:
            post.hashtags.append(tag.name)
            names.add(f"#{tag.name.lower()}")
        for each in self.mentions:
            post.mentions.append(str(each.id))
            names.update((f"@{each.username.lower()}", f"@{each.acct.lower()}"))
        text, post.urls = text_and_links(self.content or "", names)
        post.text = "\n\n".join(filter(None, (self.spoiler_text, text))) if self.spoiler_text else text
        post.lang, post.media = self.language, len(self.media_attachments)


class Notification(msgspec.Struct, gc=False):
    id: ServerId
    type: str
    created_at: str
    account: Account
    status: Toot | None = None

    def events(self, recipient: str | None) -> list[Event]:
        """A follow does not name its target, who is the `recipient` of the notification."""
        status = self.status
        if status and not status.is_public:
            return []
        if status and self.type in ("mention", "status", "quote", "update"):
            return status.events(edited=self.type == "update")
        at = named("created_at", read_time, self.created_at)
        actor = self.account.profile(at)
        if self.type == "follow":
            if not recipient:
                raise Malformed("a follow notification does not say who was followed: add --followers-of ID")
            return [actor, Follow(at, actor.account, recipient)]
        if status and self.type == "favourite":
            return [actor, Like(at, actor.account, str(status.account.id), str(status.id))]
        if status and self.type == "reblog":  # It holds the original, so the boost's own id is unknown.
            boost = Post(at, actor.account, f"notification:{self.id}")
            boost.repost_of, boost.target = str(status.id), str(status.account.id)
            return [actor, boost]
        return []
