"""Training, validation and test jobs for one round, 8:1:1."""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.copies import employer_clusters, near_copies
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.window import Window
from clicklens.errors import ClicklensError
from clicklens.settings.ctr import CvSettings

_CUTS = np.array([0.8, 0.9, 1.0])
_WHOLE_SHARE = 0.25  # of the employers stay on one side under cv.split=ad
_LARGEST_WHOLE = 0.05  # share of the jobs; a larger employer could fill a held-out part alone


@dataclass(frozen=True)
class Split:
    """Rows of a window. Each part holds the jobs that the filter dropped, too."""

    train: Ints
    valid: Ints
    test: Ints
    by: str


def reshuffled_split(
    window: Window, settings: CvSettings, random: np.random.Generator, repeat: int = 0
) -> Split:
    """Shuffle ads with their near-copies, employers, or jobs. Too few of those are split by job.

    A split by ad also keeps some employers whole, so that ads of new employers are judged too. The
    first round's does not: the gate compares its model with one that knows those employers.
    """
    jobs, most = window.jobs, settings.max_jobs
    rows: Ints = np.arange(len(window))
    if settings.split != "job":
        if settings.split == "employer":
            groups = jobs.employer_groups()
        else:
            rows = _sample_of_employers(window, most, random)
            sample = jobs if len(rows) == len(jobs) else jobs.take(rows)
            groups = _ads_and_employers(sample, random) if repeat else near_copies(sample)
        parts = _shuffle_and_cut(window, rows, groups, most, random)
        kept = [window.is_kept[part].sum() for part in parts]
        if kept[0] >= 0.5 * sum(kept) and min(kept) >= 0.03 * sum(kept) > 0:
            return Split(*parts, settings.split)
    rows = np.arange(len(window))
    return Split(*_shuffle_and_cut(window, rows, rows, most, random), "job")


def forward_split(window: Window, repeat: int, repeats: int) -> tuple[Split, int]:
    """Split by the day on which a job was first seen, and give the last training day's ordinal.

    Each repeat moves the origin back, as far as the middle of the window.
    """
    viewed = np.flatnonzero(window.record.views > 0)
    first_seen = window.record.first_seen()[viewed]
    days = np.unique(first_seen[window.is_kept[viewed]])
    if len(days) < 3:
        raise ClicklensError(
            f"cv.split=time needs new jobs on at least 3 days, and this window has {len(days)}. "
            "Raise window_days, or set cv.split=ad."
        )
    end = max(3, len(days) - repeat * len(days) // (2 * repeats))
    span = max(1, end // 10)
    last_days = days[[end - 1 - 2 * span, end - 1 - span, end - 1]]
    part = np.searchsorted(last_days, first_seen)
    train, valid, test = (viewed[part == n] for n in range(3))
    return Split(train, valid, test, "time"), int(last_days[0])


def _ads_and_employers(jobs: Jobs, random: np.random.Generator) -> Ints:
    """A number for each ad with its near-copies. Some employers have one for all their ads."""
    ads, (employer, names) = near_copies(jobs), jobs.category("employer")
    sizes = np.bincount(employer[employer >= 0], minlength=len(names))
    is_whole = (random.random(len(names)) < _WHOLE_SHARE) & (sizes <= _LARGEST_WHOLE * len(jobs))
    groups = np.where(np.append(is_whole, False)[employer], -1 - employer, ads)
    return np.unique(groups, return_inverse=True)[1]


def _sample_of_employers(window: Window, most: int, random: np.random.Generator) -> Ints:
    """Rows with about `most` kept jobs. Employers come whole, so their records are as in use."""
    rows = np.arange(len(window))
    if window.is_kept.sum() <= most:
        return rows
    groups = employer_clusters(window.jobs, most // 100)
    return np.sort(np.concatenate(_shuffle_and_cut(window, rows, groups, most, random)))


def _shuffle_and_cut(
    window: Window, rows: Ints, groups: Ints, most: int, random: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Put the groups in random order, and cut at 80% and 90% of the kept jobs (at most `most`)."""
    place = random.permutation(int(groups.max()) + 1)[groups]
    sizes = np.bincount(place, window.is_kept[rows])
    middles = np.cumsum(sizes) - sizes / 2
    part = np.searchsorted(_CUTS * min(sizes.sum(), most), middles)[place]
    is_viewed: Mask = window.record.views[rows] > 0
    train, valid, test = (rows[(part == n) & is_viewed] for n in range(3))
    return train, valid, test
