"""What posts and bios say: text, language, links, hashtags and media."""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import EDIT, NOBODY, POST
from streams.simulator.chance import Array, expand, fixed_draw, scramble
from streams.simulator.composer import BRIEF, compose, shorten
from streams.simulator.grammar import REGISTERS
from streams.simulator.names import SITES
from streams.simulator.scenario import DAY, HOUR
from streams.simulator.vocabulary import LANGUAGES, MOODS, TAG_ENDINGS, TOPICS
from streams.simulator.world import World

_POST_LIMIT = 280
_BIO_LIMIT = 160
_TREND_EVERY = 3 * DAY
_TREND_LASTS = 5 * HOUR
_TAGS = np.array(
    [
        [noun.replace("_", "") + ending for ending in TAG_ENDINGS for noun in nouns.split()]
        for nouns in TOPICS.values()
    ],
    dtype=object,
)
_LANGUAGE_REGISTER = np.array([REGISTERS.get(language, REGISTERS["chat"]) for language in LANGUAGES])


class Content:
    """Choices hang on a post's script, or else its id, so a crew's copies agree and an edit stays close."""

    def __init__(self, world: World, rng: Generator, account_ids: list[str], handles: list[str]) -> None:
        self._world, self._ids, self._handles = world, account_ids, handles
        self._trend_start = rng.uniform(0.1, 0.7) * min(_TREND_EVERY, world.scenario.seconds)

    def post_fields(self, posts: Array) -> list[str]:
        """For each post, the JSON members from `text` to `media`."""
        habits = self._world.habits.take(posts["habit"])
        key = np.where(posts["script"] != 0, posts["script"], posts["id"])
        briefs, language = self._brief(posts, habits, key)
        # Replies and quotes carry fewer trimmings, unless they come from a script.
        trim = np.where((posts["post"] == 0) | (posts["script"] != 0), 1, 0.35)
        links = self._links(posts, habits, key, briefs["topic"], trim)
        tags = self._hashtags(posts, habits["hashtags"] * trim, key, briefs["topic"])
        media = np.where(fixed_draw(key, 20) < habits["media"] * trim, 1 + _count(key, 21, 0.3).clip(0, 3), 0)
        mentions: dict[int, dict[int, None]] = {}
        post, seat = np.nonzero(posts["mentions"] != NOBODY)
        for index, account in zip(post.tolist(), posts["mentions"][post, seat].tolist(), strict=True):
            mentions.setdefault(index, {})[account] = None

        fields = []
        rows = zip(compose(briefs), language.tolist(), media.tolist(), strict=True)
        for index, (text, tongue, pictures) in enumerate(rows):
            before = after = urls = hashtags = named = ""
            if index in mentions:
                before = "".join([f"@{self._handles[account]} " for account in mentions[index]])
                named = ",".join([f'"{self._ids[account]}"' for account in mentions[index]])
            if index in tags:
                after, hashtags = " #" + " #".join(tags[index]), '"' + '","'.join(tags[index]) + '"'
            if index in links:
                after, urls = f"{after} {links[index]}", f'"{links[index]}"'
            fields.append(
                f'"text":"{before}{shorten(text, _POST_LIMIT - len(before) - len(after))}{after}",'
                f'"lang":"{LANGUAGES[tongue]}","urls":[{urls}],"hashtags":[{hashtags}],'
                f'"mentions":[{named}],"media":{pictures}'
            )
        return fields

    def bios(self, account: Array) -> list[str]:
        profiles, habits = self._world.profiles.take(account), self._world.habits.take(account)
        briefs = _in_style_of(habits, scramble(account, self._world.salt))
        english = np.where(profiles["advertises"], REGISTERS["ad"], REGISTERS["bio"])
        briefs["register"] = np.where(
            habits["language"] == 0, english, _LANGUAGE_REGISTER[habits["language"]]
        )
        briefs["sentences"] = np.maximum(profiles["bio_sentences"], 1)
        rows = zip(compose(briefs), profiles["bio_sentences"].tolist(), strict=True)
        return [shorten(text, _BIO_LIMIT) if sentences else "" for text, sentences in rows]

    def _brief(self, posts: Array, habits: Array, key: Array) -> tuple[Array, Array]:
        briefs = _in_style_of(habits, key)
        edited = posts["type"] == EDIT
        briefs["variant"] = posts["id"] - edited
        briefs["mutation"] = np.where(edited, 0.2, habits["mutation"] * (posts["script"] != 0))
        strays = fixed_draw(key, 1) >= habits["focus"]
        briefs["topic"][strays] = scramble(key[strays], 2) % len(TOPICS)
        # Besides their own mood, people are mostly plain or glad: the first two.
        other_mood = (fixed_draw(key, 3) ** 2 * len(MOODS)).astype(int)
        briefs["mood"] = np.where(fixed_draw(key, 4) < 0.35, habits["mood"], other_mood)

        language = np.where(fixed_draw(key, 5) < 0.85, habits["language"], 0)
        stands_alone = (posts["post"] == 0) | (posts["script"] != 0)
        terse = fixed_draw(key, 6) < habits["terse"] * np.where(stands_alone, 1, 2)
        advertises = stands_alone & (fixed_draw(key, 7) < habits["ads"])
        reports = stands_alone & (fixed_draw(key, 8) < habits["headlines"])
        briefs["register"] = np.select(
            [language != 0, advertises, reports, terse],
            [_LANGUAGE_REGISTER[language], REGISTERS["ad"], REGISTERS["headline"], REGISTERS["terse"]],
            REGISTERS["chat"],
        )
        more = _count(key, 9, habits["sentences"]).clip(0, 6)
        briefs["sentences"] = 1 + np.where(briefs["register"] == REGISTERS["terse"], 0, more)
        return briefs, language

    def _links(self, posts: Array, habits: Array, key: Array, topic: Array, trim: Array) -> dict[int, str]:
        linking = np.flatnonzero(fixed_draw(key, 10) < habits["links"] * trim)
        key, site, pages = key[linking], habits["site"][linking], habits["pages"][linking]
        fresh = scramble(posts["id"][linking], 11)
        own_page = np.where(pages > 0, scramble(site, key % np.maximum(pages, 1)), fresh)
        # People often share one of the day's stories on their topic, so a common link is not always a plot.
        stories = 20 + self._world.scenario.events / self._world.scenario.days / 300
        rank = (stories ** fixed_draw(key, 12)).astype(np.int64)
        day = (posts["at"][linking] // DAY).astype(np.int64)
        story = scramble((day * len(TOPICS) + topic[linking]) << 32 | rank, self._world.salt)
        page = np.where(site > 0, own_page, np.where(fixed_draw(key, 13) < 0.3, story, scramble(key, 14)))
        host = np.where(site > 0, site % len(SITES), (len(SITES) ** fixed_draw(page, 15)).astype(int) - 1)
        path = page >> (page % 7 * 4 + 4)
        rows = zip(linking.tolist(), host.tolist(), path.tolist(), strict=True)
        return {index: f"https://{SITES[number]}/{slug:x}" for index, number, slug in rows}

    def _hashtags(self, posts: Array, mean: Array, key: Array, topic: Array) -> dict[int, dict[str, None]]:
        post, nth = expand(_count(key, 16, mean).clip(0, 6))
        choice = (fixed_draw(key[post], 100 + nth) ** 2 * _TAGS.shape[1]).astype(int)
        tags: dict[int, dict[str, None]] = {}
        for index, tag in zip(post.tolist(), _TAGS[topic[post], choice].tolist(), strict=True):
            tags.setdefault(index, {})[tag] = None

        trend, age = np.divmod(posts["at"] - self._trend_start, _TREND_EVERY)
        joins_in = (posts["type"] == POST) & (fixed_draw(key, 17) < 0.35 * (1 - age / _TREND_LASTS))
        trending = _TAGS.take(scramble(trend[joins_in].astype(int), self._world.salt) % _TAGS.size)
        for index, tag in zip(np.flatnonzero(joins_in).tolist(), trending.tolist(), strict=True):
            tags.setdefault(index, {})[f"{tag}now"] = None
        return tags


def _in_style_of(habits: Array, key: Array) -> Array:
    briefs = np.zeros(len(key), BRIEF)
    briefs["script"] = key
    for field in ("topic", "mood", "case", "stops", "excitement"):
        briefs[field] = habits[field]
    briefs["emoji"] = _count(key, 0, habits["emoji"]).clip(0, 8)
    return briefs


def _count(key: Array, salt: int, mean: Array | float) -> Array:
    """A fixed draw from the geometric distribution with this mean."""
    return (np.log1p(-fixed_draw(key, salt)) / -np.log1p(1 / (np.asarray(mean, float) + 1e-9))).astype(int)
