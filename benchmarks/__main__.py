"""Runs the benchmarks, each in a process of its own. Each prints its figures beside a peer or a floor."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import SHARED_INPUTS, SKIPPED
from benchmarks.catalogue import BENCHMARKS, GROUPS


def listing() -> str:
    lines = ["Minutes are rough, on two idle cores. `NAME -- --help` gives a benchmark's own options."]
    for title, group in GROUPS.items():
        lines.append(f"\n{title} ({sum(each.minutes for each in group.values()):.0f} min):")
        lines += [f"  {name:<16}{each.minutes:>4g}  {each.about}" for name, each in group.items()]
    return "\n".join(lines)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        "%(prog)s [NAME...] [--out DIR] [--tiny] [-- OPTION...]",
        __doc__,
        listing(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a benchmark or a group; by default all")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each one's output in DIR/NAME.txt")
    parser.add_argument("--tiny", action="store_true", help="only check that they run, on tiny inputs")
    cut = [*arguments, "--"].index("--")
    asked = parser.parse_intermixed_args(arguments[:cut])
    names = [name for given in asked.names or GROUPS for name in GROUPS.get(given, [given])]
    asked.names, asked.options = list(dict.fromkeys(names)), arguments[cut + 1 :]
    if unknown := [name for name in asked.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; --help lists them")
    if asked.options and len(asked.names) > 1:
        parser.error("the options after -- are for one benchmark, so name only one")
    return asked


def run(module: str, options: list[str], inputs: str, copy: Path) -> int:
    command = [sys.executable, "-u", "-m", f"benchmarks.{module}", *options]
    environment = os.environ | {SHARED_INPUTS: inputs, "TYPER_STANDARD_TRACEBACK": "1"}
    with (
        copy.open("w", buffering=1) as file,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process,
    ):
        for line in process.stdout:
            print(line, end="", flush=True)
            file.write(line)
    return process.returncode


def main(arguments: list[str]) -> int:
    asked, outcomes = parse(arguments), {}
    if asked.out:
        asked.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as inputs:
        for name in asked.names:
            print(f"\n## {name}\n", flush=True)
            benchmark, began = BENCHMARKS[name], time.monotonic()
            options = (benchmark.tiny.split() if asked.tiny else []) + asked.options
            copy = asked.out / f"{name}.txt" if asked.out else Path(os.devnull)
            status = run(benchmark.module, options, inputs, copy)
            outcomes[name] = {0: "ran", SKIPPED: "skipped"}.get(status, "failed")
            minutes = (time.monotonic() - began) / 60
            print(f"\n{name}: {outcomes[name]}, {minutes:.1f} min, load {os.getloadavg()[0]:.1f}", flush=True)
    for outcome in ("skipped", "failed"):
        if names := [name for name in outcomes if outcomes[name] == outcome]:
            print(f"{outcome.capitalize()}: {', '.join(names)}")
    return int("failed" in outcomes.values())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
