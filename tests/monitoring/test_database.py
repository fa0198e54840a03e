import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from monitoring import schema
from monitoring.cases import Cases
from monitoring.database import PAGE_ROWS, Database
from monitoring.errors import MonitoringError
from monitoring.journal import Journal
from monitoring.records import Rejected
from monitoring.rejections import Rejections


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def test_a_newer_schema_is_refused_and_left_untouched(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = on_disk(path)
    with pytest.raises(MonitoringError, match=r"version 999.*upgrade lurewatch"):
        Database(path)
    assert on_disk(path) == before


def test_a_read_only_folder_can_be_read_and_is_left_untouched(tmp_path, alert, monkeypatch):
    (folder := tmp_path / "a? #%41").mkdir()
    with Database(path := folder / "cases.sqlite") as database:
        Cases(database).add([alert("a")])
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not stop root.
    with Database(path) as database:
        assert [each.accounts for each in Cases(database).alerts("bot")] == [["a"]]
        with pytest.raises(MonitoringError, match="readonly"):
            Cases(database).add([alert("b")])
        assert list(folder.iterdir()) == [path]


def test_an_older_schema_is_migrated_whole_or_not_at_all(path, alert, monkeypatch):
    with Database(path) as database:
        Cases(database).add([alert("a")])
    released, step = schema.MIGRATIONS, "ALTER TABLE cases ADD COLUMN note TEXT DEFAULT 'none'"
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step, "NOT SQL")))
    with pytest.raises(MonitoringError):
        Database(path)
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step,)))
    for _ in range(2):
        with Database(path) as database:
            assert database.read("SELECT subject, note FROM cases") == [("a", "none")]


@pytest.mark.parametrize("name", ["notes.txt", "missing/cases.sqlite"])
def test_an_unusable_file_is_named(tmp_path, name):
    (tmp_path / "notes.txt").write_text("These are not cases. " * 50)
    with pytest.raises(MonitoringError, match=name):
        Database(tmp_path / name)


def test_a_failed_transaction_undoes_those_inside_it(database, alert):
    def interrupted():
        with database.transaction():
            Cases(database).add([alert("a")])
            Journal(database).append([b"{}"], [[]])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(Cases(database).alerts()) == []
    assert not Journal(database).pending(0)


def test_threads_share_one_database(database, alert):
    cases = Cases(database)

    def work(number):
        cases.add([alert(f"a{number}")])
        return f"a{number}" in [case.account for case in cases.queue()]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(40)))
    assert cases.counts()["bot"] == 40


def test_another_process_reads_what_is_committed_during_a_write(database, path, alert):
    script = (
        "import sys; from monitoring.cases import Cases; from monitoring.database import Database;"
        "from pathlib import Path;"
        "print(*[case.account for case in Cases(Database(Path(sys.argv[1]), busy_seconds=0)).queue()])"
    )
    Cases(database).add([alert("committed")])
    with database.transaction():
        Cases(database).add([alert("pending")])
        seen = subprocess.check_output([sys.executable, "-c", script, path], cwd=Path(__file__).parents[2])
    assert seen.split() == [b"committed"]


def test_scrubbing_clears_erased_accounts_from_the_disk(database, path, alert):
    cases, journal = Cases(database), Journal(database)
    # Enough to split pages, which is what leaves stray copies.
    accounts = [f"{n * 7919 % 3001}-{'erased' if n % 3 else 'kept'}" for n in range(3_000)]
    cases.add(alert(account, evidence={"handle": account}) for account in accounts)
    journal.append([account.encode() for account in accounts], [[account] for account in accounts])
    with Database(path) as other:
        export = Cases(other).alerts()
        next(export)
        erased = [account for account in accounts if "erased" in account]
        cases.erase(erased)
        journal.erase(erased)
        assert b"erased" in on_disk(path)
        database.scrub()
        assert b"erased" not in on_disk(path)
    assert len(list(cases.alerts())) == len(journal.take(1)) == 1_000


def test_a_scrub_that_a_reader_blocks_says_so(database, path, alert):
    with Database(path, busy_seconds=0) as eraser, database.snapshot():
        Cases(database).counts()
        Cases(eraser).add([alert("a")])
        with pytest.raises(MonitoringError, match="another program is reading"):
            eraser.scrub()


def test_rejections_are_kept_once_and_in_order(database):
    rows = [Rejected(source, line, "not JSON") for source in "ba" for line in range(PAGE_ROWS + 1)]
    rejections = Rejections(database)
    rejections.add(rows[:10])
    rejections.add(rows)
    assert list(rejections.rows()) == rows


def test_a_file_name_need_not_be_utf8(database):
    Rejections(database).add([Rejected("caf\udce9.jsonl", 1, "not JSON")])
    assert [row.source for row in Rejections(database).rows()] == ["caf\\udce9.jsonl"]


def test_an_input_output_error_points_to_a_full_disk():
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
    with (
        Database(None) as database,
        pytest.raises(MonitoringError, match="disk is not full"),
        database.transaction(),
    ):
        raise error
