"""A replay with scoring on, beside its floor and beside the plain build, in one run."""

import torch
import typer

from benchmarks.inputs import SEED, usual_world, warm_up
from benchmarks.measuring import cpu_seconds, load_lines, lurewatch_command, measure
from benchmarks.plain import build
from models.horfbot.model import Model
from models.horfbot.network import Forest


def main(events: int = 1_000_000, plain_events: int = 30_000, seed: int = SEED, device: str = "cpu") -> None:
    """The plain build gets a prefix, which flatters it: its ticks slow down as the graph grows."""
    warm_up()
    recording = usual_world(events, seed)
    floor = cpu_seconds(load_lines, recording)
    seconds, peak = measure(lurewatch_command("replay", recording, "--device", device))
    floor = min(floor, cpu_seconds(load_lines, recording))
    torch.set_num_threads(1)  # It is timed in CPU seconds, so a busy machine cannot count against it.
    forest = Forest.of(Model.load().weights)
    rate, plain = events / seconds, plain_events / build.run(recording, plain_events, forest)
    print(f"json.loads   {events / floor:>9,.0f} events/s")
    print(f"lurewatch    {rate:>9,.0f} events/s: 1/{seconds / floor:.1f} of json.loads, {peak / 1e9:.2f} GB")
    print(f"plain build  {plain:>9,.0f} events/s: lurewatch is {rate / plain:.0f} times as fast")


if __name__ == "__main__":
    typer.run(main)
