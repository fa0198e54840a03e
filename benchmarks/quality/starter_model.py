"""The model card's figures: the starter model beside a random forest, on real and simulated accounts."""

import json
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
import typer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import lurewatch, print_header, print_row
from benchmarks.needs import data
from lurewatch.starter.profiles import TRAINING_SET, part_of, read_split
from models.features.table import FeatureTable
from models.horfbot.model import STARTER, Model
from streams.datasets import read_dataset
from streams.graphs import labels_of, score_dataset, store_of

TRANSFER_SETS = ("botometer-feedback-2019", "caverlee-2011", "cresci-rtbust-2019")
OTHER_SETS = (
    *("botornot-30", "botornot-31", "verified-2019"),
    *("vendor-purchased-2019", "botwiki-2019", "political-bots-2019"),
)
COLLEGE_LINES = 3000


def share(flags: np.ndarray) -> str:
    return f"{flags.mean():.1%} of {len(flags):,}" if len(flags) else ""


def real_sets(model: Model) -> None:
    split = read_split(data("labelled").parent)
    x, y = (np.concatenate([getattr(split[part], name) for part in ("train", "validation")]) for name in "xy")
    forest = RandomForestClassifier(100, min_samples_leaf=2, n_jobs=-1, random_state=0)
    forest.fit(np.nan_to_num(x, nan=-1), y)
    shared = set(read_dataset(data("labelled") / TRAINING_SET).accounts)
    transfer = []
    print_header("set", "AUC", "forest's AUC", "humans flagged", "bots flagged")
    for name in (TRAINING_SET, *TRANSFER_SETS, *OTHER_SETS):
        dataset = read_dataset(data("labelled") / name)
        store = store_of(dataset)
        rows = store.accounts.find(dataset.accounts)
        y = labels_of(store, dataset.labels)[rows]
        scores, flagged = score_dataset(dataset, model, "cpu")
        trees = forest.predict_proba(np.nan_to_num(FeatureTable(store).current(rows), nan=-1))[:, 1]
        if name == TRAINING_SET:
            ranked = counted = np.array([part_of(account) == "test" for account in dataset.accounts])
        else:
            ranked, counted = np.array([a not in shared for a in dataset.accounts]), np.ones(len(y), bool)
        aucs = [
            roc_auc_score(y[ranked], each[ranked]) for each in (scores, trees) if len(set(y[ranked])) == 2
        ]
        if name in TRANSFER_SETS:
            transfer.append(aucs)
        cells = [f"{auc:.3f}" for auc in aucs] or ["", ""]
        print_row(name, *cells, *(share(flagged[counted & (y == label)]) for label in (0, 1)))
    print_row("mean of the three transfer sets", *(f"{auc:.3f}" for auc in np.mean(transfer, axis=0)), "", "")


def real_recordings(model: Path) -> None:
    """They have no labels, so all that can be told is how many accounts alert."""
    with (
        tempfile.NamedTemporaryFile("w") as first,
        data("streams/edges-collegemsg/CollegeMsg.txt").open() as lines,
    ):
        first.writelines(islice(lines, COLLEGE_LINES))
        first.flush()
        for name, arguments in {
            "X's sample stream": [data("streams/x-v1-stream")],
            f"CollegeMsg's first {COLLEGE_LINES:,} lines": [first.name, "--columns", "account,target,at"],
        }.items():
            summary = json.loads(lurewatch("replay", *arguments, "--model", model, "--json"))
            counts = f"{summary['authors']:,} authors and {summary['scored']:,} scored accounts"
            print(f"\n{name}: {summary['alerts'].get('bot', 0):,} bot alerts, among {counts}")


def simulated(model: Path, accounts: int, seeds: range) -> None:
    alerted = defaultdict(list)
    for seed in seeds:
        with tempfile.TemporaryDirectory() as name:
            recording, truth, state = (Path(name) / part for part in ("events.jsonl", "truth.jsonl", "state"))
            size = ("--accounts", accounts, "--events", 30 * accounts)
            lurewatch("simulate", *size, "--seed", seed, "--out", recording, "--truth", truth)
            lurewatch("replay", recording, "--state", state, "--model", model)
            alerts = map(json.loads, lurewatch("export", "alerts", "--state", state).splitlines())
            named = {alert["accounts"][0] for alert in alerts if alert["kind"] == "bot"}
            for row in map(json.loads, truth.read_text().splitlines()):
                groups = [f"harmless: {row['kind']}"]
                if row["label"] == "bot":
                    manner = "camouflaged" if row["camouflage"] else "not camouflaged"
                    groups = [f"bots, {manner}: {kind}" for kind in ("all", row["kind"])] * row["active"]
                for group in groups * (not row["erased"]):
                    alerted[group].append(row["account"] in named)
    print()
    print_header("simulated accounts", "alerted on")
    for group, flags in sorted(alerted.items()):
        print_row(group, share(np.array(flags)))


def main(model: Path = STARTER, accounts: int = 5000, first_seed: int = 101, seeds: int = 3) -> None:
    real_sets(Model.load(model))
    real_recordings(model)
    simulated(model, accounts, range(first_seed, first_seed + seeds))


if __name__ == "__main__":
    typer.run(main)
