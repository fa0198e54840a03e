"""What became of the susceptible alerts of one simulated run."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from benchmarks.inputs import shared, world
from graphstore.batch import UNDATED
from lurewatch import run
from models.features.rolling import DAY, HOUR
from models.targets.contacts import WAITING_DAYS
from monitoring.records import Alert
from streams.detecting.detector import Detector
from streams.detecting.forewarning import Forewarning
from streams.reading.recordings import Recordings
from streams.workers import enrich_workers

WAIT = WAITING_DAYS * DAY


class Observer:
    """Notes each approach when it is first given a chance, and the model under which it was."""

    def __init__(self, forewarning: Forewarning, detector: Detector) -> None:
        self.approaches: dict[tuple[str, str], tuple[float, bool]] = {}
        self.alerts: list[tuple[str, str, float]] = []
        self.seconds = 0.0
        self._forewarning, self._detector, self._raise = forewarning, detector, forewarning.alerts

    def observe(self) -> list[Alert]:
        began, detector, table = time.process_time(), self._detector, self._forewarning.approaches.table
        alerts, name = self._raise(), detector.store.accounts.name
        self.seconds += time.process_time() - began
        learned = detector.protection.susceptibility.learned
        for row in self._forewarning.exposure.pending().tolist():
            self.approaches.setdefault(
                (name(table["person"][row]), name(table["bot"][row])), (detector.now, learned)
            )
        leading = self._forewarning.exposure.likeliest(np.flatnonzero(table["warned"] & (table["bot"] >= 0)))
        bots = {name(table["person"][row]): name(table["bot"][row]) for row in leading.tolist()}
        self.alerts += [(alert.accounts[0], bots[alert.accounts[0]], alert.at) for alert in alerts]
        return alerts

    def leads(self, seen: list[tuple[str, str, float]]) -> np.ndarray:
        """For those with a whole wait left in the run, seconds until the follow-back; infinite with none."""
        store = self._detector.store
        seen = [each for each in seen if each[2] + WAIT <= self._detector.now]
        person, bot = (store.accounts.find([each[end] for each in seen]) for end in (0, 1))
        followed_at, approached_at = store.first_followed(person, bot), store.first_followed(bot, person)
        in_time = (followed_at != UNDATED) & (followed_at <= approached_at + WAIT)
        return np.where(in_time, followed_at - np.array([each[2] for each in seen]), np.inf)


def report(observer: Observer) -> None:
    for learned, title in ((False, "prior"), (True, "learned")):
        under = {pair: at for pair, (at, model) in observer.approaches.items() if model == learned}
        alerts = [each for each in observer.alerts if each[:2] in under]
        usual, leads = observer.leads([(*pair, at) for pair, at in under.items()]), observer.leads(alerts)
        print(f"{title}: {len(alerts):,} alerts on {len(under):,} waiting approaches")
        if (hits := leads[np.isfinite(leads)]).size:
            print(
                f"  followed back: {len(hits) / len(leads):.1%} of {len(leads):,} alerts, against"
                f" {np.isfinite(usual).mean():.1%} of {len(usual):,} approaches;"
                f" median lead {np.median(hits) / HOUR:.1f} h; {(hits < 0).sum()} came late"
            )


def main(
    accounts: int = 5000, events: int = 300_000, days: float = 28, seed: int = 41, state: Path | None = None
) -> None:
    recording = shared(world, accounts, events, days, seed)
    with enrich_workers(0) as workers, run.open_pipeline(state, None, "cpu", None) as pipeline:
        detector, began = pipeline.detector, time.process_time()
        observer = Observer(detector.forewarning, detector)
        # On the class, since an attribute of the instance would be checkpointed.
        Forewarning.alerts = lambda self: observer.observe()  # type: ignore[method-assign]
        run.play(pipeline, Recordings([str(recording)], lambda path, reason: None), workers)
        seconds = time.process_time() - began
        outcomes = pipeline.storage.database.read("SELECT outcome FROM cases WHERE kind = 'susceptible'")
    print(f"Simulated: {accounts:,} accounts, {events:,} events, {days:g} days, seed {seed}")
    report(observer)
    print("cases:", dict(Counter(outcome or "open" for (outcome,) in outcomes)))
    each_tick = 1000 * observer.seconds / detector.ticks
    print(f"CPU: warning took {each_tick:.1f} ms a tick, in a run of {seconds:.0f} s")


if __name__ == "__main__":
    typer.run(main)
