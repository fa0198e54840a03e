"""What the columns of a plain table mean, by the names that people give them."""

from collections.abc import Sequence
from difflib import get_close_matches

from streams.layouts import Unusable
from streams.tabular.rows import column_name

# Where a table has several names of one field, the first listed here wins.
_SYNONYMS = {
    "account": "account account_id user_id_str user_id author_id uid did user author",
    "follower": "follower follower_id source source_id source_user source_user_id src src_id from from_id"
    " from_user from_user_id from_node_id sender",
    "target": "target target_id target_user target_user_id followee followee_id followed followed_id"
    " following_id friend_id friend follows dst dst_id dest destination to to_id to_user to_user_id"
    " to_node_id receiver recipient",
    "id": "tweet_id post_id status_id id_str id",
    "at": "at timestamp timestamp_ms datetime date_time followed_at posted_at published_at"
    " publish_date tweet_time unix_time ts time date",
    "observed_at": "observed_at crawled_at collected_at retrieved_at __twarc.retrieved_at",
    "created_at": "created_at created created_utc creation_date",
    "joined": "account_created_at user_created_at account_creation_date user_created joined join_date",
    "type": "type event event_type action relation",
    "text": "full_text text tweet_text content tweet body message post",
    "lang": "lang language",
    "urls": "urls links",
    "hashtags": "hashtags",
    "mentions": "mentions",
    "media": "media",
    "repost_of": "repost_of retweeted_status_id retweet_id",
    "is_repost": "is_repost is_retweet retweet",
    "quote_of": "quote_of quoted_status_id",
    "reply_to": "reply_to in_reply_to_status_id in_reply_to_id",
    "handle": "handle screen_name user_screen_name username acct",
    "name": "name display_name",
    "bio": "bio description user_description",
    "followers": "followers_count follower_count public_metrics.followers_count user_followers followers",
    "following": "following_count friends_count followings_count public_metrics.following_count"
    " following friends",
    "posts": "posts statuses_count posts_count tweet_count public_metrics.tweet_count tweets",
    "likes": "likes favourites_count favorites_count",
    "listed": "listed listed_count public_metrics.listed_count",
    "verified": "verified",
    "default_avatar": "default_avatar default_profile_image",
    "geo_enabled": "geo_enabled",
    "url": "url",
    "automated": "automated",
    "label": "label verdict account_type class",
    "is_bot": "is_bot bot",
    "status": "status",
}
_NAMES = {field: [name.replace("_", "") for name in names.split()] for field, names in _SYNONYMS.items()}
_FIELD_OF = {name: field for field, names in _NAMES.items() for name in names}
_IGNORED = ("", "_", "skip", "ignore")  # `column_name` turns a dash into an underscore.
_PROFILE = {"name", "bio", "created_at", "followers", "following", "posts", "likes", "listed", "verified"}

Places = dict[str, int]


def field_of(name: str) -> str | None:
    return _FIELD_OF.get(name.replace("_", ""))


def recognised(names: Sequence[str]) -> Places:
    bare = [name.replace("_", "") for name in names]
    places = {
        field: bare.index(found[0])
        for field, synonyms in _NAMES.items()
        if (found := [name for name in synonyms if name in bare])
    }
    if "date" in bare and "time" in bare and places["at"] == bare.index("time"):
        places["at"], places["clock"] = bare.index("date"), bare.index("time")
    return places


def by_position(columns: str) -> Places:
    places: Places = {}
    for place, word in enumerate(columns.split(",")):
        if column_name(word) not in _IGNORED and places.setdefault(_field(word), place) != place:
            raise Unusable(f"`--columns` names `{word.strip()}` twice")
    return places


def by_name(columns: str) -> dict[str, str]:
    """The title of each field's column."""
    pairs = [item.partition("=") for item in columns.split(",")]
    if not all(sign for _, sign, _ in pairs):
        raise Unusable(
            "`--columns` takes either positions (account,target) or names (account=From,target=To)"
        )
    return {_field(word): title.strip() for word, _, title in pairs}


def _field(word: str) -> str:
    if field := field_of(column_name(word)):
        return field
    nearest = get_close_matches(column_name(word), _SYNONYMS, n=1)
    advice = f"did you mean `{nearest[0]}`?" if nearest else f"it knows {', '.join(_SYNONYMS)}"
    raise Unusable(f"`--columns` does not know {word.strip()!r}: {advice}")


def arrange(found: Places, names: Sequence[str]) -> tuple[str, Places] | None:
    """The kind of table (posts, follows or accounts) and its fields. None if the names leave a doubt."""
    places = dict(found)

    def take(field: str, *others: str) -> bool:
        for other in others:
            if field not in places and other in places:
                places[field] = places.pop(other)
        return field in places

    if "text" in places:
        if "follower" in places and names[places["follower"]] == "source" and "target" not in places:
            del places["follower"]  # The app that sent the post.
        if not (take("account", "handle", "follower") and take("at", "created_at")):
            return None
        places.pop("created_at", None)
        take("created_at", "joined")
        return "posts", places
    if "follower" in places:
        if "follower" in names[places["follower"]]:  # Its partner can only be the one who is followed.
            take("target", "following", "account")
        if "target" in places:
            places["account"] = places.pop("follower")
    if "target" in places:
        take("at", "created_at")
        return ("follows", places) if take("account", "handle") else None
    take("created_at", "joined")
    if "observed_at" in places:
        places["at"] = places.pop("observed_at")
    facts = places.keys() & _PROFILE
    has_id = "account" in places or "id" in places
    # `user,following` may list accounts or count them, and `id,created_at` may be anything.
    telling = len(facts) > 1 or facts & {"bio", "verified"} or any("count" in names[places[f]] for f in facts)
    if telling or places.keys() & {"label", "is_bot"} or (has_id and "handle" in places):
        return ("accounts", places) if take("account", "id", "handle") else None
    return None
