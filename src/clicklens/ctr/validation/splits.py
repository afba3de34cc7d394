"""Training, validation and test jobs for one round, 8:1:1."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.window import Window
from clicklens.errors import ClicklensError
from clicklens.settings.ctr import CvSettings

_CUTS = np.array([0.8, 0.9, 1.0])


@dataclass(frozen=True)
class Split:
    """Rows of a window. Each part holds the jobs that the filter dropped, too."""

    train: Ints
    valid: Ints
    test: Ints
    by: str


def reshuffled_split(window: Window, settings: CvSettings, random: np.random.Generator) -> Split:
    """Shuffle employers, or jobs. A board with a handful of employers is split by job."""
    if settings.split == "employer":
        split = _shuffle_and_cut(
            window, window.jobs.employer_groups(), settings.max_jobs, random, "employer"
        )
        kept = [window.is_kept[rows].sum() for rows in (split.train, split.valid, split.test)]
        if kept[0] >= 0.5 * sum(kept) and min(kept) >= 0.03 * sum(kept) > 0:
            return split
    return _shuffle_and_cut(window, np.arange(len(window)), settings.max_jobs, random, "job")


def forward_split(window: Window, repeat: int, repeats: int) -> tuple[Split, int]:
    """Split by the day on which a job was first seen, and give the last training day's ordinal.

    Each repeat moves the origin back, as far as the middle of the window.
    """
    viewed = np.flatnonzero(window.record.views > 0)
    first_seen = window.record.take(viewed).first_seen()
    days = np.unique(first_seen[window.is_kept[viewed]])
    if len(days) < 3:
        raise ClicklensError(
            f"cv.split=time needs new jobs on at least 3 days, and this window has {len(days)}. "
            "Raise window_days, or set cv.split=employer."
        )
    end = max(3, len(days) - repeat * len(days) // (2 * repeats))
    span = max(1, end // 10)
    last_days = days[[end - 1 - 2 * span, end - 1 - span, end - 1]]
    part = np.searchsorted(last_days, first_seen)
    train, valid, test = (viewed[part == n] for n in range(3))
    return Split(train, valid, test, "time"), int(last_days[0])


def _shuffle_and_cut(
    window: Window, groups: Ints, most: int, random: np.random.Generator, by: str
) -> Split:
    """Put the groups in random order, and cut at 80% and 90% of the kept jobs (at most `most`)."""
    place = random.permutation(int(groups.max()) + 1)[groups]
    sizes = np.bincount(place, window.is_kept)
    middles = np.cumsum(sizes) - sizes / 2
    part = np.searchsorted(_CUTS * min(sizes.sum(), most), middles)[place]
    is_viewed: Mask = window.record.views > 0
    train, valid, test = (np.flatnonzero((part == n) & is_viewed) for n in range(3))
    return Split(train, valid, test, by)
