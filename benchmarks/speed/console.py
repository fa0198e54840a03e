"""Every page and API call on idle states of three sizes, and on the largest with a replay running."""

import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import typer
from msgspec.structs import replace

from benchmarks.inputs import usual_world
from benchmarks.measuring import lurewatch, lurewatch_command, print_header, print_row
from monitoring.cases import Cases
from monitoring.database import Database
from monitoring.policy import alert_id
from monitoring.records import BOT, Alert
from monitoring.wording import DAY
from streams.keeping.state import StateFolder

IDLE_CASES = 100
ALLOWED_RATIO, ALLOWED_SECONDS = 3, 0.2
API = "/api/v1"
READS = (
    *("/", "/queue", "/queue?page=20", "/queue?q=links", "/queue?status=waiting", "/at-risk", "/audit"),
    *("/queue/preview?case={case}", "/account?id={account}", "/campaign?id={campaign}", "/metrics"),
    *(f"{API}/{name}" for name in ("overview", "changes", "queue", "queue?search=links", "claims", "alerts")),
    *(f"{API}/{name}" for name in ("campaigns", "at-risk", "verdicts", "audit", "alerts?min_score=0.99")),
    *(f"{API}/{name}" for name in ("cases/{case}", "alerts/{case}", "accounts/{account}")),
    f"{API}/campaigns/{{campaign}}",
)

Timings = dict[str, list[float]]


def seed_cases(state: Path, models: list[Alert], total: int) -> None:
    """Top the state up with copies of real alerts, spread over the 60 days before them."""
    chance = random.Random(0)

    def copy(number: int) -> Alert:
        model, account = chance.choice(models), f"seeded{number}"
        return replace(
            model,
            id=alert_id(BOT, account),
            accounts=[account],
            at=model.at - chance.uniform(0, 60 * DAY),
            score=chance.uniform(0.95, 1),
            evidence=model.evidence | {"handle": f"handle{number}"},
        )

    with Database(StateFolder.made(state).database) as database:
        cases = Cases(database)
        for start in range(sum(cases.counts().values()), total, 5000):
            cases.add(map(copy, range(start, min(start + 5000, total))))


@contextmanager
def served(*arguments: object) -> Iterator[httpx.Client]:
    command = lurewatch_command(*arguments, "--port", 0, "--device", "cpu")
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            while not (url := re.search(r"http://127\.0\.0\.1:\d+", said := Path(log.name).read_text())):
                if process.poll() is not None:
                    raise SystemExit(said)
                time.sleep(0.1)
            with httpx.Client(base_url=url[0], trust_env=False, timeout=120) as client:
                yield client
        except httpx.HTTPError as error:
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)  # If it is failing, it has yet to say why.
            raise SystemExit(
                f"{Path(log.name).read_text()}\nExit status {process.poll()}: {error}"
            ) from error
        finally:
            process.kill()


def one_round(client: httpx.Client, number: int) -> dict[str, float]:
    """What a moderator does, on a different campaign and member each time."""
    seconds = {}

    def timed(name: str, method: str, path: str, body: object = None) -> Any:
        began = time.perf_counter()
        response = client.request(method, path, json=body).raise_for_status()
        seconds[f"{method} {name}"] = time.perf_counter() - began
        return response.json() if method == "POST" else None

    def write(name: str, body: object, **values: object) -> Any:
        return timed(f"{API}/{name}", "POST", f"{API}/{name.format(**values)}", body)

    campaigns = client.get(f"{API}/campaigns").json()["items"]
    campaign = campaigns[number % len(campaigns)]
    account = campaign["accounts"][number % len(campaign["accounts"])]
    for path in READS:
        timed(path, "GET", path.format(account=account, campaign=campaign["id"], case=campaign["id"]))
    write("claims", {"case": campaign["id"]})
    write("claims/release", {"case": campaign["id"]})
    verdict = write("verdicts", {"account": account, "label": "bot"})
    write("verdicts/{id}/undo", {}, id=verdict["id"])
    write("acknowledgements", {"account": account})
    (acknowledgement,) = client.get(f"{API}/audit?limit=1").json()["items"]
    client.post(f"{API}/verdicts/{acknowledgement['id']}/undo", json={}).raise_for_status()
    write("events", {"type": "follow", "at": None, "account": f"visitor{number}", "target": account})
    return seconds


def sample(client: httpx.Client, rounds: int, *, running: bool) -> Timings:
    """A round counts only if the replay outlasted it. The first warms the templates up, and is dropped."""
    timings: Timings = defaultdict(list)

    def as_wanted() -> bool:
        return bool(client.get(f"{API}/overview").json()["health"]["running"] == running)

    while as_wanted() and not client.get(f"{API}/campaigns").json()["total"]:
        if not running:
            raise SystemExit("The idle state has no campaign. Try another --seed.")
        time.sleep(0.5)
    for number in range(rounds + 1):
        seconds = one_round(client, number)
        if not as_wanted():
            break
        for name, took in seconds.items() if number else ():
            timings[name].append(took)
        time.sleep(0.7 if running else 0.3)  # To sample the whole replay, and to let an idle server settle.
    if not timings:
        raise SystemExit("The replay ended before one round did. Give more --events.")
    return timings


def report(states: dict[str, Timings]) -> None:
    smallest, *larger = states.values()
    print("Median / worst, in ms, on simulated data. The bar is 3 times the first median, or 200 ms.\n")
    print_header("", *states, "over the bar")
    for name, times in smallest.items():
        bar = max(ALLOWED_RATIO * statistics.median(times), ALLOWED_SECONDS)
        calls = [took for state in larger for took in state[name]]
        cells = (
            f"{1e3 * statistics.median(s[name]):.0f} / {1e3 * max(s[name]):.0f}" for s in states.values()
        )
        print_row(f"`{name}`", *cells, f"{sum(took > bar for took in calls)} of {len(calls)}")


def rewrite_seconds(state: Path) -> float:
    with Database(StateFolder(state).database) as database:
        began = time.perf_counter()
        database.scrub()
        return time.perf_counter() - began


def main(cases: int = 100_000, events: int = 1_000_000, rounds: int = 20, seed: int = 11) -> None:
    """The idle states share the graph of 15,000 events. The replay is of --events."""
    timings = {}
    with tempfile.TemporaryDirectory() as name:
        first, idle, busy = (Path(name) / part for part in ("first", "idle", "busy"))
        lurewatch("replay", usual_world(15_000, seed), "--state", first, "--device", "cpu")
        with Database(StateFolder(first).database) as database:
            models = list(Cases(database).alerts(BOT))
        for total in (IDLE_CASES, cases // 10, cases):
            seed_cases(shutil.copytree(first, idle), models, total)
            with served("serve", "--state", idle) as client:
                timings[f"{total:,} cases"] = sample(client, rounds, running=False)
            shutil.rmtree(idle)
        seed_cases(busy, models, cases)
        rewrite = rewrite_seconds(busy)
        with served("replay", usual_world(events), "--state", busy, "--serve") as client:
            timings["the same, during a replay"] = sample(client, rounds, running=True)
    report(timings)
    print(f"\nThe rewrite after an erasure holds up verdicts for {rewrite:.1f} s at {cases:,} cases.")


if __name__ == "__main__":
    typer.run(main)
