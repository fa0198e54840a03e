"""The posts and users of X's API v2, as events."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from streams.events import Event, Post, Profile
from streams.formats.x_common import (
    STALE_COUNTS,
    AnyId,
    identity,
    known_count,
    time_in_id,
    unwrap_repost,
    versioned,
)
from streams.values import Malformed, named, read_time

_MEDIA_HOSTS = ("pic.twitter.com/", "pic.x.com/")
_MAY_BE_ENTITY = re.compile(r"[#@]|://")


class _Link(msgspec.Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None
    display_url: str | None = None
    media_key: str | None = None


class _Hashtag(msgspec.Struct, gc=False):
    tag: str


class _Mention(msgspec.Struct, gc=False):
    username: str = ""
    id: AnyId | None = None


class _Entities(msgspec.Struct, gc=False):
    urls: tuple[_Link, ...] = ()
    hashtags: tuple[_Hashtag, ...] = ()
    mentions: tuple[_Mention, ...] = ()


class _Attachments(msgspec.Struct, gc=False):
    media_keys: tuple[str, ...] = ()


class _Metrics(msgspec.Struct, gc=False):
    followers_count: int | None = None
    following_count: int | None = None
    tweet_count: int | None = None
    like_count: int | None = None
    listed_count: int | None = None


class _Text(msgspec.Struct, gc=False):
    text: str | None = None
    entities: _Entities | None = None


class User(msgspec.Struct, gc=False):
    id: AnyId | None = None
    created_at: str | None = None
    username: str | None = None
    name: str | None = None
    description: str | None = None
    url: str | None = None
    verified: bool | None = None
    profile_image_url: str | None = None
    public_metrics: _Metrics | None = None


class Original(_Text):
    """A post that another refers to. In a page, the reference has only its type and id."""

    id: AnyId | None = None
    type: str | None = None
    author_id: AnyId | None = None
    lang: str | None = None
    note_tweet: _Text | None = None
    attachments: _Attachments | None = None


class Item(User):
    """A post or a user: `data` holds either, and does not say which."""

    text: str | None = None
    entities: _Entities | None = None
    author_id: AnyId | None = None
    lang: str | None = None
    note_tweet: _Text | None = None
    attachments: _Attachments | None = None
    author: User | None = None
    in_reply_to_user_id: AnyId | None = None
    referenced_tweets: tuple[Original, ...] | None = None
    edit_history_tweet_ids: tuple[str, ...] | None = None

    @property
    def is_post(self) -> bool:
        return self.text is not None or bool(self.author_id)


@dataclass(slots=True)
class Context:
    """What came with the posts of one response."""

    users: Mapping[AnyId | None, User]
    originals: Mapping[AnyId | None, Original]
    retrieved_at: float | None
    _by_handle: dict[str, AnyId | None] | None = None

    def id_of(self, mention: _Mention) -> str | None:
        """Until mid-2021 a mention gave only the handle."""
        if mention.id:
            return identity("mentions.id", mention.id)
        if self._by_handle is None:
            self._by_handle = {(user.username or "").lower(): id for id, user in self.users.items()}
        return _optional("users.id", self._by_handle.get(mention.username.lower()))


def post_events(tweet: Item, context: Context) -> tuple[Event, ...]:
    """The author's profile has the post's time, since that of its fetching would run the clock ahead."""
    id, author = identity("id", tweet.id), tweet.author or context.users.get(tweet.author_id)
    author_id = tweet.author_id or (author.id if author else None)
    if author_id is None:
        raise Malformed("`author_id` is missing: collect the posts with `expansions=author_id`")
    at = named("created_at", read_time, tweet.created_at) if tweet.created_at else time_in_id(id)
    if at is None:
        raise Malformed("`created_at` is missing: collect the posts with `tweet.fields=created_at`")
    post = Post(at, identity("author_id", author_id), id, lang=tweet.lang)
    _fill_post(post, tweet, context)
    events = versioned(post, tweet.edit_history_tweet_ids[0] if tweet.edit_history_tweet_ids else None)
    if author is None or author.username is None:
        return events
    described = profile(at, post.account, author)
    if context.retrieved_at is not None and context.retrieved_at > at + STALE_COUNTS:
        described.counted_at = context.retrieved_at
    return described, *events


def profile(at: float, account: str, user: User) -> Profile:
    counts, image = user.public_metrics or _Metrics(), user.profile_image_url
    return Profile(
        at,
        account,
        handle=user.username,
        name=user.name,
        bio=user.description,
        created_at=named("user.created_at", read_time, user.created_at) if user.created_at else None,
        followers=known_count(counts.followers_count),
        following=known_count(counts.following_count),
        posts=known_count(counts.tweet_count),
        likes=known_count(counts.like_count),
        listed=known_count(counts.listed_count),
        verified=user.verified,
        default_avatar="/default_profile_images/" in image if image else None,
        url=user.url,
    )


def _optional(field: str, value: AnyId | None) -> str | None:
    return identity(field, value) if value else None


def _fill_post(post: Post, tweet: Item, context: Context) -> None:
    quoted_author = None
    for reference in tweet.referenced_tweets or ():
        id, original = identity("referenced_tweets.id", reference.id), context.originals.get(reference.id)
        if reference.type == "retweeted":
            post.repost_of, post.quote_of, post.reply_to = id, None, None
            return _fill_repost(post, tweet, original or reference, context)
        if reference.type == "quoted":
            post.quote_of, quoted_author = id, (original or reference).author_id
        elif reference.type == "replied_to":
            post.reply_to = id
    post.target = _optional("author_id", quoted_author or (post.reply_to and tweet.in_reply_to_user_id))
    return _fill_content(post, tweet, context)


def _fill_repost(post: Post, tweet: Item, original: Original, context: Context) -> None:
    post.target = _optional("author_id", original.author_id)
    if original.text is None:
        _fill_content(post, tweet, context)
        unwrap_repost(post)
    else:
        _fill_content(post, original, context)
        post.lang = original.lang or post.lang


def _fill_content(post: Post, tweet: Item | Original, context: Context) -> None:
    body = tweet.note_tweet if tweet.note_tweet and tweet.note_tweet.text else tweet
    post.text, entities = body.text, body.entities
    if tweet.attachments:
        post.media = len(tweet.attachments.media_keys)
    if entities is None:
        # X leaves out empty entities, and also those that nobody asked for.
        if not _MAY_BE_ENTITY.search(body.text or ""):
            post.urls, post.hashtags, post.mentions, post.media = [], [], [], post.media or 0
        return
    links = [link for link in entities.urls if not _is_media(link)]
    post.urls = [url for link in links if (url := link.expanded_url or link.url)]
    post.media = post.media or len(entities.urls) - len(links)
    post.hashtags = [hashtag.tag for hashtag in entities.hashtags]
    mentions = [id for mention in entities.mentions if (id := context.id_of(mention))]
    post.mentions = mentions if len(mentions) == len(entities.mentions) else None


def _is_media(link: _Link) -> bool:
    return link.media_key is not None or (link.display_url or "").startswith(_MEDIA_HOSTS)
