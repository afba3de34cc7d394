"""One score from what a user would watch, and how they would rate it.

Finding top ratings in the whole catalogue asks for the chance of watching times the chance of
loving. Ordering what was watched asks for the expected gain alone, and a weighted sum of the two
gives up one task for the other. But the first task needs the watch rate only to decide which items
make the list, and hardly their order. So, with g the expected gain (`taste`, standardised):

    appeal = log(watch rate) + tilt · g            the watch rate is that of `hpf`
    margin = appeal − the user's cut               `shortlist` unrated items lie above the cut
    score  = g + (lift + SLOPE · margin, if the margin is positive)

On the shortlist and off it, the order is nearly that of g. Tilt and lift are chosen on validation,
to make the smaller of its two leads, over `hpf` and over `ccd`, as sure as can be.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from clicklens.progress import no_progress
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.recsys.metrics import NDCG, TOP_PRECISION, per_user
from clicklens.recsys.models.base import Factorization, Fit, Recommender, Training
from clicklens.recsys.models.ccd import Ccd
from clicklens.recsys.models.hpf import Hpf
from clicklens.recsys.models.taste import Taste
from clicklens.recsys.ranking import map_blocks, rank, unrated_scores
from clicklens.settings.recsys import HybridSettings

SLOPE = 0.15
# The first of each stands in where there is nothing to validate on.
TILTS, LIFTS = (2.0, 1.25, 3.0, 5.0), (1.0, 0.5, 2.0)
MOST_VALIDATION_USERS = 8000


@dataclass(frozen=True)
class Hybrid(Recommender):
    summary = "A Poisson shortlist, ordered by a Gaussian model of taste"
    family = "hybrid"
    predicts_stars = False
    validates = True
    builds_on = ("hpf", "ccd")
    search: ClassVar = {"factors": (8, 16, 24, 40, 64)}

    watch_users: Floats
    watch_items: Floats
    taste_users: Floats
    taste_items: Floats
    tilt_and_lift: Floats
    cuts: Floats

    @classmethod
    def fit(cls, training: Training, settings: HybridSettings) -> Fit[Self]:
        quiet = replace(training, progress=no_progress)
        hpf = training.settings_of["hpf"].model_copy(update={"sweeps": settings.watch_sweeps})
        watch = Hpf.fit(quiet, hpf)
        parts = watch.model.user_factors, watch.model.item_factors
        parts_and_taste = *parts, *_fit_taste(training, watch.model, settings)
        unblended = cls(*parts_and_taste, np.zeros(2), np.zeros(0))
        tilts = TILTS if settings.tilt is None else (settings.tilt,)
        lifts = LIFTS if settings.lift is None else (settings.lift,)
        blends = unblended._blends(training.ratings, settings.shortlist, tilts, lifts)
        if training.validation is None:
            return Fit(next(blends))
        rival = Ccd.fit(quiet, training.settings_of["ccd"]).model
        contest = Contest(training.ratings, training.validation, watch.model, rival)
        best = max(blends, key=contest.smaller_lead)
        tilt, lift = best.tilt_and_lift.tolist()
        return Fit(best, {"watch_sweeps": watch.chosen["sweeps"], "tilt": tilt, "lift": lift})

    def scores(self, users: Integers) -> Floats:
        gain, margin = self._gain_and_appeal(users)
        margin -= self.cuts[users, None]
        gain += (margin > 0) * (float(self.tilt_and_lift[1]) + SLOPE * margin)
        return gain

    def _gain_and_appeal(self, users: Integers) -> tuple[Floats, Floats]:
        gain = self.taste_users[users] @ self.taste_items.T
        appeal = np.log(self.watch_users[users] @ self.watch_items.T)
        appeal += float(self.tilt_and_lift[0]) * gain
        return gain, appeal

    def _blends(
        self, known: RatingMatrix, shortlist: int, tilts: Sequence[float], lifts: Sequence[float]
    ) -> Iterator[Self]:
        for tilt in tilts:
            cuts = replace(self, tilt_and_lift=np.array([tilt, 0]))._find_cuts(known, shortlist)
            for lift in lifts:
                yield replace(self, tilt_and_lift=np.array([tilt, lift]), cuts=cuts)

    def _find_cuts(self, known: RatingMatrix, shortlist: int) -> Floats:
        """For each user, an appeal between the last item on the shortlist and the first off it."""
        users, items = known.shape
        first_on = max(items - shortlist, 0)

        def cut(block: Integers) -> Floats:
            appeal = unrated_scores(lambda some: self._gain_and_appeal(some)[1], known, block)
            appeal.partition(first_on, axis=1)
            on = appeal[:, first_on:]
            lowest_on = on.min(axis=1, where=on > -np.inf, initial=on.max(initial=0))
            highest_off = appeal[:, :first_on].max(axis=1, initial=-np.inf)
            return np.asarray((lowest_on + np.maximum(highest_off, lowest_on - 1)) / 2)

        return np.concatenate(list(map_blocks(cut, np.arange(users), items)))


class Contest:
    """The two comparisons that a blend must win, on the validation ratings."""

    def __init__(
        self, known: RatingMatrix, validation: RatingMatrix, hpf: Recommender, ccd: Recommender
    ) -> None:
        stride = -(-np.count_nonzero(validation.per_user) // MOST_VALIDATION_USERS)
        judges = np.flatnonzero(validation.per_user)[::stride]
        self._known, self._validation = known, validation.where(np.isin(validation.users, judges))
        self._to_beat = self._judge(hpf)[0], self._judge(ccd)[1]

    def smaller_lead(self, model: Recommender) -> float:
        """In standard errors of the users' paired differences."""
        pairs = zip(self._judge(model), self._to_beat, strict=True)
        return min(itertools.starmap(_lead, pairs))

    def _judge(self, model: Recommender) -> list[Floats]:
        ranking = rank(model.scores, self._known, self._validation)
        return [per_user(metric, ranking, self._validation) for metric in (TOP_PRECISION, NDCG)]


def _lead(ours: Floats, theirs: Floats) -> float:
    """Infinite where no user can tell them apart, so that the other comparison decides."""
    differences = (ours - theirs)[~np.isnan(ours)]
    if not differences.any():
        return np.inf
    return float(differences.mean() * np.sqrt(len(differences)) / (differences.std() + 1e-12))


def _fit_taste(
    training: Training, watch: Factorization, settings: HybridSettings
) -> tuple[Floats, Floats]:
    gains = np.exp2(training.ratings.stars)
    standardised = (gains - gains.mean()) / (gains.std() or 1)
    ratings = replace(training.ratings, stars=standardised)
    taste = Taste(ratings, watch, settings.factors, training.seed)
    for sweep in range(1, settings.sweeps + 1):
        taste.sweep()
        training.progress(sweep, settings.sweeps)
    return taste.factors()
