"""Confirm 5 bots of a planted family: how many of the rest are found, and how many others?"""

import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.measuring import print_header, print_row
from benchmarks.planted.families import DEVELOPED_ON, HELD_OUT, World
from models.kinship import find_associates

CONFIRMED = 5
OTHER_VERDICTS = 100


def starter_alerts(world):
    from tests.harness import replays  # It loads torch, which the rest does without.

    with tempfile.TemporaryDirectory() as folder:
        return replays.alerted(replays.replay_events(world.recording(), Path(folder))[1])


def measure(world, replay, figures, false):
    store, x = world.load()
    crews = world.groups("spammer", "fake_follower", "repost_ring", "follow_farmer", "sleeper")
    crew_bots = [bot for crew in crews for bot in crew]
    bots = set(crew_bots).union(*world.families.values())
    alerts = starter_alerts(world) if replay else set()

    def associates(names):
        rows, began = store.accounts.find(names), time.process_time()
        found = find_associates(store, x, rows, rows[:0])
        false[f"CPU milliseconds, {len(names)} verdicts"].append(1000 * (time.process_time() - began))
        return {store.accounts.name(kin.row) for kin in found}

    for shape, members in world.families.items():
        confirmed = world.pick([member for member in members if member not in alerts], CONFIRMED)
        rest, alone = set(members) - set(confirmed), associates(confirmed)
        others = world.pick(crew_bots, OTHER_VERDICTS)
        mixed = associates(world.pick(confirmed + others, CONFIRMED + OTHER_VERDICTS))
        place = world.random.integers(len(others))
        together = associates(others[:place] + confirmed + others[place:])
        figures[shape].append(
            [
                len(alerts & set(members)) / len(members) if replay else np.nan,
                len(alone & rest) / len(rest),
                len(alone & rest) > len(rest) / 2,
                len(alone & rest),
                len(alone),
                len(together & rest) / len(rest),
                len(mixed & rest) / len(rest),
                len(mixed & bots),
                len(mixed),
            ]
        )
    people = [person for person in world.people if person not in bots]
    for _ in range(10):
        false["5 random people"].append(len(associates(world.pick(people, CONFIRMED))))
        unrelated = [world.pick(crew, 1)[0] for crew in world.pick(crews, CONFIRMED)]
        false["a bot from each of up to 5 crews: people raised"].append(len(associates(unrelated) - bots))
    false["100 random people"].append(len(associates(world.pick(people, OTHER_VERDICTS))))
    associates(world.pick(crew_bots, 2 * OTHER_VERDICTS))  # For its time.
    for crew in world.pick(crews, 8):
        found = associates(world.pick(crew, CONFIRMED))
        false["5 of a simulator crew: people raised"].append(len(found - bots))
        false["5 of a simulator crew: % of the rest found"].append(
            100 * len(found & set(crew)) / max(len(crew) - CONFIRMED, 1)
        )


def main(
    first_seed: int = 101,
    seeds: int = 4,
    accounts: int = 3000,
    replay: Annotated[bool, typer.Option(help="Also see whom the starter model alerts on.")] = False,
):
    """The held-out shapes, written after the method was set, come last and have worlds of their own."""
    figures, false = defaultdict(list), defaultdict(list)
    for shapes, seed in product((DEVELOPED_ON, HELD_OUT), range(first_seed, first_seed + seeds)):
        world = World(seed, accounts, 30 * accounts)
        for shape in shapes:
            world.plant(shape)
        measure(world, replay, figures, false)

    print_header(
        "family", "starter", "recall", "most found", "precision", "in a row", "scattered", "their precision"
    )
    for shape, rows in figures.items():
        alerted, recall, most, right, raised, together, mixed, mixed_right, mixed_raised = np.mean(
            rows, axis=0
        )
        precision, mixed_precision = right / max(raised, 1e-9), mixed_right / max(mixed_raised, 1e-9)
        cells = (alerted, recall, most, precision, together, mixed, mixed_precision)
        print_row(shape, *("" if np.isnan(cell) else f"{cell:.0%}" for cell in cells))
    for name, values in false.items():
        print(
            f"{name}: mean {np.mean(values):.1f}, median {np.median(values):.0f}, most {max(values):.0f},"
            f" above 0 in {np.count_nonzero(values)} of {len(values)}"
        )


if __name__ == "__main__":
    typer.run(main)
