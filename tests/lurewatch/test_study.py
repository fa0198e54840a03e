import json
import subprocess
import sys
from pathlib import Path

import pytest

from lurewatch.study.table import cohort_of_table
from models.study import classifiers, validation
from tests.harness.events import DAY, event, follow, label, post, profile
from tests.harness.replays import exported, replay_events

SAID = {
    "active": "I love my guitar and piano",
    "reactive": "The bank has my money",
    "inactive": "I cook dinner",
}


@pytest.fixture(autouse=True)
def small_study(monkeypatch):
    monkeypatch.setattr(classifiers, "TREES", 3)
    monkeypatch.setattr(validation, "FOLDS", 3)


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    """Forty of each class, who write on their own topic before the contact and on football after it."""
    events = [label(0, "lure", "bot")]
    for number in range(40):
        at = 1000 + 100 * number
        for kind, text in SAID.items():
            name = f"someone-{kind}-{number}"
            events += [label(0, name, "human"), profile(1, name), post(at - 50, name, text, lang="en")]
            events += [follow(at, name, "lure") if kind == "active" else follow(at, "lure", name)]
            events += [follow(at + 5, name, "lure")] * (kind == "reactive")
            events += [post(at + 10, name, "Football and tennis", lang="en")]
    events += [post(8 * DAY, "passer-by"), event("status", 9 * DAY, "someone-active-0", status="suspended")]
    events += [event("erase", 10 * DAY, "someone-inactive-0"), event("erase", 10 * DAY, "never-seen")]
    return replay_events(sorted(events, key=lambda one: one["at"]), tmp_path_factory.mktemp("study"))[1]


def table(text):
    Path("table.csv").write_text(text, encoding="utf-8")
    return Path("table.csv")


def test_a_run_is_studied_as_it_stood_before_each_contact(cli, state):
    result = cli("study", "--state", state, "--json", "--out", "study.html", "--jobs", 1)
    [found], page = result.rows, Path("study.html").read_text(encoding="utf-8")
    assert found["counts"] == {"active": 40, "reactive": 40, "inactive": 39}
    scores = found["three_classes"]["scores"]
    assert scores["wald"]["naive_bayes"]["tpr"] == scores["paper"]["naive_bayes"]["tpr"] == 1
    assert scores["moment"]["naive_bayes"]["tpr"] < 0.4
    broad = found["topics"]["broad"]
    assert [next(iter(own)) for own in broad.values()] == [
        "arts_and_entertainment",
        "money",
        "food_and_drink",
    ]
    assert not any("sports" in own for own in found["topics"]["narrow"].values())
    fates = found["fates"]["classes"]
    assert (fates["active"]["suspended"], fates["inactive"]["erased"], fates["active"]["erased"]) == (1, 1, 0)
    assert "someone" not in page + result.out
    assert all(part in page for part in ("<svg", "table 8", "table 9", "table 10", "Traits (a proxy)"))
    assert "simulated" not in page.lower()


def test_the_export_of_targets_can_be_studied(cli, state):
    assert {row["posts_seen"] for row in exported(state, "targets")} == {1}
    path = table(cli("export", "targets", "--state", state, "--format", "csv").out)
    [found] = cli("study", path, "--json", "--jobs", 1).rows
    assert found["matched_on_time"]
    assert found["two_classes"]["scores"]["paper"]["naive_bayes"]["tpr"] == 1
    assert "posts" in found["two_classes"]["left_out"]["wald"]


def test_a_study_needs_no_torch():
    code = "import sys, lurewatch.study.report, lurewatch.study.running; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_scarce_class_gives_its_count_and_is_not_described(cli):
    rows = ["active,9,true"] * 3 + ["reactive,5,true"] * 50 + ["inactive,1,true"] * 30 + [",2,true"]
    path = table("\n".join(["target_class,following_rate,simulated", *rows]))
    [found] = cli("study", path, "--json", "--jobs", 1, "--out", "study.html").rows
    assert "3 active, 50 reactive, 30 inactive" in found["three_classes"]["skipped"]
    assert list(found["two_classes"]["scores"]) == ["paper"]
    assert list(found["spam_signals"]["signals"]["following_rate"]) == ["reactive", "inactive"]
    assert "(simulated)" in Path("study.html").read_text(encoding="utf-8")


def test_a_run_without_targets_says_so(cli, tmp_path):
    state = replay_events([post(1, "ann")], tmp_path)[1]
    assert "0 active, 0 reactive, 0 inactive" in " ".join(cli("study", "--state", state).out.split())
    assert exported(state, "targets") == []
    assert json.loads(cli("study", table("target_class,joy\n"), "--json").out)["described"] == 0


NUMBERS = {
    "plain": ("target_class,joy\nactive,0.5\nactive,1.234", [0.5, 1.234]),
    "decimal commas": ("Target Class;Joy\nActive;0,5\nACTIVE;1,234\nactive;1.234", [0.5, 1.234, 1234]),
    "thousands marks": ('target_class,joy\nactive,"1,234"\nactive,"1,234.5"\nactive,.5', [1234, 1234.5, 0.5]),
    "guarded against formulas": ("target_class,joy\nactive,'-1e-7", [-1e-7]),
}


@pytest.mark.parametrize(("text", "values"), NUMBERS.values(), ids=NUMBERS)
def test_numbers_in_a_table(cli, text, values):
    assert cohort_of_table(table(text)).features["joy"].tolist() == pytest.approx(values)


BAD_TABLES = {
    "no classes": ("account,joy\na,1", "`target_class`"),
    "no features": ("target_class,height\nactive,1", "no feature"),
    "an unknown class": ("target_class,joy\nbot,1", "line 2: `target_class` must be"),
    "not a number": ("target_class,joy\nactive,much", "line 2: `joy` is not a plain number"),
    "infinite": ("target_class,joy\nactive,inf", "infinite"),
    "an ambiguous mark": ('target_class,joy\nactive,"1,234"', "decimal mark or a thousands mark"),
    "an account twice": ("account,target_class,joy\na,active,1\na,active,1", "also on line 2"),
}


@pytest.mark.parametrize(("text", "complaint"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_a_bad_table_names_its_fault(cli, text, complaint):
    result = cli("study", table(text))
    assert result.code == 2
    assert complaint in result.complaint


USAGE = {
    "no input": ([], "give --state"),
    "two inputs": (["table.csv", "--state", "run"], "not both"),
    "the report over its table": (["table.csv", "--out", "table.csv"], "must end in .html"),
}


@pytest.mark.parametrize(("arguments", "complaint"), USAGE.values(), ids=USAGE)
def test_bad_usage(cli, arguments, complaint):
    table("target_class,joy\n")
    result = cli("study", *arguments)
    assert result.code == 2
    assert complaint in result.complaint
