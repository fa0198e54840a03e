"""The users and the content of tweets in X's API v1.1, which personal archives share."""

import msgspec
from msgspec import UNSET, Raw, UnsetType

from streams.events import Post, Profile
from streams.formats.x_common import AnyId, identity, known_count
from streams.values import named, read_time


class Identified(msgspec.Struct, gc=False):
    id_str: str | None = None
    id: AnyId | None = None

    def identity(self, field: str) -> str:
        return self.id_str or identity(field, self.id)


class User(Identified):
    screen_name: str | None = None
    name: str | None = None
    description: str | UnsetType | None = UNSET
    url: str | UnsetType | None = UNSET
    created_at: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None
    listed_count: int | None = None
    verified: bool | None = None
    default_profile_image: bool | None = None
    geo_enabled: bool | None = None


class _Link(msgspec.Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None


class _Hashtag(msgspec.Struct, gc=False):
    text: str


class _Entities(msgspec.Struct, gc=False):
    urls: tuple[_Link, ...] = ()
    hashtags: tuple[_Hashtag, ...] = ()
    user_mentions: tuple[Identified, ...] = ()
    media: tuple[Raw, ...] = ()


class Body(Identified):
    text: str | None = None
    full_text: str | None = None
    entities: _Entities | None = None
    extended_entities: _Entities | None = None


def fill_content(post: Post, body: Body) -> None:
    post.text = body.full_text or body.text
    if entities := body.entities:
        post.urls = [url for link in entities.urls if (url := link.expanded_url or link.url)]
        post.hashtags = [hashtag.text for hashtag in entities.hashtags]
        post.mentions = [
            user.identity("user_mentions.id_str") for user in entities.user_mentions if user.id_str or user.id
        ]
        post.media = len((body.extended_entities or entities).media)  # `entities` lists only the first.


def profile(at: float, account: str, user: User) -> Profile:
    return Profile(
        at,
        account,
        handle=user.screen_name,
        name=user.name,
        bio=None if user.description is UNSET else user.description or "",
        created_at=named("user.created_at", read_time, user.created_at) if user.created_at else None,
        followers=known_count(user.followers_count),
        following=known_count(user.friends_count),
        posts=known_count(user.statuses_count),
        likes=known_count(user.favourites_count),
        listed=known_count(user.listed_count),
        verified=user.verified,
        default_avatar=user.default_profile_image,
        geo_enabled=user.geo_enabled,
        url=None if user.url is UNSET else user.url or "",
    )
