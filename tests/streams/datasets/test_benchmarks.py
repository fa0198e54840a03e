import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import torch

from graphstore.errors import LurewatchError
from models.features.names import FEATURES
from models.features.table import FeatureTable
from models.horfbot.model import STARTER, Model
from streams.datasets import read_dataset
from streams.events import Label, Profile
from streams.graphs import score_dataset, store_of
from tests.harness import layouts
from tests.harness.layouts import CREATED, FOLLOWS, LABELS, POSTED

TIMED = [layouts.cresci15, layouts.twibot22]
UNTIMED = [layouts.twibot20, layouts.cresci15_nodes, layouts.twibot20_nodes]
MGTAB = [layouts.mgtab, layouts.mgtab_tables]
TIMING = [
    "post_rate",
    "repost_rate",
    "posts_hour",
    "post_gap_median",
    "post_gap_variation",
    "quiet_hours",
    "same_second_share",
    "burst_share",
    "session_share",
    "post_gap_local_variation",
    "hour_concentration",
]


def written(folder, layout):
    layout(folder)
    return read_dataset(folder)


def events(dataset):
    return [event for some in dataset.events() for event in some]


def plain(account):
    return account.removeprefix("u")


def links(store, relation):
    return {
        tuple(plain(store.accounts.name(end)) for end in ends) for ends in relation.links["ends"].tolist()
    }


def features(dataset):
    store = store_of(dataset)
    values = FeatureTable(store).current(store.accounts.find(dataset.accounts)).tolist()
    rows = zip(dataset.accounts, values, strict=True)
    return {plain(account): dict(zip(FEATURES, row, strict=True)) for account, row in rows}


@pytest.mark.parametrize("layout", TIMED + UNTIMED)
def test_every_layout_gives_the_same_network(tmp_path, layout):
    dataset = written(tmp_path, layout)
    store, found = store_of(dataset), features(dataset)
    assert {plain(account): label for account, label in dataset.labels.items()} == LABELS
    assert dataset.vectors is None
    assert links(store, store.follows) == FOLLOWS
    assert len(store.accounts) == len(dataset.accounts) == 4
    bot = {"followers": 10, "following": 7, "lifetime_posts": 12, "has_avatar": 0, "bio_length": 0}
    bot |= {"has_url": 0, "handle_length": 5, "name_length": 4, "verified": 0, "posts_seen": 12}
    bot |= {"repost_share": 1 / 12, "reply_share": 1 / 12, "mention_count": 1}
    assert {name: found["1"][name] for name in bot} == pytest.approx(bot)
    assert (found["2"]["has_avatar"], found["2"]["bio_length"]) == (1, len("Gardener"))


@pytest.mark.parametrize(
    ("layout", "collected"),
    [
        pytest.param(layouts.cresci15, POSTED[-1], id="the newest tweet, not each group's own date"),
        pytest.param(layouts.twibot22, POSTED[-1], id="the newest tweet"),
        pytest.param(layouts.twibot20, datetime(2020, 9, 1, tzinfo=UTC), id="the authors' date"),
        pytest.param(layouts.cresci15_nodes, CREATED["4"], id="the youngest account"),
    ],
)
def test_all_ages_count_to_one_moment(tmp_path, layout, collected):
    ages = {id: found["age_days"] for id, found in features(written(tmp_path, layout)).items()}
    assert ages == pytest.approx({id: (collected - at).total_seconds() / 86400 for id, at in CREATED.items()})


@pytest.mark.parametrize("layout", UNTIMED)
def test_untimed_tweets_leave_timing_unknown(tmp_path, layout):
    found = features(written(tmp_path, layout))["1"]
    assert [name for name in TIMING if not np.isnan(found[name])] == []


@pytest.mark.parametrize("layout", TIMED)
def test_timed_tweets_give_timing_and_interactions(tmp_path, layout):
    dataset = written(tmp_path, layout)
    store = store_of(dataset)
    assert features(dataset)["1"]["post_gap_median"] == 86401
    assert links(store, store.interactions) == {("1", "2")}


@pytest.mark.parametrize("layout", MGTAB)
def test_mgtab_gives_links_and_invents_no_features(tmp_path, layout):
    dataset = written(tmp_path, layout)
    store = store_of(dataset)
    assert dataset.labels == {"0": "human", **LABELS}
    assert store.accounts.find(dataset.accounts).tolist() == [0, 1, 2, 3, 4]
    assert links(store, store.follows) == FOLLOWS
    assert links(store, store.interactions) == {("1", "0"), ("2", "0"), ("3", "0")}
    known = {name for row in features(dataset).values() for name, value in row.items() if not np.isnan(value)}
    assert known <= {"followers_seen", "following_seen", "mutual_share"}


def test_mgtab_keeps_its_own_features(tmp_path):
    vectors = written(tmp_path, layouts.mgtab).vectors
    assert vectors.dtype == np.float32
    assert vectors.tolist() == np.arange(15).reshape(5, 3).tolist()


@pytest.mark.parametrize("layout", TIMED + UNTIMED + MGTAB)
def test_each_is_scored_and_no_label_is_an_event(tmp_path, layout):
    dataset = written(tmp_path, layout)
    scores, _ = score_dataset(dataset, Model.load(STARTER), "cpu")
    assert scores.shape == (len(dataset.accounts),)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert not any(isinstance(event, Label) for event in events(dataset))


@pytest.mark.parametrize(
    ("layout", "file"),
    [
        (layouts.twibot22, "label.csv"),
        (layouts.twibot20_nodes, "label.csv"),
        (layouts.mgtab, "labels_bot.pt"),
    ],
)
def test_a_set_reads_the_same_without_its_labels(tmp_path, layout, file):
    labelled = written(tmp_path, layout)
    expected = events(labelled)
    (tmp_path / file).unlink()
    bare = read_dataset(tmp_path)
    assert (bare.accounts, bare.labels, events(bare)) == (labelled.accounts, {}, expected)


def test_a_support_user_without_a_profile_is_listed_and_unlabelled(tmp_path):
    support = [{"ID": "5", "profile": None, "tweet": None, "neighbor": None}]
    (tmp_path / "support.json.gz").write_bytes(gzip.compress(json.dumps(support).encode()))
    dataset = written(tmp_path, layouts.twibot20)
    assert (dataset.accounts, dataset.labels) == ([*LABELS, "5"], LABELS)
    assert np.isnan(list(features(dataset)["5"].values())).all()


def test_a_damaged_character_does_not_bar_cresci15(tmp_path):
    layouts.cresci15(tmp_path)
    swap(b"Gardener", b"Gard\xe8ner")(tmp_path / "E13.csv/users.csv")
    bios = {event.bio for event in events(read_dataset(tmp_path)) if isinstance(event, Profile)}
    assert bios == {"", "Gard\ufffdner"}


def swap(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


def cut(path):
    path.write_bytes(path.read_bytes()[:-40])


def pack_and_cut(path):
    path.write_bytes(gzip.compress(path.read_bytes())[:-40])


def holding(text):
    return lambda path: path.write_text(text)


def saved(value):
    return lambda path: torch.save(value, path)


FAULTS = {
    "cut off": ("twibot20", "train.json", cut, r"train\.json after record 1: the file is cut off"),
    "cut off when packed": ("twibot20", "train.json", pack_and_cut, "the file is cut off"),
    "tweets cut off": ("twibot22", "tweet_1.json", cut, r"tweet_1\.json after record 6: the file is cut off"),
    "nodes cut off": ("cresci15_nodes", "node.json", cut, "the file is cut off"),
    "a page in place of a download": ("twibot22", "user.json", holding("<html>"), "not a JSON array"),
    "no users": ("twibot22", "user.json", holding("[]"), "lists no accounts"),
    "other JSON": ("twibot20", "dev.json", holding('[{"a": 1}]'), "record 1: .*missing .*`ID`"),
    "a bad count": ("twibot20", "dev.json", swap(b'"7 "', b'"many"'), "`friends_count` is not a number"),
    "a bad label": ("twibot20", "dev.json", swap(b'"label": "0"', b'"label": "2"'), "`label` is neither"),
    "two labels": ("twibot20", "dev.json", swap(b'"ID": "3"', b'"ID": "1"'), "1 is labelled both"),
    "another set's labels": ("twibot22", "label.csv", swap(b"u4", b"u9"), "line 5: account u9 is not in"),
    "a group without users": ("cresci15", "FSF/users.csv", Path.unlink, r"FSF: users\.csv is missing"),
    "a table cut off": ("cresci15", "FSF/tweets.csv", cut, r"tweets\.csv, line \d+"),
    "no edges": ("mgtab", "edge_index.pt", Path.unlink, r"edge_index\.pt is missing"),
    "a tensor cut off": ("mgtab", "features.pt", cut, "it is cut off"),
    "a pickled object": ("mgtab", "features.pt", saved(Path("a")), "not a tensor"),
    "an edge to nobody": ("mgtab", "edge_index.pt", saved(torch.full((2, 7), 5)), "numbers from 0 to 4"),
    "too few edges": ("mgtab", "edge_index.pt", saved(torch.zeros(2, 6)), "2 rows of 7"),
    "too few labels": ("mgtab", "labels_bot.pt", saved(torch.zeros(4)), "4 labels for 5 rows"),
    "an eighth relation": ("mgtab_tables", "edges.csv", swap(b'"6"', b'"7"'), "line 8: `type` is not one"),
}


@pytest.mark.parametrize(("layout", "file", "spoil", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(tmp_path, layout, file, spoil, message):
    getattr(layouts, layout)(tmp_path)
    spoil(tmp_path / file)
    with pytest.raises(LurewatchError, match=message):
        events(read_dataset(tmp_path))


@pytest.mark.parametrize("file", ["", "TwiBot-20_sample.json.gz"], ids=["as a folder", "as a file"])
def test_the_real_twibot20_sample(data, file):
    folder = data / "labelled/twibot-20-sample"
    users = json.loads(gzip.decompress((folder / "TwiBot-20_sample.json.gz").read_bytes()))
    dataset = read_dataset(folder / file)
    assert (dataset.accounts, dataset.labels) == ([user["ID"] for user in users], {})
    found = features(dataset).values()
    assert [np.nan_to_num(row["posts_seen"]) for row in found] == [len(user["tweet"] or ()) for user in users]
    assert [row["following"] for row in found] == [int(user["profile"]["friends_count"]) for user in users]


def test_the_real_mgtab(data):
    dataset = read_dataset(data / "labelled/mgtab")
    bots = list(dataset.labels.values()).count("bot")
    assert (len(dataset.accounts), bots, sum(map(len, dataset.events()))) == (10_199, 2_748, 10_199 + 412_575)
