"""How many rings become one campaign, and what else does."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import Annotated

import numpy as np
import typer

from benchmarks.needs import NO_DATA, data, has_data
from benchmarks.planted import unseen as unseen_shapes
from benchmarks.planted.rings import (
    Event,
    batch_of,
    fan_club,
    random_ring,
    starter_pack,
    viral_posts,
)
from benchmarks.planted.stage import Stage, recorded
from graphstore.batch import UNDATED, Batch
from monitoring.records import Campaign
from streams.chunks import Chunk
from streams.enrich import enrich
from streams.simulator import Scenario, Simulation

PURITY = 0.9
FEWEST_JOINT_ACTIONS = 4


def outcome(ring: Collection[str], campaigns: list[Campaign]) -> str:
    """`found`: one campaign is mostly of the ring, holds at least half of it, and is 90% true members."""
    inside = [(len(set(ring).intersection(each.accounts)), len(each.accounts)) for each in campaigns]
    own = [(common, size) for common, size in inside if 2 * common >= min(size, len(ring))]
    if len(own) != 1:
        return "split" if own else "missed"
    common, size = own[0]
    if common < PURITY * size:
        return "impure"
    if 2 * common < len(ring):
        return "under half"
    return "found, 90% of it or more" if common >= PURITY * len(ring) else "found, 50-90% of it"


def harmless(campaigns: list[Campaign], guilty: Collection[str]) -> list[Campaign]:
    return [
        each for each in campaigns if 2 * sum(name in guilty for name in each.accounts) < len(each.accounts)
    ]


def world(seed: int, accounts: int, events: int) -> tuple[Simulation, Batch]:
    simulation = Simulation(Scenario(accounts=accounts, events=events, seed=seed))
    return simulation, enrich(Chunk("world", "world", b"".join(simulation.lines()).splitlines())).batch


def simulated(seed: int, tally: Counter[str]) -> None:
    simulation, batch = world(seed, 5_000, 150_000)
    stage = Stage()
    campaigns = stage.play([batch])
    crews: dict[int, list[str]] = defaultdict(list)
    for row in simulation.truth():
        if row["label"] == "bot" and not row["erased"]:
            crews[int(row["group"].rpartition("-")[2])].append(row["account"])
    assert simulation._finished is not None
    joint_actions = simulation._finished._world.wave_actions  # Planned for each member. The truth omits it.
    for crew, members in crews.items():
        if len(members) >= 10:
            result, joint = outcome(members, campaigns), joint_actions[crew]
            tally[f"all crews: {result}"] += 1
            if joint >= FEWEST_JOINT_ACTIONS:
                tally[f"rings: {result}"] += 1
                if not result.startswith("found"):
                    print(f"seed {seed}, crew {crew} of {len(members)}, {joint:.0f} joint actions: {result}")
    tally["harmless campaigns"] += len(
        harmless(campaigns, {name for crew in crews.values() for name in crew})
    )
    tally["milliseconds in the stage"] += round(1000 * stage.seconds)
    tally["events"] += len(batch)


def plant(background: Batch, events: list[Event]) -> list[Campaign]:
    batch = Batch.join([background, batch_of(events)])
    return Stage().play([replace(batch, events=batch.events[np.argsort(batch.events["at"], kind="stable")])])


def planted(seed: int, background: Batch, tally: Counter[str], *, unseen: bool) -> None:
    rng, times = Random(seed), background.events["at"][background.events["at"] != UNDATED]
    start, end = np.quantile(times, [0.01, 0.99]).tolist()
    seconds, people = end - start, sorted(background.names.values())
    rings: dict[str, list[str]] = {}
    if unseen:
        events = unseen_shapes.look_alikes(rng, people, start, seconds)
        for shape in unseen_shapes.SHAPES:
            rings[shape], acts = unseen_shapes.ring(rng, shape, people, start, seconds)
            events += acts
    else:
        events = viral_posts(rng, people[:10_000], start, seconds) + starter_pack(rng, "pack", start, seconds)
        for delay in (300, 1800, 7200):
            events += fan_club(rng, f"fans{delay}", start, seconds, fans=rng.randint(20, 200), delay=delay)
        for number in range(10):
            ring = random_ring(rng, f"ring{number}", min(900, seconds / 6))
            rings[str(ring)] = ring.members
            events += ring.events(rng, start, seconds)

    campaigns = plant(background, events)
    for name, members in rings.items():
        result = outcome(members, campaigns)
        tally[f"rings: {result}"] += 1
        if not result.startswith("found"):
            print(f"seed {seed}, {name}, {len(members)} accounts: {result}")
    unplanted = {each for campaign in Stage().play([background]) for each in campaign.accounts}
    for each in harmless(campaigns, unplanted.union(*rings.values())):
        print(f"seed {seed}, harmless: {len(each.accounts)} such as {each.accounts[0]}, {each.signals}")
        tally["harmless campaigns"] += 1


def report(title: str, tally: Counter[str]) -> None:
    print(f"{title}:")
    for name, count in sorted(({"harmless campaigns": 0} | tally).items()):
        print(f"{count:>10,}  {name}")


def main(
    first_seed: int = 201,
    seeds: int = 15,
    unseen: Annotated[bool, typer.Option(help="Plant the shapes that nothing was tuned on.")] = True,
) -> None:
    crews, in_worlds, in_x = Counter[str](), Counter[str](), Counter[str]()
    chosen = range(first_seed, first_seed + seeds)
    for seed in chosen:
        simulated(seed, crews)
    report("The simulator's crews", crews)
    for seed in chosen:
        planted(seed, world(seed, 2_000, 40_000)[1], in_worlds, unseen=unseen)
    report("Planted in a simulated fortnight", in_worlds)
    if not has_data():
        print(f"Planted in X: skipped: {NO_DATA}")
        return
    real = recorded(data("streams/x-v1-stream"))
    for seed in chosen:
        planted(seed, real, in_x, unseen=unseen)
    report("Planted in the real X recording", in_x)
    print(f"With nothing planted, it gives {len(Stage().play([real]))} campaigns.")


if __name__ == "__main__":
    typer.run(main)
