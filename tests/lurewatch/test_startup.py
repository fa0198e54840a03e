import os
import subprocess
import sys

import pytest

from lurewatch.commands.export import What
from lurewatch.process import keep_kernels_apart
from tests.harness.replays import replay

_RUN = """
import sys
from lurewatch.__main__ import main

commands, sys.argv = sys.argv[1:], sys.argv[:1]
for command in commands:
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as stop:
        assert not stop.code, command
print(*sys.modules, file=sys.stderr)
"""


def imported_by(*commands, folder=None):
    done = subprocess.run([sys.executable, "-c", _RUN, *commands], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    modules = set(done.stderr.split())
    assert "lurewatch.cli" in modules
    return modules


def test_help_loads_nothing_heavy():
    modules = imported_by("--help")
    assert not modules & {"rich", "numpy", "pydantic", "asyncio", "sqlite3", "logging"}


def test_convert_loads_neither_torch_nor_numba(recording):
    assert not imported_by(f"convert {recording.name}", folder=recording.parent) & {"torch", "numba"}


def test_no_export_loads_torch(recording, tmp_path):
    replay([recording], tmp_path / "state")
    tables = [f"{what} --format {format}" for what in What for format in ("jsonl", "csv")]
    graphs = [f"{what} --format graphml" for what in ("follows", "campaigns")]
    commands = [f"export {export} --state state" for export in tables + graphs]
    assert "torch" not in imported_by(*commands, folder=tmp_path)


def test_a_short_replay_loads_nothing_for_serving_or_training(recording, tmp_path):
    (tmp_path / "short.jsonl").write_bytes(b"".join(recording.read_bytes().splitlines(True)[:100]))
    unwanted = {"fastapi", "jinja2", "sklearn", "river", "torch_geometric", "matplotlib", "confluent_kafka"}
    assert not imported_by("replay short.jsonl", folder=tmp_path) & unwanted


def test_training_ends_on_its_own_message(tmp_path):
    rows = (f"a{number},{('bot', 'human')[number % 2]},{number % 2 * 500}\n" for number in range(60))
    (tmp_path / "accounts.csv").write_text("id,label,followers\n" + "".join(rows))
    command = [sys.executable, "-m", "lurewatch", "train", ".", "--out", "model", "--steps", "20"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines()[-1].startswith("On the 12 accounts kept to validate")


def test_help_shows_a_group_of_options_under_its_title(cli):
    usual, reading = cli("replay", "--help").out.split("Reading files:")
    assert "--max-accounts" in usual
    assert "--day-first" in reading


@pytest.fixture
def cache_of(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()

    def cache_of(record, **variables):
        folders = {"HOME": "home", "TMPDIR": ""} | variables
        monkeypatch.setattr(os, "environ", {name: str(tmp_path / path) for name, path in folders.items()})
        if record:
            (tmp_path / "lurewatch-1.dist-info").mkdir(exist_ok=True)
            (tmp_path / "lurewatch-1.dist-info/RECORD").write_text(record)
        keep_kernels_apart(tmp_path)
        return os.environ.get("NUMBA_CACHE_DIR")

    return cache_of


@pytest.mark.parametrize(
    ("variables", "parent"),
    [
        pytest.param({}, "home/.cache/lurewatch", id="in the home folder"),
        pytest.param({"XDG_CACHE_HOME": "c"}, "c/lurewatch", id="in the user's cache folder"),
        pytest.param({"XDG_CACHE_HOME": "c", "NUMBA_CACHE_DIR": "n"}, "n", id="where numba is told to"),
        pytest.param(
            {"HOME": "a-file"}, f"lurewatch-{os.getuid()}", id="with no home, in the temporary folder"
        ),
    ],
)
def test_each_installed_build_has_its_own_kernels(cache_of, tmp_path, variables, parent):
    first, again, upgraded = (cache_of(record, **variables) for record in ("old", "old", "new"))
    assert first == again != upgraded
    assert first.rpartition("/")[0] == str(tmp_path / parent)


@pytest.mark.parametrize(
    "plant",
    [
        pytest.param(lambda spare: spare.mkdir() or spare.chmod(0o777), id="a folder open to all"),
        pytest.param(lambda spare: spare.symlink_to(spare.parent), id="a link"),
    ],
)
def test_kernels_are_never_taken_from_where_others_could_write(cache_of, tmp_path, plant):
    plant(spare := tmp_path / f"lurewatch-{os.getuid()}")
    assert not cache_of("build", HOME="a-file").startswith(str(spare))


def test_a_checkout_keeps_its_kernels_beside_the_source(cache_of):
    assert cache_of(None) is None


def test_a_read_only_checkout_keeps_them_with_the_user(cache_of, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)
    assert cache_of(None).startswith(str(tmp_path / "home/.cache"))


def test_with_nowhere_to_cache_kernels_the_error_says_what_to_set(recording):
    (recording.parent / "a-file").touch()
    variables = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(recording.parent / "a-file/cache"),
    }
    command = [sys.executable, "-m", "lurewatch", "replay", recording]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Set NUMBA_CACHE_DIR" in done.stderr
