from pathlib import Path

import pytest

from graphstore.errors import LurewatchError
from lurewatch.settings import load_settings
from tests.harness.events import post, write


@pytest.mark.parametrize(
    ("flags", "variables", "winner"),
    [
        pytest.param(["--config", "a.toml"], {}, "file", id="the file alone"),
        pytest.param([], {"LUREWATCH_CONFIG": "a.toml"}, "file", id="a file named by a variable"),
        pytest.param(["--config", "a.toml"], {"LUREWATCH_STATE": "variable"}, "variable", id="a variable"),
        pytest.param(
            ["--state", "flag", "--config", "a.toml"], {"LUREWATCH_STATE": "variable"}, "flag", id="a flag"
        ),
    ],
)
def test_flags_outrank_variables_which_outrank_the_file(cli, monkeypatch, flags, variables, winner):
    Path("a.toml").write_text('state = "file"\ncheckpoint-every = 5\n')
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert cli("replay", write(Path("events"), [post(0, "a")]), *flags).code == 0
    assert [path.name for path in Path().iterdir() if path.is_dir()] == [winner]
    assert len(cli("export", "accounts", *flags).rows) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        pytest.param("stat = 'x'", "Did you mean 'state'?", id="a misspelt name"),
        pytest.param("port = 'many'", "--port", id="text for a number"),
        pytest.param("port = 70000", "65535", id="out of range"),
        pytest.param("state = ['x', 'y']", "must be text or a number", id="a list for a folder"),
        pytest.param("state = false", "must be text or a number", id="a switch for a folder"),
        pytest.param("state = ''", "is empty", id="an empty folder name"),
        pytest.param("state: x", "TOML", id="not TOML"),
    ],
)
def test_a_bad_setting_is_refused_by_name(cli, settings, message):
    Path("a.toml").write_text(settings)
    result = cli("replay", write(Path("events"), [post(0, "a")]), "--config", "a.toml")
    assert result.code == 2
    assert message in result.complaint


def test_a_tilde_in_the_file_means_home(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("a.toml").write_text('state = "~/run"')
    cli("replay", write(Path("events"), [post(0, "a")]), "--config", "a.toml")
    assert (tmp_path / "home" / "run").is_dir()

    Path("a.toml").write_text('kafka_ca_file = "~/ca.pem"\nkafka_password = "~/secret"')
    settings = load_settings(Path("a.toml"))
    assert (settings.kafka_ca_file, settings.kafka_password) == (f"{tmp_path}/home/ca.pem", "~/secret")


def test_an_endless_kafka_retention_is_refused(monkeypatch):
    monkeypatch.setenv("LUREWATCH_KAFKA_RETENTION_DAYS", "inf")
    with pytest.raises(LurewatchError, match="kafka_retention_days"):
        load_settings(None)


@pytest.mark.parametrize("setting", ["LUREWATCH_STATE=run", "LUREWATCH_CONFIG=a.toml"])
def test_train_takes_the_state_setting_only_without_data_sets(cli, monkeypatch, setting):
    Path("a.toml").write_text('state = "run"')
    monkeypatch.setenv(*setting.split("="))
    assert "run holds no run" in cli("train", "--out", "model").complaint

    Path("set").mkdir()
    rows = (f"a{number},{('bot', 'human')[number % 2]},{number % 2 * 500}\n" for number in range(60))
    Path("set/accounts.csv").write_text("id,label,followers\n" + "".join(rows))
    assert cli("train", "set", "--out", "model", "--steps", 20).code == 0
    assert "run holds no run" in cli("train", "set", "--state", "run", "--out", "model").complaint
