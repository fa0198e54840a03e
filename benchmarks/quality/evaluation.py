"""The runs of `lurewatch evaluate` that docs/reference/evaluation.md quotes."""

from typing import Annotated

import typer

from benchmarks.measuring import lurewatch
from benchmarks.needs import data

_PUBLIC = {"--runs": 5, "--experiments": "baselines"}
_BOTORNOT = {"--runs": 3, "--folds": 5, "--models": "horfbot,lobo,boosting,sgbot"}
RUNS = {
    "mgtab": _PUBLIC | {"--experiments": "all"},
    "twitter-human-bots": _PUBLIC | {"--experiments": "baselines,masked"},
    "twitter-human-bots-bio": _PUBLIC,
    "caverlee-2011": _PUBLIC,
    "botornot-30": _BOTORNOT | {"--experiments": "events"},
    "botornot-31": _BOTORNOT,
}
TRANSFER = {"twitter-human-bots": ("botometer-feedback-2019", "caverlee-2011", "cresci-rtbust-2019")}


def main(
    sets: Annotated[list[str] | None, typer.Argument(help=f"By default all: {', '.join(RUNS)}.")] = None,
    runs: int | None = None,
    models: str | None = None,
    experiments: str | None = None,
    encoder: str | None = None,
) -> None:
    """An option takes the place of each run's own."""
    given = {"--runs": runs, "--models": models, "--experiments": experiments, "--encoder": encoder}
    for name in sets or RUNS:
        options = RUNS[name] | {flag: value for flag, value in given.items() if value}
        arguments = [f"{flag}={value}" for flag, value in options.items()]
        arguments += [f"--transfer={data(f'labelled/{other}')}" for other in TRANSFER.get(name, ())]
        folder = data(f"labelled/{name}")
        print(f"$ lurewatch evaluate {name}", *arguments)
        print(lurewatch("evaluate", folder, *arguments))


if __name__ == "__main__":
    typer.run(main)
