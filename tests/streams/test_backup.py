from pathlib import Path

import pytest

from monitoring.database import Database
from streams.keeping.backup import back_up
from streams.keeping.state import StateFolder
from streams.live.log import Log
from streams.live.source import Delivery


@pytest.fixture
def state(tmp_path):
    folder = StateFolder.made(tmp_path / "state")
    Database(folder.database).close()
    return folder


def test_a_log_that_grows_while_it_is_listed_is_copied_without_a_hole(state, tmp_path, monkeypatch):
    log, glob = Log(state.log), Path.glob
    log.append("source", 0.0, Delivery())

    def glob_beside_a_writer(folder, pattern):
        """Of the files that appear during a listing, the system may show any."""
        found = list(glob(folder, pattern))
        if pattern.endswith(".frame"):
            log.append("source", 0.0, Delivery())
            log.append("source", 0.0, Delivery())
            found.append(max(glob(folder, pattern)))
        return found

    with monkeypatch.context() as patch:
        patch.setattr(Path, "glob", glob_beside_a_writer)
        back_up(state, tmp_path / "copy")
    copy = Log(StateFolder(tmp_path / "copy").log)
    copy.close()
    assert [frame.number for frame in copy.follow(1)] == [1, 2, 3]
