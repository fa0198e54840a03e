import gzip
import time

import pytest

from graphstore.errors import LurewatchError
from streams.datasets import read_dataset
from streams.events import Follow, Post, Profile

AT = 1774170000.0  # 2026-03-22 09:00 UTC
ACCOUNTS = """\
id,label,bio,followers,verified,url,observed_at
7,bot,Free coins,1200,true,,2026-03-22T09:00:00Z
a,,,,false,,2026-03-22T09:00:00Z
"""


def dataset(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_dataset(folder)


def events(dataset):
    return [event for some in dataset.events() for event in some]


def dated(spelling):
    return ACCOUNTS.replace("2026-03-22T09:00:00Z", spelling)


@pytest.mark.parametrize(
    "accounts",
    [
        pytest.param(ACCOUNTS, id="as documented"),
        pytest.param(gzip.compress(ACCOUNTS.encode()), id="compressed"),
        pytest.param("\ufeff" + ACCOUNTS.replace("\n", "\r\n"), id="from Windows"),
        pytest.param(ACCOUNTS.replace(",", ";").replace("1200", "1.200"), id="semicolons"),
        pytest.param(ACCOUNTS.replace(",", "\t"), id="tabs"),
        pytest.param(ACCOUNTS.replace(",", ", "), id="spaces after commas"),
        pytest.param(ACCOUNTS.replace("id,", " ID ,").replace("observed_at", "Observed At"), id="headings"),
        pytest.param("Our accounts\n\n" + ACCOUNTS.replace("\n", "\n,,\n\n"), id="a title and blank rows"),
        pytest.param(ACCOUNTS.replace("true", "YES").replace("false", "0").replace("bot", "Bot"), id="flags"),
        pytest.param(ACCOUNTS.replace("1200", "1200.0").replace("7,", "7.0,"), id="from pandas"),
        pytest.param(ACCOUNTS.replace("1200", '"1,200"').replace(",,false", ",N/A,false"), id="typed counts"),
        pytest.param(dated("3/22/26 9:00 AM"), id="month first"),
        pytest.param(dated("22/03/2026 09:00"), id="day first"),
        pytest.param(dated("2026/3/22 10:00:00 +0100"), id="year first"),
        pytest.param(dated('"Sun, 22 Mar 2026 09:00:00 GMT"'), id="as in mail"),
        pytest.param(dated('"March 22, 2026 9:00 am"'), id="in words"),
    ],
)
def test_accounts_as_people_save_them(tmp_path, accounts):
    read = dataset(tmp_path, accounts=accounts)
    assert (read.accounts, read.labels) == (["7", "a"], {"7": "bot"})
    assert events(read) == [
        Profile(AT, "7", bio="Free coins", followers=1200, verified=True),
        Profile(AT, "a", bio="", verified=False),
    ]


@pytest.mark.parametrize(
    ("accounts", "message"),
    [
        pytest.param(dated("01/02/2026"), "line 2: `observed_at` may have the day or the month", id="dates"),
        pytest.param(dated("46103.375"), "line 2: .* day number", id="a spreadsheet's date"),
        pytest.param(ACCOUNTS.replace("7,", "9.1E+17,"), "line 2: `id` was rounded", id="a rounded id"),
        pytest.param(ACCOUNTS.replace("1200", "12.000"), "line 2: .* thousands", id="12 or 12,000"),
        pytest.param(ACCOUNTS.replace("Free coins", "Free, coins"), "line 2: .* has 8", id="a bare comma"),
        pytest.param('id,bio\n1,"open\n2,x\n', "line 2: .* never closed", id="an open quote"),
        pytest.param(
            'id,bio,posts\n1,"a\nb",1\n2,,-1', "line 4: `posts` is negative", id="after a long cell"
        ),
        pytest.param("id,label\n1,bot\n1,human", "line 3: .* both", id="two labels"),
        pytest.param("id,posts\n1,5\nTotal,5", "line 3: .* totals", id="a total"),
        pytest.param("name\nann", "no header row with the columns `id`", id="no ids"),
        pytest.param("id\n", "no accounts", id="no rows"),
        pytest.param("id\nZoë".encode("cp1252"), "not UTF-8", id="another encoding"),
    ],
)
def test_faults_name_the_file_line_and_cause(tmp_path, accounts, message):
    with pytest.raises(LurewatchError, match=rf"accounts\.csv.*{message}"):
        events(dataset(tmp_path, accounts=accounts))


def test_one_date_settles_the_order_of_its_column(tmp_path):
    read = dataset(tmp_path, accounts="id,observed_at\na,02/03/2026 09:00\nb,22/03/2026 09:00")
    assert [event.at for event in events(read)] == [AT - 20 * 86_400, AT]


def test_posts_and_follows(tmp_path):
    posts = f"id,account,at,text,reply_to,target\np,a,{AT},null,,\nq,a,{AT - 5},,p,a\n"
    read = dataset(tmp_path, accounts="id\na\n", posts=posts, follows="account,target\na,b\n")
    assert events(read) == [
        Profile(AT, "a"),
        Post(AT, "a", "p", "null"),
        Post(AT - 5, "a", "q", reply_to="p", target="a"),
        Follow(None, "a", "b"),
    ]


def test_optional_columns_go_by_their_usual_names_too(tmp_path):
    read = dataset(
        tmp_path,
        accounts=f"id,screen_name,followers_count,joined,class\na,ann,5,{AT - 9},gold\n",
        posts=f"id,account,at,full_text,retweeted_status_id\np,a,{AT},hi,0\n",
        follows=f"account,target,created_at\na,b,{AT}\n",
    )
    assert events(read) == [
        Profile(AT, "a", "ann", created_at=AT - 9, followers=5),
        Post(AT, "a", "p", "hi"),
        Follow(AT, "a", "b"),
    ]


def test_a_set_without_times_was_observed_now(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: AT)
    assert events(dataset(tmp_path, accounts="id\na\n")) == [Profile(AT, "a")]


def test_a_folder_that_is_no_data_set(tmp_path):
    with pytest.raises(LurewatchError, match=r"neither accounts\.csv"):
        read_dataset(tmp_path)
    with pytest.raises(LurewatchError, match="no such folder"):
        read_dataset(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "accounts", "bots", "posts"),
    [
        pytest.param("botornot-30", 263, 54, 6_688, id="with posts"),
        pytest.param("twitter-human-bots-bio", 7_488, 2_485, 0, id="profiles only"),
    ],
)
def test_real_sets(data, name, accounts, bots, posts):
    read = read_dataset(data / "labelled" / name)
    assert (len(read.accounts), list(read.labels.values()).count("bot")) == (accounts, bots)
    assert len(events(read)) == accounts + posts
