"""The logged views as columns for the solver: measures first, then each kind of effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, blocks, in_threads
from clicklens.ctr.search.matching.match import MEASURES
from clicklens.ctr.search.model.effects import EffectKind
from clicklens.ctr.search.model.features import VIEW_PARTS, DescribedAds, SearchFeatures
from clicklens.ctr.search.training.shrinkage import EffectColumns
from clicklens.ctr.search.views import LoggedViews
from clicklens.ctr.text.words import Keys
from clicklens.optim import Design

# Weak priors: the deviation of the weight for one deviation of a match measure, and for any other
# column, which is a step of a curve or a flag.
_MATCH_SIGMA, _STEP_SIGMA = 0.1, 0.25
_LEAST_SAMPLED_ROWS = 3  # for each pair of ad and query, on average


@dataclass(frozen=True)
class MeasureColumns:
    """Rows x measures, less their `centre`, and the prior deviation of each one's weight."""

    values: Floats
    centre: Floats
    sigmas: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "MeasureColumns":
        """Centres `values` in place, and puts 0 for NaN."""
        centre, deviation = np.zeros((2, values.shape[1]))
        for at, column in enumerate(values.T):
            is_known = ~np.isnan(column)
            if total := weights.sum(where=is_known):
                centre[at] = (weights * column).sum(where=is_known) / total
            column[:] = np.where(is_known, column - centre[at], 0)
            deviation[at] = np.sqrt(np.average(column**2, weights=weights))
        is_match = np.arange(len(centre)) < len(MEASURES)
        sigmas = np.where(is_match, _MATCH_SIGMA / deviation.clip(min=0.1), _STEP_SIGMA)
        return cls(values, centre, sigmas)

    def design(self, effects: list[EffectColumns]) -> Design:
        nothing = sparse.csc_array((len(self.values), 0), dtype=np.float32)
        return Design(self.values, sparse.hstack([nothing, *(e.matrix for e in effects)], "csc"))


def search_columns(
    features: SearchFeatures,
    described: tuple[DescribedAds, Floats],
    logged: LoggedViews,
    kinds: Sequence[EffectKind],
) -> tuple[MeasureColumns, list[EffectColumns]]:
    """`described` is what `features.describe` gave for the views' ads."""
    views, (ads, own) = logged.views, described
    values = np.empty((len(views), len(VIEW_PARTS) + own.shape[1]), np.float32, order="F")

    def fill(rows: slice) -> dict[int, Keys]:
        measures, found = features.of_views(ads, views.take(rows))
        values[rows, : len(VIEW_PARTS)] = measures
        values[rows, len(VIEW_PARTS) :] = own[views.ad[rows]]
        keys = enumerate(kind.keys(found) for kind in kinds)
        return {at: np.broadcast_to(one, (len(measures), one.shape[1])) for at, one in keys}

    by_block = in_threads(fill, blocks(len(views)))

    def columns(at: int) -> EffectColumns:
        keys = np.concatenate([block.pop(at) for block in by_block])
        return EffectColumns.of(kinds[at], kinds[at].first_sigma, keys)

    effects = [one for one in in_threads(columns, range(len(kinds))) if _can_learn(one, logged)]
    return MeasureColumns.of(values, logged.shown), effects


def _can_learn(columns: EffectColumns, logged: LoggedViews) -> bool:
    """A sample keeps every click and few other views, so a narrow effect would fit its noise.

    The sample is even over each ad's queries, but not over its positions.
    """
    traits, values = columns.kind.traits, len(columns.known)
    if logged.is_sample and traits == ["ad", "position"]:
        return False
    if logged.is_sample and traits == ["ad", "query"]:
        return 0 < values <= len(logged) / _LEAST_SAMPLED_ROWS
    return values > 0
