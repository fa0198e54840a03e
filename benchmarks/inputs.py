"""Generated recordings and data sets. Each writer takes the path to write as `out`."""

import csv
import os
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import json
from xopen import xopen

from benchmarks import SHARED_INPUTS
from benchmarks.measuring import lurewatch
from benchmarks.needs import data
from streams.simulator import Scenario, Simulation
from streams.simulator.scenario import DAY, EPOCH, HOUR

SEED = 31
EVENTS_AN_ACCOUNT = 30
_X_POSTS, _X_MILLISECONDS = 23_541, 780_000
_X_ID = re.compile(rb'(id_str":"\d+)')
_COLUMNS = {
    "profile": ("account", "at", "handle", "name", "bio", "created_at", "followers", "following", "posts"),
    "post": ("id", "account", "at", "text", "lang", "target", "reply_to", "repost_of"),
    "follow": ("account", "target", "at"),
}


@cache
def _own_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory()


def shared(write: Callable[..., None], *arguments: object) -> Path:
    """What `write` makes of these arguments. It is made once for all the benchmarks of a run."""
    folder = os.environ.get(SHARED_INPUTS) or _own_folder().name
    path = Path(folder, "-".join(map(str, (write.__name__, *arguments))))
    if not path.exists():
        unfinished = path.with_name(f"{path.name}-{os.getpid()}")
        write(*arguments, out=unfinished)
        unfinished.rename(path)
    return path


def world(accounts: int, events: int, days: float, seed: int, out: Path) -> None:
    with out.open("wb") as file:
        file.writelines(Simulation(Scenario(accounts, events, seed, days)).lines())


def simulated(events: int, days: float, out: Path) -> None:
    world(events // EVENTS_AN_ACCOUNT, events, days, SEED, out)


def usual_world(events: int, seed: int = SEED, days: float = 14) -> Path:
    return shared(world, events // EVENTS_AN_ACCOUNT, events, days, seed)


def warm_up() -> None:
    """Replay a little, once a run, so that compiling is not timed."""
    shared(_warmed)


def _warmed(out: Path) -> None:
    out.write_text(lurewatch("replay", usual_world(30_000), "--json"))


def x_repeated(posts: int, out: Path) -> None:
    """The real 13 minutes, deletes and all, with other ids for accounts and posts in each round."""
    parts = []
    for path in sorted(data("streams/x-v1-stream").glob("*.bz2")):
        with xopen(path, "rb") as file:
            parts.append(file.read())
    recording = b"".join(parts)
    with out.open("wb") as file:
        for turn in range(-(-posts // _X_POSTS)):
            fresh = _X_ID.sub(rb"\g<1>%03d" % turn, recording)
            later = partial(_later, _X_MILLISECONDS * turn)
            file.write(re.sub(rb'(?<="timestamp_ms":")\d+', later, fresh))


def _later(milliseconds: int, time: re.Match[bytes]) -> bytes:
    return b"%d" % (int(time[0]) + milliseconds)


def crowd(size: int, deed: str, out: Path) -> None:
    """Within a day, as many accounts each `follow` one account, or `repost` its post."""
    action = {"follow": '"type":"follow"', "repost": '"type":"post","repost_of":"hit"'}[deed]
    with out.open("w") as file:
        file.write(f'{{"type":"post","at":{EPOCH},"account":"star","id":"hit","text":"Hello, everyone"}}\n')
        file.writelines(
            f'{{"at":{EPOCH + 86_400 * n // size},"account":"f{n}","id":"e{n}","target":"star",{action}}}\n'
            for n in range(size)
        )


def hourly(hours: int, out: Path) -> None:
    """One follow an hour, so that each has a tick to itself."""
    out.write_text("".join(_follow(EPOCH + hour * HOUR, hour % 50, 50 + hour) for hour in range(hours)))


def random_follows(accounts: int, follows: int, out: Path) -> None:
    """A profile for each account, so that all are scored, then a week of uniformly random follows."""
    generator = np.random.default_rng(SEED)
    with out.open("w") as file:
        for n, (followers, following) in enumerate(generator.integers(50, 900, (accounts, 2)).tolist()):
            counts = f'"followers":{followers},"following":{following},"posts":3000,"created_at":1500000000'
            file.write(f'{{"type":"profile","at":{EPOCH},"account":"a{n}","handle":"user{n}",{counts}}}\n')
        sources = generator.integers(accounts, size=follows)
        targets = (sources + generator.integers(1, accounts, follows)) % accounts
        times = np.linspace(EPOCH, EPOCH + 7 * DAY, follows)
        file.writelines(map(_follow, times.tolist(), sources.tolist(), targets.tolist()))


def _follow(at: float, account: int, target: int) -> str:
    return f'{{"type":"follow","at":{at:.0f},"account":"a{account}","target":"a{target}"}}\n'


def data_set(accounts: int, events: int, seed: int, out: Path) -> None:
    """A simulated, labelled set with posts and follows, of which a quarter are bots."""
    simulation, profiles = Simulation(Scenario(accounts, events, seed, bot_share=0.25)), {}
    out.mkdir()
    with (out / "posts.csv").open("w") as posts, (out / "follows.csv").open("w") as follows:
        writers = {"post": csv.writer(posts), "follow": csv.writer(follows)}
        for kind, writer in writers.items():
            writer.writerow(_COLUMNS[kind])
        for event in (json.decode(line) for lines in simulation.lines() for line in lines.splitlines()):
            row = [event.get(name) for name in _COLUMNS.get(event["type"], ())]
            if event["type"] == "profile":
                profiles[event["account"]] = row
            elif row:
                writers[event["type"]].writerow(row)
    with (out / "accounts.csv").open("w") as file:
        writer = csv.writer(file)
        writer.writerow(("label", "id", "observed_at", *_COLUMNS["profile"][2:]))
        for truth in simulation.truth():
            unseen = [truth["account"]] + [None] * (len(_COLUMNS["profile"]) - 1)
            writer.writerow([truth["label"], *profiles.get(truth["account"], unseen)])
