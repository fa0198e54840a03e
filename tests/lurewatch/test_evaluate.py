import csv
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

from graphstore.errors import LurewatchError
from lurewatch.evaluation import plan, running
from lurewatch.evaluation.conditions import early_stores
from lurewatch.evaluation.subject import Subject, unlabelled_graph
from models.features.names import COLUMN, FEATURES
from models.text import embeddings
from streams.datasets import read_dataset

DAY = 1_772_000_000


def write_set(folder, bots=30, humans=60, *, first=0, posts=False, follows=False, labelled=True):
    """Bots have few followers, post less and follow each other."""
    folder, ids = Path(folder), [f"a{n}" for n in range(first, first + bots + humans)]
    tables = {"accounts": [("id", "label", "followers", "observed_at")]}
    for n, id in enumerate(ids):
        label = ("bot" if n < bots else "human") * labelled
        tables["accounts"].append((id, label, n % 7 + 500 * (n >= bots), DAY))
    if posts:  # Newest first, so that the file's order is not time's.
        tables["posts"] = [("id", "account", "at", "text")] + [
            (f"{id}-{k}", id, DAY - 60 * k, "x" * (k + 1)) for id in ids for k in range(4)
        ]
    if follows:
        tables["follows"] = [("account", "target"), *pairwise(ids)]
    folder.mkdir()
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def by_followers(problem, trial):
    return lambda graph: 1 / (1 + graph.x[:, COLUMN["followers"]].nan_to_num(100) / 100)


@pytest.fixture
def quick_models(monkeypatch):
    for name in plan.LEARNERS:
        monkeypatch.setitem(plan.LEARNERS, name, by_followers)
    monkeypatch.setattr(
        running,
        "member_votes",
        lambda problem, members: by_followers(problem, 0)(problem.graph).repeat(members, 1),
    )


def test_json_holds_only_the_named_models_and_is_the_same_in_several_processes(cli, monkeypatch):
    monkeypatch.setitem(plan.LEARNERS, "sgc", lambda problem, trial: lambda graph: torch.rand(len(graph)))
    arguments = ("evaluate", write_set("set"), "--models", "SGC", "--runs", 2, "--json")
    (alone,), (shared,) = (cli(*arguments, "--jobs", jobs).rows for jobs in (1, 2))
    assert list(alone["models"]) == ["sgc"]
    assert alone["models"]["sgc"]["runs"] == shared["models"]["sgc"]["runs"]
    assert alone["models"]["sgc"]["auc"] == pytest.approx(np.mean(alone["models"]["sgc"]["runs"]["auc"]))


def test_a_real_baseline_learns_and_the_tables_say_what_the_set_lacks(cli):
    arguments = ("--models", "sgbot", "--runs", 1, "--folds", 2, "--experiments", "events,camouflage")
    shown = " ".join(cli("evaluate", write_set("set"), *arguments).out.split())
    assert "sgbot 1.000 1.000 1.000" in shown
    assert "The set has no graph, so there is no homophily" in shown
    assert "events: The set has no posts or follows. camouflage: The set has no graph." in shown


def test_one_command_runs_every_experiment(cli, quick_models):
    write_set("set", posts=True, follows=True)
    write_set("other", first=80)
    write_set("bots", humans=0, first=500)
    arguments = ("--experiments", "all", "--transfer", "other", "--transfer", "bots", "--out", "report.html")
    (results,) = cli("evaluate", "set", "--runs", 1, "--json", *arguments).rows
    horfbot, page = results["models"]["horfbot"], Path("report.html").read_text()
    assert results["models"].keys() == plan.LEARNERS.keys() - {"roberta"}
    assert results["transfer_sets"]["other"] == {"bots": 20, "humans": 60, "shared": 10}
    assert horfbot["transfer"]["bots"]["bots_caught"] == horfbot["transfer"]["other"]["auc"] == 1
    assert (horfbot["auc"], horfbot["masked"]["counts"]["auc"]) == (1, 0.5)
    assert (list(horfbot["events"]), len(results["members"])) == (["0", "1", "3"], 16)
    for title in ("RQ1", "RQ2", "RQ3", "RQ4", "Calibration", "Transfer", "Added camouflage", "paper reports"):
        assert title in page


@pytest.mark.parametrize(
    ("arguments", "added"),
    [
        pytest.param((), 0, id="only roberta gets embeddings"),
        pytest.param(("--encoder", "tiny"), 2, id="an encoder is for every model but roberta"),
    ],
)
def test_embeddings(cli, monkeypatch, arguments, added):
    sizes, widths = {"tiny": 2, "FacebookAI/roberta-base": 5}, {}
    monkeypatch.setattr(
        embeddings,
        "embed_accounts",
        lambda store, rows, encoder, device: np.ones((len(rows), sizes[encoder])),
    )

    def spy(name, problem, trial):
        widths[name] = problem.graph.x.shape[1] - len(FEATURES)
        return by_followers(problem, trial)

    for name in ("sgc", "roberta"):
        monkeypatch.setitem(plan.LEARNERS, name, partial(spy, name))
    cli("evaluate", write_set("set"), "--models", "sgc,roberta", "--runs", 1, *arguments)
    assert widths == {"sgc": added, "roberta": 5}


def test_a_model_that_cannot_train_does_not_stop_the_others(cli, quick_models, monkeypatch):
    def failing(problem, trial):
        raise LurewatchError("It needs text.")

    monkeypatch.setitem(plan.LEARNERS, "lobo", failing)
    (results,) = cli("evaluate", write_set("set"), "--models", "lobo,sgc", "--json").rows
    assert (list(results["models"]), results["not_run"]) == (["sgc"], {"lobo": "It needs text."})
    assert cli("evaluate", "set", "--models", "lobo").code == 2


@pytest.mark.parametrize(
    ("shape", "arguments", "cause"),
    [
        pytest.param({"labelled": False}, (), "No account is labelled", id="no labels"),
        pytest.param({"humans": 0}, (), "one class only: 30 bots and 0 humans", id="one class"),
        pytest.param({"bots": 12}, (), "12 bots and 60 humans. Try --folds 5", id="too few for a tenth"),
        pytest.param({}, ("--folds", 40), "40 folds needs at least 40", id="more folds than bots"),
        pytest.param({}, ("--models", "botgcn"), "Did you mean 'botrgcn'?", id="a misspelt model"),
        pytest.param({}, ("--models", ","), "names no model", id="an empty list"),
        pytest.param({}, ("--experiments", "ablation"), "mean 'ablations'?", id="a misspelt experiment"),
        pytest.param({}, ("--transfer", "set"), "are also in set", id="transfer to itself"),
        pytest.param({}, ("--out", "accounts.csv"), "must end in .html", id="a report over a table"),
        pytest.param({}, ("--out", "none/a.html"), "No such file", id="a report that cannot be written"),
    ],
)
def test_refusals_come_before_any_training(cli, shape, arguments, cause):
    result = cli("evaluate", write_set("set", **shape), *arguments)
    assert (result.code, result.out) == (2, "")
    assert cause in result.complaint
    assert "Training" not in result.err


def subject_of(dataset):
    return Subject.of(Path("set"), dataset, dataset.labels, torch.device("cpu"))


def test_early_stores_hold_each_accounts_first_events_in_the_same_rows(tmp_path):
    subject = subject_of(read_dataset(write_set(tmp_path / "set", posts=True, follows=True)))
    lengths = {}
    for seen, store in early_stores(subject):
        graph = unlabelled_graph(store)
        assert store.accounts.index.keys.tolist() == subject.store.accounts.index.keys.tolist()
        assert not len(graph.edge_type), "undated follows come last"
        lengths[seen] = graph.x[:, COLUMN["post_length_mean"]].nan_to_num().unique().tolist()
    assert lengths == {0: [0], 1: [4], 3: [3]}


def test_ready_made_vectors_follow_the_features_in_their_accounts_rows(tmp_path):
    dataset = read_dataset(write_set(tmp_path / "set"))
    subject = subject_of(replace(dataset, accounts=["a7", "a2"], vectors=np.array([[7.0], [2.0]])))
    added = subject.graph(None, 1).x[:, len(FEATURES) :]
    assert added[subject.store.accounts.find(["a2", "a7"])].tolist() == [[2], [7]]
    assert added.isfinite().sum() == 2
    assert subject.graph(None, 3).x[:, len(FEATURES) :].isnan().all(), (
        "another set's columns mean other things"
    )
