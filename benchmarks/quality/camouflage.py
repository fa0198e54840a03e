"""How much F1 a detector loses as the bots' links move to random humans, in simulated worlds.

Only the graph changes: each account keeps its features. Each world has one 10/10/80 split.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
import torch
import typer

from graphstore.store import GraphStore
from lurewatch.evaluation.figures import cell
from lurewatch.evaluation.plan import LEARNERS
from lurewatch.evaluation.subject import unlabelled_graph
from lurewatch.reports import Report, Section, Table
from lurewatch.reports.text import print_report
from lurewatch.terminal import say
from models.evaluation.camouflage import with_moved_links
from models.evaluation.homophily import homophily_by_relation
from models.evaluation.measures import measure, summarise
from models.evaluation.protocol import View, run_split
from models.evaluation.splits import splits_of_run
from models.features.names import FEATURES, PROFILE_FEATURES
from models.horfbot.devices import choose_device
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.graphs import labels_of
from streams.simulator import Scenario, Simulation

SHARES = (0.0, 0.25, 0.5)
SEGREGATED = 0.9  # The share of the bots' links that a segregated world first turns to other bots.
STARTS = {"As simulated": False, "Segregated": True}
HIDDEN = {
    "All features": (),
    "Posting and following features hidden": set(FEATURES) - set(PROFILE_FEATURES),
}
BEFORE, AFTER = "before the move", "after it"


def world(scenario: Scenario) -> tuple[GraphStore, np.ndarray]:
    simulation, store = Simulation(scenario), GraphStore()
    for lines in simulation.lines():
        store.apply(enrich(Chunk("world", "world", lines.splitlines())).batch)
    labels = {row["account"]: row["label"] for row in simulation.truth() if not row["erased"]}
    return store, labels_of(store, labels)


def f1_by_share(
    scenario: Scenario, models: list[str], device: torch.device, *, segregated: bool, retrain: bool
) -> Iterator[tuple[tuple[str, str, str], list[float]]]:
    (store, y), seed = world(scenario), scenario.seed
    if segregated:
        store = with_moved_links(store, y, SEGREGATED, seed + 1, to=1)
    whole, (split,) = unlabelled_graph(store), splits_of_run(y, seed)
    stores = [with_moved_links(store, y, share, seed) for share in SHARES[1:]]
    moved = [unlabelled_graph(each) for each in stores]
    for share, each in zip(SHARES, (store, *stores), strict=True):
        alike = (f"{name} {found['bots'] or 0:.2f}" for name, found in homophily_by_relation(each, y).items())
        say(f"seed {seed}, {share:.0%} moved, bots among the bots' neighbours: {', '.join(alike)}")
    for features, hidden in HIDDEN.items():
        x = whole.x.masked_fill(torch.tensor([name in hidden for name in FEATURES]), torch.nan)
        plain, *hiding = (replace(graph, x=x) for graph in (whole, *moved))
        views = {("moved", str(share)): View(graph) for share, graph in zip(SHARES[1:], hiding, strict=True)}
        for model in models:
            outcome = run_split(LEARNERS[model], plain, y, split, views, device)
            tests = {BEFORE: list(outcome.views.values())}
            if retrain:
                tests[AFTER] = [
                    run_split(LEARNERS[model], each, y, split, {}, device).test for each in hiding
                ]
            for trained, later in tests.items():
                yield (features, trained, model), [measure(test)["f1"] for test in (outcome.test, *later)]


def row(worlds: list[list[float]]) -> list[str]:
    runs = [[*f1, *(f1[0] - later for later in f1[1:])] for f1 in worlds]
    return [cell(summarise([{"f1": value} for value in column]), "f1") for column in zip(*runs, strict=True)]


def main(
    first_seed: int = 201,
    seeds: int = 3,
    models: str = "horfbot,botrgcn",
    accounts: int = 5_000,
    events: int = 200_000,
    retrain: Annotated[bool, typer.Option(help="Also train anew on each moved graph.")] = False,
    device: str = "auto",
) -> None:
    chosen, found = range(first_seed, first_seed + seeds), defaultdict(lambda: defaultdict(list))
    for (start, segregated), seed in product(STARTS.items(), chosen):
        scenario = Scenario(accounts, events, seed, bot_share=0.25, camouflage=0)
        for (features, trained, model), f1 in f1_by_share(
            scenario, models.split(","), choose_device(device), segregated=segregated, retrain=retrain
        ):
            found[f"{start}. {features}"][trained, model].append(f1)
            say(f"{start}, seed {seed}, {features}, {model}: F1 {' '.join(f'{value:.4f}' for value in f1)}")
    columns = ["Trained", "Model", *(f"F1, {share:.0%} moved" for share in SHARES)]
    columns += [f"Loss at {share:.0%}" for share in SHARES[1:]]
    sections = [
        Section(title, [Table(columns, [[*case, *row(f1)] for case, f1 in cases.items()], text_columns=2)])
        for title, cases in found.items()
    ]
    lead = (
        f"{accounts:,} accounts and {events:,} events, seeds {', '.join(map(str, chosen))}."
        " Mean ± standard deviation over worlds."
    )
    print_report(Report("Camouflage in simulated worlds", lead, sections))


if __name__ == "__main__":
    typer.run(main)
