"""Replays in this process, and what they leave in a state."""

from functools import cache

from msgspec.structs import replace

from lurewatch import run, summary
from lurewatch.exports import EXPORTS
from models.horfbot.model import Model
from streams.keeping.state import StateFolder
from streams.reading.recordings import Recordings
from streams.simulator import Scenario, Simulation
from streams.workers import enrich_workers
from tests.harness.events import write


class Crash(Exception):
    """Stands for the death of the process."""


@cache
def simulated_lines():
    """A day with some twenty bot alerts and a few susceptible ones, with malformed and repeated lines."""
    scenario = Scenario(accounts=200, events=5000, seed=7, days=1, bot_share=0.15)
    lines = b"".join(Simulation(scenario).lines()).splitlines()
    for place in (4500, 2500, 500):
        lines[place:place] = [b"{not json", b"", lines[place - 1]]
    return tuple(lines)


def save_suspicious_model(folder):
    """The starter model, but past its threshold for any account that has a score."""
    model = Model.load()
    Model(model.weights, replace(model.card, threshold=0.0)).save(folder)
    return folder


def replay(files, state, *, model=None, every=None, read_size=run.READ_SIZE, prepare=lambda pipeline: None):
    """Returns the summary, without its one timing."""
    recordings = Recordings([str(file) for file in files], lambda path, reason: None)
    with enrich_workers(0) as workers, run.open_pipeline(state, model, "cpu", every) as pipeline:
        prepare(pipeline)
        run.play(pipeline, recordings, workers, read_size=read_size)
        return summary.totals(pipeline, seconds=0)


def replay_events(events, folder, **options):
    """Returns the summary and the state."""
    state = folder / "state"
    return replay([write(folder / "events.jsonl", events)], state, **options), state


def crash_before_tick(number):
    """A `prepare` for `replay`."""

    def prepare(pipeline):
        def before_step(step):
            if pipeline.detector.ticks + 1 == number:
                raise Crash

        pipeline.before_step = before_step

    return prepare


def exported(state, what):
    """NaN becomes None, so that equal rows compare equal."""
    _, rows = EXPORTS[what](StateFolder.existing(state))
    return [{name: value if value == value else None for name, value in row.items()} for row in rows]


def files_of(state):
    return {path: path.read_bytes() for path in state.rglob("*") if path.is_file()}


def on_disk(state, texts):
    """Those of the texts that some file of the state holds."""
    contents = files_of(state).values()
    return {text for text in texts if any(text.encode() in content for content in contents)}


def everything(state):
    return {what: exported(state, what) for what in EXPORTS}


def accounts(state):
    return {row["account"]: row for row in exported(state, "accounts")}


def alerted(state, kind="bot"):
    return {alert["accounts"][0] for alert in exported(state, "alerts") if alert["kind"] == kind}
