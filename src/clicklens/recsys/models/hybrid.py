"""One score from how a user would rate an item, and how likely they are to watch it.

    score = taste + watch_weight x log(max(watch, 0) + FLOOR)
    watch = ease_share x ease + (1 − ease_share) x ials        each with a root mean square of 1

Taste is the rating that `bmf` expects, in standard deviations of all ratings. Ordering the items
that a user did watch asks for taste alone. Finding top ratings in the whole catalogue asks for the
watch score too. The logarithm serves both: it falls steeply for items that the user will hardly
watch, whose order is seldom tested, and is nearly flat among the likely ones.

Both weights are chosen on validation. `ease_share` is the one that ranks best. `watch_weight`
maximises the hybrid's smallest lead, in standard errors: over `hpf` at several list lengths, and
over `ccd` on the tested items. With implicit feedback, the score is the watch score alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clicklens.progress import no_progress
from clicklens.recsys.formulas import figure, measure
from clicklens.recsys.grid import Axis, HillClimb
from clicklens.recsys.matrix import Floats, Integers
from clicklens.recsys.metrics import NDCG, Metric, ranking_goal
from clicklens.recsys.models.base import Fit, Recommender, Training, UnsuitableDataError
from clicklens.recsys.models.bmf import Bmf
from clicklens.recsys.models.ccd import Ccd
from clicklens.recsys.models.ease import Ease
from clicklens.recsys.models.hpf import Hpf
from clicklens.recsys.models.ials import Ials
from clicklens.recsys.ranking import Fold
from clicklens.settings.recsys import BmfSettings, HybridSettings

FLOOR = 0.25
AXES = {
    "ease_share": Axis((0, 0.25, 0.5, 0.75, 1), 0.5, is_whole_range=True),
    "watch_weight": Axis.around(0.35, 1.15, steps=12),
}
COMPARED_LENGTHS = (5, 10, 30, 100, 250)
_SAMPLED_USERS = 256


@dataclass(frozen=True)
class Hybrid(Recommender):
    summary = "a blend of how much a user would like something and how likely they are to choose it"
    family = "hybrid"
    code_version = 2
    predicts_stars = False
    validates = True
    builds_on = ("ease", "ials", "hpf", "ccd")

    ials: Ials
    ease: Ease | None
    taste: Bmf | None
    scales: Floats
    """The root mean squares of the scores of `ials` and `ease`, and the ratings' deviation."""
    ease_share: float
    watch_weight: float

    @classmethod
    def fit(cls, training: Training, settings: HybridSettings) -> Fit[Self]:
        model, fold = cls._of_parts(training, settings), training.validation
        if fold is None:
            return Fit(model)
        chosen: dict[str, float] = {}
        if model.ease is not None and settings.ease_share is None:
            watch, goal = replace(model, taste=None), ranking_goal(fold)
            chosen |= _choose(watch, "ease_share", lambda blend: figure(blend, fold, goal))
            model = replace(model, ease_share=chosen["ease_share"])
        if model.taste is not None and settings.watch_weight is None:
            chosen |= _choose(model, "watch_weight", _lead_over_baselines(training, fold))
            model = replace(model, watch_weight=chosen["watch_weight"])
        edges = [name for name, value in chosen.items() if AXES[name].is_edge(value)]
        return Fit(model, chosen, edges=edges)

    @classmethod
    def _of_parts(cls, training: Training, settings: HybridSettings) -> Self:
        ratings, tuned = training.ratings, training.settings_of
        if "ease" not in tuned and not ratings.is_graded:
            raise UnsuitableDataError(
                "without ease, and without ratings that differ, it would be ials"
            )
        ials = Ials.fit(training, tuned["ials"]).model
        ease = Ease.fit(training, tuned["ease"]).model if "ease" in tuned else None
        sizes = BmfSettings(factors=settings.factors, sweeps=settings.sweeps)
        taste = Bmf.fit(training, sizes).model if ratings.is_graded else None
        some = np.arange(0, ratings.shape[0], max(1, ratings.shape[0] // _SAMPLED_USERS))
        scales = [np.sqrt(np.mean(part.scores(some) ** 2)) or 1 for part in (ials, ease or ials)]
        share = AXES["ease_share"].start if settings.ease_share is None else settings.ease_share
        weight = settings.watch_weight or AXES["watch_weight"].start
        return cls(ials, ease, taste, np.array([*scales, ratings.stars.std()]), share, weight)

    def scores(self, users: Integers) -> Floats:
        return self._blend(lambda part: part.scores(users))

    def scores_of(self, users: Integers, items: Integers) -> Floats:
        return self._blend(lambda part: part.scores_of(users, items))

    def scores_of_new_user(self, items: Integers, stars: Floats) -> Floats:
        return self._blend(lambda part: part.scores_of_new_user(items, stars))

    def _blend(self, scores_by: Callable[[Recommender], Floats]) -> Floats:
        share = 0.0 if self.ease is None else float(self.ease_share)
        watch = scores_by(self.ials)
        watch *= (1 - share) / float(self.scales[0])
        if self.ease is not None:
            watch += share / float(self.scales[1]) * scores_by(self.ease)
        if self.taste is None:
            return watch
        taste = scores_by(self.taste) / float(self.scales[2])
        blend: Floats = taste + float(self.watch_weight) * np.log(np.maximum(watch, 0) + FLOOR)
        return blend


def _choose(model: Hybrid, name: str, merit: Callable[[Hybrid], float]) -> dict[str, float]:
    climb = HillClimb({name: AXES[name]})
    while points := climb.neighbours():
        change: dict[str, Any] = climb.settings(points[0])
        climb.record(points[0], merit(replace(model, **change)))
    return climb.settings(climb.best)


def _lead_over_baselines(training: Training, fold: Fold) -> Callable[[Hybrid], float]:
    """A function that gives a blend's smallest lead over `hpf` and `ccd`, in standard errors."""
    quiet = replace(training, validation=None, progress=no_progress)
    precisions = [Metric("precision", "all", "top", k) for k in COMPARED_LENGTHS]
    to_beat = [
        *measure(Hpf.fit(quiet, training.settings_of["hpf"]).model, fold, precisions),
        *measure(Ccd.fit(quiet, training.settings_of["ccd"]).model, fold, [NDCG]),
    ]
    return lambda blend: min(map(_lead, measure(blend, fold, [*precisions, NDCG]), to_beat))


def _lead(ours: Floats, theirs: Floats) -> float:
    """Infinite where no user can tell them apart, so that the other comparisons decide."""
    differences = (ours - theirs)[~np.isnan(ours)]
    if not differences.any():
        return np.inf
    return float(differences.mean() * np.sqrt(len(differences)) / (differences.std() + 1e-12))
