"""The geometry of the charts, in percent of the drawing. `templates/parts/drawings.html` draws them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from monitoring.console.formats import moment
from monitoring.records import BOT, CAMPAIGN, KINDS, SIGNALS, SUSCEPTIBLE
from monitoring.results import DayCount, Occasion, ScoreAt
from monitoring.wording import DAY, count

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_ALERT_NAMES = {BOT: "bot alert", CAMPAIGN: "campaign alert", SUSCEPTIBLE: "at-risk alert"}
_MAX_DAY_LABELS = 6


class Tick(NamedTuple):
    x: float
    label: str
    anchor: str


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    kind: str
    title: str


class Bars(NamedTuple):
    bars: list[Bar]
    top: int
    ticks: list[Tick]


class Curve(NamedTuple):
    points: list[tuple[float, float]]
    path: str
    threshold_y: float
    ticks: list[Tick]


class Cell(NamedTuple):
    day: int
    hour: int
    opacity: float
    title: str


class Dot(NamedTuple):
    x: float
    radius: float
    shared: Occasion


class Timeline(NamedTuple):
    lanes: dict[str, list[Dot]]
    ticks: list[Tick]


def alerts_by_day(days: Sequence[DayCount]) -> Bars:
    top = _round_up(max(day.bot + day.campaign + day.susceptible for day in days))
    slot = 100 / len(days)
    width = round(min(0.72 * slot, 8), 2)
    bars = []
    for index, day in enumerate(days):
        x, y = round((index + 0.5) * slot - width / 2, 2), 100.0
        for kind in KINDS:
            if alerts := getattr(day, kind):
                height = round(100 * alerts / top, 2)
                y = round(y - height, 2)
                title = f"{moment(day.at, '%d %b %Y')}: {count(alerts, _ALERT_NAMES[kind])}"
                bars.append(Bar(x, y, width, height, kind, title))
    labelled = range(0, len(days), math.ceil(len(days) / _MAX_DAY_LABELS))
    ticks = [Tick(round((i + 0.5) * slot, 2), moment(days[i].at, "%d %b"), "middle") for i in labelled]
    return Bars(bars, top, ticks)


def score_curve(history: Sequence[ScoreAt], threshold: float, clock: float | None) -> Curve:
    """Steps, since a score holds until it is next computed. The last one runs on to `clock`."""
    start, end = history[0].at, max(history[-1].at, clock or 0)
    points = [(_along(point.at, start, end), round(100 - 100 * point.score, 2)) for point in history]
    path = "M{} {}".format(*points[0]) + "".join(f"H{x}V{y}" for x, y in points[1:]) + "H100"
    return Curve(points, path, round(100 - 100 * threshold, 2), _ticks(start, end))


def activity_clock(activity: Sequence[int]) -> list[Cell]:
    """A cell for each hour of the week."""
    busiest = max(activity, default=0)
    cells = []
    for index, actions in enumerate(activity):
        day, hour = divmod(index, 24)
        opacity = round(0.25 + 0.75 * math.sqrt(actions / busiest), 2) if actions else 0
        cells.append(
            Cell(day, hour, opacity, f"{WEEKDAYS[day]} {hour:02}:00 UTC: {count(actions, 'action')}")
        )
    return cells


def timeline(shared: Sequence[Occasion]) -> Timeline:
    """A lane for each signal, with a dot whose area follows how many members took part."""
    start, end = min(item.at for item in shared), max(item.at for item in shared)
    most = max(1, *(item.members for item in shared))
    lanes = defaultdict(list)
    for item in shared:
        radius = round(2.5 + 5.5 * math.sqrt(item.members / most), 1)
        lanes[item.signal].append(Dot(_along(item.at, start, end), radius, item))
    return Timeline({signal: lanes[signal] for signal in SIGNALS if signal in lanes}, _ticks(start, end))


def _along(at: float, start: float, end: float) -> float:
    return round(100 * (at - start) / (end - start), 2) if end > start else 50.0


def _ticks(start: float, end: float) -> list[Tick]:
    pattern = "%d %b %Y" if end - start > 60 * DAY else "%d %b %H:%M"
    middle = Tick(50, moment((start + end) / 2, pattern), "middle")
    if end <= start:
        return [middle]
    return [Tick(0, moment(start, pattern), "start"), middle, Tick(100, moment(end, pattern), "end")]


def _round_up(value: int) -> int:
    """A round and even top for an axis, so that its middle is whole too.

    >>> [_round_up(value) for value in (0, 3, 9, 11, 130)]
    [2, 4, 10, 20, 200]
    """
    unit = 10 ** (len(str(value)) - 1)
    return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= value)
