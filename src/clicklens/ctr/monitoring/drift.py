"""How the new jobs differ from the window's earlier ones.

A difference is given as an effect size, in deviations of the feature: among a million jobs, a
test alone would find every feature changed every day. Features that are learned from clicks are
left out, since they differ between the jobs that they were learned from and any others.
"""

import math
from dataclasses import replace
from datetime import date

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask, ratio
from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.window import Window
from clicklens.ctr.estimates import Estimate, ratio_of_sums
from clicklens.ctr.features.appearance import Appearance
from clicklens.ctr.monitoring.measure import POOLED_DAYS, RISK, Measure, departs, sample
from clicklens.settings import Settings

_MOST_JOBS = 5_000  # on each side; enough to fix an effect size within a few hundredths
_ENOUGH_JOBS = 200
_COMMONEST_VALUES = 10
_REPORTED = 10


def measure_drift(window: Window, groups: Ints, day: date, settings: Settings) -> list[Measure]:
    """The features that moved most, largest first."""
    first_seen = window.record.first_seen()
    is_new = _pooled_arrivals(first_seen, day.toordinal())
    if not is_new.any():
        return []
    random = np.random.default_rng(settings.seed)
    new, old = (sample(side, _MOST_JOBS, random) for side in (is_new, (first_seen > 0) & ~is_new))
    rows = np.concatenate([new, old])
    is_new, groups = is_new[rows], np.unique(groups[rows], return_inverse=True)[1]
    features = _features(window.jobs.take(rows), is_new, groups, settings.features.categories)
    effects = {
        name: effect
        for name, values in features.items()
        if (effect := _effect_size(values, is_new, groups))
    }
    risk = RISK / max(1, len(effects))
    ranked = sorted(effects, key=lambda name: -abs(effects[name].value))
    moved = [name for name in ranked if departs(effects[name], settings.monitoring.drift, risk)]
    alerts = {name: _alert(name, effects[name], len(moved)) for name in moved[:1]}
    return [
        Measure("drift", name, effects[name].value, *effects[name].interval(risk), alerts.get(name))
        for place, name in enumerate(ranked)
        if place < _REPORTED or name in moved
    ]


def _pooled_arrivals(first_seen: Ints, today: int) -> Mask:
    """The day's new jobs, with earlier days' until there are enough; never the window's first."""
    is_new: Mask = np.zeros(len(first_seen), bool)
    if (first_seen == today).any():
        start = int(first_seen[first_seen > 0].min())
        for day in range(today, max(start, today - POOLED_DAYS), -1):
            is_new |= first_seen == day
            if is_new.sum() >= _ENOUGH_JOBS:
                break
    return is_new


def _features(jobs: Jobs, is_new: Mask, groups: Ints, categories: list[str]) -> dict[str, Floats]:
    """Each feature's value for each job; NaN where a job takes no part."""
    features = {"share of unfamiliar title words": _unfamiliar_words(jobs, is_new, groups)}
    for appearance in map(Appearance, ("title", "body")):
        values = appearance.values(jobs, np.full(len(jobs), EVERY_FOLD))
        features |= dict(zip(appearance.names, values.T.astype(float), strict=True))
    for column in categories:
        numbers, names = jobs.category(column)
        features[f"{column} is missing"] = (numbers < 0).astype(float)
        for side in (is_new, ~is_new):
            uses = np.bincount(numbers[side & (numbers >= 0)])
            for number in np.argsort(-uses, kind="stable")[:_COMMONEST_VALUES]:
                features[f"{column} is “{names[number]}”"] = (numbers == number).astype(float)
    return features


def _unfamiliar_words(jobs: Jobs, is_new: Mask, groups: Ints) -> Floats:
    """The share of each title's words that half of the earlier employers never used.

    That half gets NaN. The other half shows what share is normal, to compare new jobs with.
    """
    titles = jobs.field("title").text
    is_reference = ~is_new & (groups % 2 == 0)
    is_unfamiliar = np.ones(len(titles.vocabulary))
    is_unfamiliar[titles.take(np.flatnonzero(is_reference)).tokens] = 0
    return np.where(is_reference, np.nan, ratio(titles.total(is_unfamiliar), titles.lengths))


def _effect_size(values: Floats, is_new: Mask, groups: Ints) -> Estimate | None:
    """The difference of the means over the deviation of both sides together."""
    is_known = ~np.isnan(values)
    sides = is_known & is_new, is_known & ~is_new
    if not all(side.any() for side in sides) or np.ptp(values[is_known]) < 1e-9:
        return None
    # The floor keeps the effect finite when each side is constant.
    variance = max(np.mean([values[side].var() for side in sides]), values[is_known].var() / 4)
    scaled = values / math.sqrt(variance)
    new, old = (ratio_of_sums(scaled[side], np.ones(side.sum()), groups[side]) for side in sides)
    # A few employers may all lack a rare value by chance, so the error has a floor too.
    new, old = (replace(mean, error=max(mean.error, mean.groups**-0.5)) for mean in (new, old))
    return new.minus(old)


def _alert(name: str, effect: Estimate, moved: int) -> str:
    most = f" It is the largest of {moved} such changes." if moved > 1 else ""
    how = "higher" if effect.value > 0 else "lower"
    return f"New jobs differ from earlier ones. One measure is clearly {how}: {name}.{most}"
