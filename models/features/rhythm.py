"""Features of when an account posts."""

import numpy as np

from graphstore.batch import UNDATED, PostFlag
from graphstore.posts import WINDOW, Posts
from graphstore.timelines import Entries
from models.features.rolling import DAY, HOUR, busiest, kernel, median, share

BURST, SESSION = 5.0, 600.0
_CLOCK_FACE = np.exp(2j * np.pi * np.arange(24) / 24)


def rhythm_features(posts: Posts, window: Entries, now: np.ndarray, out: np.ndarray) -> None:
    reposted = posts.content["flags"][window.refs] & PostFlag.REPOST.value > 0
    _rhythm(window.offsets, window.at, reposted, now, out)


@kernel
def _rhythm(
    offsets: np.ndarray, times: np.ndarray, reposted: np.ndarray, now: np.ndarray, out: np.ndarray
) -> None:
    gaps, zeros, by_second = np.empty(WINDOW), np.zeros(WINDOW, np.int64), np.empty(60, np.int64)
    for i in range(len(out)):
        own, at = out[i], times[offsets[i] : offsets[i + 1]]
        if len(at) and at[-1] == UNDATED:  # Some data sets keep no times, and would look like one burst.
            at = at[:0]
        count, newest, oldest = (len(at), at[0], at[-1]) if len(at) else (0, np.nan, np.nan)
        mean_gap, days = (newest - oldest) / (count - 1), np.maximum((now[i] - oldest) / DAY, 1)
        reposts = bursts = sessions = hours = same_second = 0
        squares, changes, direction = 0.0, 0.0, 0j
        by_second.fill(0)
        for j in range(count):
            seconds = int(np.floor(at[j]))
            by_second[seconds % 60] += 1
            same_second = max(same_second, by_second[seconds % 60])
            hours |= 1 << seconds // 3600 % 24
            direction += _CLOCK_FACE[seconds // 3600 % 24]
            reposts += reposted[offsets[i] + j]
            if j > 0:
                gaps[j - 1] = gap = at[j - 1] - at[j]
                bursts += gap <= BURST
                sessions += BURST < gap <= SESSION
                squares += (gap - mean_gap) ** 2
                if j > 1 and gap != gaps[j - 2]:
                    changes += ((gap - gaps[j - 2]) / (gap + gaps[j - 2])) ** 2
        has_seconds = by_second[0] < count

        own.post_rate, own.repost_rate = count / days, reposts / days
        own.posts_hour = busiest(at, -np.inf, HOUR)
        own.post_gap_median = median(gaps[: count - 1], zeros) if count >= 3 else np.nan
        own.post_gap_variation = np.sqrt(squares / (count - 1)) / mean_gap if count >= 5 else np.nan
        own.post_gap_local_variation = 3 * share(changes, count - 2, 3)
        own.quiet_hours = _longest_quiet(hours) if count >= 10 and newest - oldest >= DAY else np.nan
        own.same_second_share = share(same_second, count, 5) if has_seconds else np.nan
        own.burst_share = share(bursts, count - 1, 4) if has_seconds else np.nan
        own.session_share = share(sessions, count - 1, 4)
        own.hour_concentration = share(abs(direction), count, 5)


@kernel
def _longest_quiet(hours: int) -> int:
    """`hours` has a bit for each hour of the day with a post."""
    run = longest = 0
    for hour in range(48):  # Twice round the clock, since a night spans midnight.
        run = 0 if hours >> hour % 24 & 1 else run + 1
        longest = max(longest, run)
    return longest
