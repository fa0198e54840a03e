import csv
import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.events import Follow, Label, Post, Profile, Status, Unfollow, encode
from streams.formats import native, x_v2
from streams.formats.operations_csv import OPERATIONS_CSV
from streams.formats.table_plain import PLAIN_TABLE
from streams.formats.twarc_csv import TWARC_CSV
from streams.layouts import Hints, Opened, Unusable
from streams.tabular import cells, rows
from streams.tabular.columns import Column
from streams.values import Malformed, read_count, read_id, read_time

AT = 1772355600.0  # 2026-03-01 09:00 UTC.
DAY = 86_400
TIMED, UNDATED = [Follow(AT, "a", "b")], [Follow(None, "a", "b")]
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def reader(content, **hints):
    content = content.encode() if isinstance(content, str) else content
    opened = Opened("t.csv", None, content[: 64 << 10], lambda: io.BytesIO(content), Hints(**hints))
    return next(filter(None, (kind.open(opened) for kind in (TWARC_CSV, OPERATIONS_CSV, PLAIN_TABLE))), None)


def read(content, **hints):
    parts = list(reader(content, **hints)())
    events = [event for part in parts for event in part.events]
    return events, {bad.line: bad.reason for part in parts for bad in part.rejected}


def case(name, *values):
    return pytest.param(*values, id=name)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        case("our own follows", "account,target,at\na,b,2026-03-01T09:00:00Z\n", TIMED),
        case("columns in any order", "Timestamp;To;From\r\n1772355600;b;a\r\n", TIMED),
        case("milliseconds", "source|target|ts\na|b|1772355600000\n", TIMED),
        case("digits alone, to the second", "from,to,at\na,b,20260301090000\n", TIMED),
        case("digits alone, to the minute", "from,to,at\na,b,202603010900\n", TIMED),
        case("dots, day first", "from,to,at\na,b,1.3.2026 9:00\n", TIMED),
        case(
            "dots, where a day over 12 comes second",
            "from,to,at\na,b,3.1.2026 9:00\na,b,3.13.2026 9:00\n",
            [*TIMED, Follow(AT + 12 * DAY, "a", "b")],
        ),
        case(
            "null among handles is someone", "from,to\na,b\na,null\n", [*UNDATED, Follow(None, "a", "null")]
        ),
        case(
            "an empty list is no reply",
            "id,user,at,text,reply_to\n7,u,1772355600,a,[]\n",
            [Post(AT, "u", "7", "a")],
        ),
        case("a date and a time", "from,to,date,time\na,b,2026-03-01,09:00\n", TIMED),
        case("a whole time beside its time of day", "from,to,date,time\na,b,2026-03-01 09:00,09:00\n", TIMED),
        case("no time", "follower\tfollowee\na\tb\n", UNDATED),
        case("a user's followers", "user_id,follower_id\nb,a\n", UNDATED),
        case("follower and following", "follower,following\na,b\n", UNDATED),
        case("SNAP's header in a comment", "# A graph\n# FromNodeId\tToNodeId\na\tb\n", UNDATED),
        case("spaces and comments", "% directed\nsrc  dst\n% more\na   b\n", UNDATED),
        case("Excel's separator line", "\ufeffsep=;\nsource;target\na;b", UNDATED),
        case("a title and blank rows", "Follows,\n,\nsource,target\n\na,b\n,\n", UNDATED),
        case("two files joined", "source,target\na,b\n\ufeffsource,target\na,b\n", UNDATED * 2),
        case(
            "ids with thousands marks",
            'from,to\n"1,234",1.234.567.891.234\n',
            [Follow(None, "1234", "1234567891234")],
        ),
        case("an escaped formula", "account,target\n'@a,b\n", [Follow(None, "@a", "b")]),
        case("an action", "from,to,at,action\na,b,1772355600,unfollow\n", [Unfollow(AT, "a", "b")]),
        case(
            "posts, whose source is an app",
            'text,source,author,tweet_id,created_at\n"#a\nb",web,u,7,Sun Mar 01 09:00:00 +0000 2026\n',
            [Post(AT, "u", "7", "#a\nb")],
        ),
        case(
            "unescaped quotes", 'id\tuser\tat\ttext\n7\tu\t1772355600\t"a" b\n', [Post(AT, "u", "7", '"a" b')]
        ),
        case("a crawl's time is not the follow's", "from,to,crawled_at\na,b,2026-03-01\n", UNDATED),
        case("labels", "user_id,is_bot\na,1\nb,no\nc,\n", [Label(0, "a", "bot"), Label(0, "b", "human")]),
        case(
            "accounts, as of the newest",
            "id,created_at,followers_count\na,2026-02-28 09:00,5\nb,2026-03-01 09:00,\n",
            [Profile(AT, "a", created_at=AT - DAY, followers=5), Profile(AT, "b", created_at=AT)],
        ),
        case(
            "our own accounts",
            "account,handle,bot_score,label,status\na,ann,0.9,bot,suspended\n",
            [Profile(0, "a", "ann"), Label(0, "a", "bot"), Status(0, "a", "suspended")],
        ),
        case(
            "a later day over 12 settles the order",
            "from,to,at\n" + "a,b,3/1/2026 9:00\n" * 9000 + "a,b,3/13/2026 9:00\n",
            TIMED * 9000 + [Follow(AT + 12 * DAY, "a", "b")],
        ),
    ],
)
def test_tables_that_explain_themselves(content, expected):
    assert read(content) == (expected, {})


@pytest.mark.parametrize(
    ("content", "hints", "expected"),
    [
        case("by position", "a,b,4,1772355600\n", {"columns": "account,target,-,at"}, TIMED),
        case("synonyms and skips", "% x\nb a 1 1 1\n", {"columns": "to,from,_,,skip"}, UNDATED),
        case("by position, over a header", "user1,user2\nb,a\n", {"columns": "target,account"}, UNDATED),
        case("by name", "Fan,Idol,time\na,b,1772355600\n", {"columns": "account=Fan,target=idol"}, TIMED),
        case("reversed", "source,target\nb,a\n", {"columns": "account=target,target=source"}, UNDATED),
        case("meant for another file", "id,label\na,bot\n", {"columns": "from,to"}, [Label(0, "a", "bot")]),
        case("a moment", "id,label\na,bot\n", {"columns": "at=2026-03-01T09:00"}, [Label(AT, "a", "bot")]),
        case("day first", "from,to,at\na,b,1/3/26 9:00\n", {"day_first": True}, TIMED),
        case("month first", "from,to,at\na,b,3/1/26 9:00\n", {"day_first": False}, TIMED),
        case("month first, with dots", "from,to,at\na,b,3.1.26 9:00\n", {"day_first": False}, TIMED),
    ],
)
def test_hints(content, hints, expected):
    assert read(content, **hints) == (expected, {})


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        case("no header", "1 2 1772355600\n3 4 1772355601\n", None, "'1 2 1772355600'.*account,target,at`"),
        case("no direction", "user1,user2\n1,2\n", None, "who follows whom.*'user1,user2'"),
        case("a list or a count", "user,following\n1,2\n", None, "--columns account,target"),
        case("an app is no author", "source,text,at\nweb,a,1772355600\n", None, "--columns"),
        case("undirected", "Source,Target,Type\n1,2,Undirected\n", None, "`Type` is"),
        case("1 may be either label", "id,label\na,1\n", None, "is_bot="),
        case("too few names", "1,2,3\n4,5,6\n", "account,target", "names 2 columns.*has 3"),
        case("a misspelt field", "1,2\n", "acount,target", "did you mean `account`"),
        case("a misspelt column", "x,y\n1,2\n", "account=x,target=z", "'z'.*not in the first row"),
        case("scientific notation", "from,to\n1,9.1458E+17\n", None, "`to` .*rounded"),
        case("zeroed ids", "from,to\n1,1465671187497840000\n2,1412360883582410000\n", None, "15th"),
        case("day or month", "from,to,at\na,b,1/3/2026\n", None, "--day-first"),
        case("Windows-1252", "from,to\né,b\nè,c\nd,e\n".encode("cp1252"), None, "CSV UTF-8"),
        case("too many columns", "from,to" + ",x" * rows.MAX_COLUMNS + "\n", None, "2,000 columns"),
    ],
)
def test_doubts_get_a_message_before_any_event(content, columns, message):
    with pytest.raises(Unusable, match=message):
        reader(content, columns=columns)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        case("a bad time", b"a,b,soon\n", "`at` is neither"),
        case("no account", b",b,1772355600\n", "`from` is empty"),
        case("a spreadsheet's error", b"a,#REF!,1772355600\n", "spreadsheet's error"),
        case("a failed look-up", b"a,#N/A,1772355600\n", "`to` stands for a missing"),
        case("a database's null", b"a,\\N,1772355600\n", "`to` stands for a missing"),
        case("too many cells", b"a,b,1,2\n", "has 4"),
        case("a stray quote", b'a,"b,1772355600\n', "never closed"),
        case("a stray byte", b"a,\xff,1772355600\n", "UTF-8"),
        case("a long cell", b"a," + b"b" * (rows.MAX_CELL + 1) + b",1\n", "cell is longer"),
        case("a long row", b"a," * rows.MAX_ROW + b"\n", "row is longer"),
    ],
)
@pytest.mark.parametrize("around", [2, 10_000])
def test_a_bad_row_costs_only_itself(bad, reason, around):
    good = b"a,b,1772355600\n" * around
    events, rejected = read(b"from,to,at\n" + good + bad + good)
    assert events == TIMED * 2 * around
    assert list(rejected) == [around + 2]
    assert reason in rejected[around + 2]


@pytest.mark.parametrize("word", ["NA", "NULL", "nan", "None"])
def test_a_word_for_nothing_among_numbers_is_no_account(word):
    events, rejected = read(f"from,to\n1,2\n3,{word}\n")
    assert (events, list(rejected)) == ([Follow(None, "1", "2")], [3])


@pytest.mark.parametrize(
    ("field", "cell", "expected"),
    [
        *(
            case(cell, "mentions", cell, ["1", "2"])
            for cell in ("[1, 2]", "[1,2]", "{1,2}", "['1','2']", '["1", "2"]', "1 2", "1,2", "1;2", "1|2")
        ),
        case("links", "urls", "http://a.test/1,2;http://b.test", ["http://a.test/1,2", "http://b.test"]),
        case("objects leave it unknown", "mentions", "[{'screen_name': 'bo', 'id': '2'}]", None),
        case("a word for nothing", "hashtags", "NA", []),
        case("the same word in a list", "hashtags", "['NA']", ["NA"]),
    ],
)
def test_lists_in_a_cell(field, cell, expected):
    (post,), _ = read(as_csv(["user", "at", "text", field], ["u", AT, "a", cell]))
    assert getattr(post, field) == expected


@pytest.mark.parametrize("end", ["a", "a,b", 'a,"b', "a,b,17723"])
def test_a_cut_off_last_row_is_rejected(end):
    events, rejected = read("from,to,at\na,b,1772355600\na,b,1772355600\n" + end)
    assert (events, list(rejected)) == (TIMED * 2, [4])


@pytest.mark.parametrize(
    "content",
    [
        case("prose", "Dear all,\n\nWe went from here to there, slowly.\nThen, at last, we were home.\n"),
        case("Markdown", "# Notes\n\n| source | target |\n|---|---|\n| a | b |\n"),
        case("JSON Lines", '{"source":1,"target":2}\n' * 3),
        case("JSON Lines after half a line", '1,"b":2}\n' + '{"source":1,"target":2}\n' * 3),
        case("a JSON array", "[\n1,2\n]"),
        case("nothing", ""),
    ],
)
def test_other_files_are_not_claimed(content):
    assert reader(content) is None


def as_csv(*table):
    out = io.StringIO()
    csv.writer(out).writerows(table)
    return out.getvalue()


def test_twarc_csv_with_plain_entities():
    row = {
        "id": "9",
        "author_id": "1",
        "created_at": "2026-03-01T09:00:00.000Z",
        "text": r"@Bo a\nb",
        "referenced_tweets.replied_to.id": "8",
        "in_reply_to_user_id": "2",
        "in_reply_to_username": "bo",
        "entities.hashtags": '["#x"]',
        "entities.mentions": '["@Bo"]',
        "entities.urls": '["https://example.com/a", "pic.twitter.com/b"]',
    }
    post = Post(
        AT, "1", "9", "@Bo a\nb", None, ["https://example.com/a"], ["x"], ["2"], reply_to="8", target="2"
    )
    assert read(as_csv(row, row.values())) == ([post], {})


def test_the_first_twarc_csv_inlines_originals_which_are_not_events():
    references = json.dumps([{"type": "retweeted", "id": "8", "author_id": "2"}])
    table = as_csv(
        ["id", "created_at", "text", "author.id", "referenced_tweets", "type"],
        ["8", "2020-01-01T00:00:00Z", "hi", "2", "", "retweeted"],
        ["9", "2026-03-01T09:00:00Z", "RT @bo: hi", "1", references, ""],
    )
    assert read(table) == ([Post(AT, "1", "9", "hi", repost_of="8", target="2")], {})


def test_reposts_with_the_same_mentions_each_keep_them():
    mentions = json.dumps([{"username": "bo", "id": "2"}, {"username": "cy", "id": "3"}])
    table = as_csv(
        ["id", "created_at", "text", "author_id", "referenced_tweets.retweeted.id", "entities.mentions"],
        *([id, AT, "RT @bo: @cy", "1", "8", mentions] for id in "567"),
    )
    assert [(post.target, post.mentions) for post in read(table)[0]] == [("2", ["3"])] * 3


def test_half_a_character_in_a_python_list_is_replaced():
    table = as_csv(["id", "created_at", "author_id", "entities.hashtags"], ["9", AT, "1", r"['a\ud83d']"])
    assert read(table)[0][0].hashtags == ["a\ufffd"]


def test_twarc_csv_gives_the_events_of_its_json(data):
    folder = data / "streams/x-v2"
    events, _ = read((folder / "dfw_bro.csv").read_bytes())
    expected = x_v2.read((folder / "dfw_bro.jsonl").read_bytes())
    assert len(events) == 60
    assert sorted(encode(events).splitlines()) == sorted(encode(expected).splitlines())


def test_information_operations_get_their_seconds_back_from_the_ids(data):
    events, _ = read((data / "streams/x-io-csv/ira_tweets_2_rows.csv").read_bytes())
    assert [(post.at, post.target) for post in events[1::2]] == [
        (1498147412.543, "2572896396"),
        (1406229604.834, None),
    ]
    assert [profile.handle for profile in events[::2]] == [None, None]


def test_a_spreadsheet_s_export_is_refused_and_its_way_out_works(data):
    content = (data / "streams/x-io-csv/IRAhandle_tweets_sample.csv").read_bytes()
    with pytest.raises(Unusable, match=r"rounded.*--columns id=article_url"):
        reader(content)
    posts = [event for event in read(content, columns="id=article_url")[0] if isinstance(event, Post)]
    assert (len({post.id for post in posts}), sum(bool(post.repost_of) for post in posts)) == (100, 34)


@pytest.mark.parametrize(
    ("name", "columns", "counts"),
    [
        ("edges-collegemsg/CollegeMsg.txt", "account,target,at", (59_835, 20_296, 1_350)),
        ("edges-bitcoin-otc/soc-sign-bitcoinotc.csv.gz", "account,target,-,at", (35_592, 35_592, 4_814)),
    ],
)
def test_real_edge_lists(data, name, columns, counts):
    content = (data / "streams" / name).read_bytes()
    events, _ = read(gzip.decompress(content) if name.endswith(".gz") else content, columns=columns)
    pairs = {(event.account, event.target) for event in events}
    assert (len(events), len(pairs), len({account for account, _ in pairs})) == counts


PIECES = ["a", "1", "1772355600", "1/3/26", "9:00", "bot", "9.1E+17", "[", "]", *',,,;\t| "\r\n\n#%é\0']
HEADERS = ["", "from,to,at\n", "user,at,text\n", "id,label,created_at,followers\n"]
HEADERS += ["id,author.id,created_at,entities.urls\n", "tweetid,userid,tweet_time,urls\n"]


@seeded
@given(st.sampled_from(HEADERS), st.lists(st.sampled_from([*PIECES, "a,1,1772355600\n"]), max_size=40))
def test_any_table_gives_valid_events_or_a_message(header, pieces):
    with suppress(Unusable):
        for part in (reader(header + "".join(pieces)) or list)():
            assert [native.read(line)[0] for line in encode(part.events).splitlines()] == part.events


@seeded
@given(
    st.lists(
        st.lists(st.text('ab,;"\n é', max_size=5).map("x".__add__), min_size=3, max_size=3), max_size=20
    ),
    st.integers(1, 60),
)
def test_rows_are_those_written_wherever_the_blocks_end(table, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "_BLOCK", size)
        found = rows.blocks(io.BytesIO(as_csv(*table).encode()), rows.Header(0, ",", ["p", "q", "r"]))
        assert [list(row) for block in found for row in zip(*block.columns, strict=True)] == table


SPELLINGS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M",
    "%d/%m/%Y %H:%M:%S",
    "%a %b %d %H:%M:%S +0000 %Y",
    "%Y%m%d",
]
CELLS = st.one_of(
    st.text("0123456789.,:/-+eE' ", max_size=20),
    st.integers(0, 10**19).map(str),
    st.builds(lambda moment, spelling: moment.strftime(spelling), st.datetimes(), st.sampled_from(SPELLINGS)),
)


@pytest.mark.parametrize("kind", [read_id, read_count, read_time])
@seeded
@given(st.lists(CELLS, min_size=1, max_size=2))
def test_a_column_in_bulk_equals_its_cells_one_by_one(kind, column):
    reading = Column(kind, False, ",", cells.TimeColumn(lambda: True))
    found, faults = reading.read_all(column)
    for position, cell in enumerate(column):
        try:
            expected = (reading[cell], None)
        except Malformed as error:
            expected = (None, str(error))
        assert (found[position], faults.get(position)) == expected


SHORT_IDS = [f"{number},1" for number in range(20_000)]
LONG_IDS = [f"{1465671187497840001 + 4096 * number},1" for number in range(8000)]
ZEROED_IDS = [f"{146567118749784 + number}0000,1" for number in range(8)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        case("scientific notation", [*SHORT_IDS, "9.1458E+17,1"], r"line 20002\), which were rounded"),
        case("as Java writes a float", [*SHORT_IDS, "9.1458E17,1"], "which were rounded"),
        case("zeroed, after short ids", [*SHORT_IDS, *ZEROED_IDS[:2]], "15th"),
        case("zeroed, and far apart", [ZEROED_IDS[0], *SHORT_IDS, ZEROED_IDS[1]], "15th"),
        case("a zeroed part between sound ones", [*LONG_IDS, *ZEROED_IDS, *LONG_IDS], "15th"),
    ],
)
def test_ids_that_lost_digits_stop_a_table_wherever_they_stand(table, message):
    with pytest.raises(Unusable, match=message):
        read("\n".join(["from,to", *table, ""]))


def test_a_few_ids_may_end_in_zeros_by_chance():
    table = [*LONG_IDS, *ZEROED_IDS[:3], *LONG_IDS]
    assert len(read("\n".join(["from,to", *table, ""]))[0]) == len(table)
