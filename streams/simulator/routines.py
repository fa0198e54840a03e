"""What accounts do on their own: sessions, follow sprees and timers."""

import numpy as np
from numpy.random import Generator

from streams.simulator.actions import FOLLOW, MAX_MENTIONS, NOBODY, POST, REPLY, plan
from streams.simulator.chance import Array, Lottery, expand, fixed_draw, scramble
from streams.simulator.scenario import DAY, MINUTE
from streams.simulator.world import World

_NIGHT_ACTIVITY = 0.03
_MORNING_ACTIVITY = 0.55  # It climbs from there to 1 at bedtime.
_SCHEDULE_STEP = 15 * MINUTE


class Routines:
    def __init__(self, world: World, rng: Generator) -> None:
        self._world, self._rng = world, rng
        habits = world.habits
        asleep = habits["sleep"] / DAY
        alertness = np.where(
            asleep > 0, asleep * _NIGHT_ACTIVITY + (1 - asleep) * (1 + _MORNING_ACTIVITY) / 2, 1
        )
        span = world.scenario.seconds - habits["start"].astype(float)
        # Sessions are proposed at the peak rate, then thinned by the hour of the day.
        peak_rate = world.actions / (habits["session"] * alertness * span)
        self._sessions = Lottery(np.where(habits["period"] == 0, peak_rate, 0))
        self._timed = np.flatnonzero(habits["period"])
        self._period = habits["period"][self._timed].astype(float)
        phase = rng.random(len(self._timed)) * self._period
        self._phase = np.where(self._period >= 5 * MINUTE, phase - phase % MINUTE, phase)

    def between(self, start: float, end: float, pace: float) -> Array:
        """Actions of the sessions and timers that begin in this span. None names a post yet."""
        rng, habits = self._rng, self._world.habits
        in_sessions, session_at, in_spree = self._run_sessions(start, end, pace)
        on_timers, timer_at = self._run_timers(start, end)
        habit, at = np.concatenate([in_sessions, on_timers]), np.concatenate([session_at, timer_at])
        count = len(habit)

        type_ = (habits["mix"][habit].cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
        type_[np.flatnonzero(in_spree)] = FOLLOW
        held = (type_ == POST) & (rng.random(count) < habits["scheduled"][habit])
        at[held] = np.ceil(at[held] / _SCHEDULE_STEP) * _SCHEDULE_STEP + rng.uniform(0, 2, held.sum())

        actions = plan(rng, type_, at, habits["owner"][habit], habit=habit)
        aimed = type_ != POST
        familiar = rng.random(count) < np.where(type_ == FOLLOW, 0.35, 0.8)
        actions["target"][aimed] = self._choose_targets(habit[aimed], familiar[aimed])
        self.add_scripts_and_mentions(actions)
        return actions

    def add_scripts_and_mentions(self, actions: Array) -> None:
        rng, world = self._rng, self._world
        written = np.flatnonzero(actions["type"] <= REPLY)
        habit = actions["habit"][written]
        scripts = world.habits["scripts"][habit]
        account = actions["account"][written]
        author = np.where(habit >= world.cast.accounts, -1 - world.cast.group[account], account)
        script = scramble(author * 1_000 + (rng.random(len(habit)) * scripts).astype(int), world.salt)
        actions["script"][written] = np.where(scripts > 0, script, 0)

        post, seat = expand(np.minimum(rng.poisson(world.habits["mentions"][habit]), MAX_MENTIONS))
        mentioned = self._choose_targets(habit[post], np.ones(len(post), bool))
        actions["mentions"][written[post], seat] = np.where(mentioned == account[post], NOBODY, mentioned)

    def _run_sessions(self, start: float, end: float, pace: float) -> tuple[Array, Array, Array]:
        rng, habits = self._rng, self._world.habits
        proposed = rng.poisson(self._sessions.total * (end - start) * pace)
        habit, at = self._sessions.draw(rng, proposed), rng.uniform(start, end, proposed)
        day = self._waking_day(habit, at)
        alertness = np.where(day < 0, _NIGHT_ACTIVITY, _MORNING_ACTIVITY + (1 - _MORNING_ACTIVITY) * day)
        awake = (rng.random(proposed) < alertness) | (habits["sleep"][habit] == 0)
        begun = awake & (at >= habits["start"][habit])
        habit, at = habit[begun], at[begun]

        count = len(habit)
        spree = rng.random(count) < habits["sprees"][habit]
        mean = habits["session"][habit].astype(float)
        usual = 1 + rng.poisson((mean - 1) * rng.gamma(1 + mean / 8) / (1 + mean / 8))
        session, step = expand(np.where(spree, rng.integers(10, 41, count), usual))
        gap = np.where(spree, rng.uniform(3, 25, count), habits["gap"][habit])[session]
        elapsed = np.cumsum(gap * np.exp(rng.normal(size=len(step)) * habits["gap_spread"][habit][session]))
        return habit[session], at[session] + elapsed - elapsed[np.arange(len(step)) - step], spree[session]

    def _run_timers(self, start: float, end: float) -> tuple[Array, Array]:
        habits = self._world.habits
        first, last = (np.ceil((edge - self._phase) / self._period).astype(int) for edge in (start, end))
        timer, step = expand(last - first)
        habit = self._timed[timer]
        at = self._phase[timer] + (first[timer] + step) * self._period[timer]
        at = np.maximum(at, start) + self._rng.random(len(at)) * habits["jitter"][habit]
        runs = (self._waking_day(habit, at) >= 0) & (at >= habits["start"][habit])
        return habit[runs], at[runs]

    def _waking_day(self, habit: Array, at: Array) -> Array:
        """How far the waking day has gone, from 0 to 1; negative while asleep. Bedtime varies by day."""
        habits = self._world.habits
        since_bedtime = at - habits["bedtime"][habit]
        lateness = (fixed_draw(habit, since_bedtime // DAY + 2) - 0.5) * 90 * MINUTE
        sleep = habits["sleep"][habit]
        return ((since_bedtime - lateness) % DAY - sleep) / (DAY - sleep)

    def _choose_targets(self, habit: Array, familiar: Array) -> Array:
        rng, world = self._rng, self._world
        account = world.habits["owner"][habit]
        target = world.acquaintances(rng, account, familiar)
        strange = rng.random(len(habit)) < world.habits["strangers"][habit]
        target[strange] = world.anyone(rng, int(strange.sum()))
        inside = rng.random(len(habit)) < world.habits["insiders"][habit]
        target[inside] = world.cast.any_member(rng, world.cast.group[account[inside]])
        return target
