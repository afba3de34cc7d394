"""The search model: the chance that this ad is clicked for this query, now.

    chance = seen(position) x logistic(intercept + measures @ coef + wording + effects)

The effects are uncertain, and most of all for a new ad. The chance is the mean over that
uncertainty, which keeps new ads from being given too few clicks.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, blocks, logistic
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import pack, storable
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.matching.index import FIELDS, WordIndex
from clicklens.ctr.search.model.effects import WORDING, Effects
from clicklens.ctr.search.model.features import VIEW_PARTS, DescribedAds, SearchFeatures
from clicklens.ctr.search.model.wording import Wording
from clicklens.ctr.search.views import Views
from clicklens.ctr.text.words import Keys


@storable("prepared_ads")
@dataclass(frozen=True)
class PreparedAds:
    """Ads with all of their score that does not depend on the search."""

    described: DescribedAds
    part_names: list[str]
    parts: Floats
    """Ads x `part_names`: parts of the logit."""
    variance: Floats

    @property
    def index(self) -> WordIndex:
        return self.described.index


@dataclass(frozen=True)
class SearchPrediction:
    chance: Floats
    """It includes the chance of being seen, where a position is given."""
    logit: Floats
    deviation: Floats
    """How uncertain the logit is, apart from what all the ads of a search share."""
    parts: dict[str, Floats]
    """With the model's intercept, they add up to the logit."""

    def draw(self, random: np.random.Generator) -> Floats:
        """A chance, if seen, from each ad's posterior: ranking by these is Thompson sampling."""
        return logistic(random.normal(self.logit, self.deviation))


@storable("search_model")
@dataclass(frozen=True)
class SearchModel:
    features: SearchFeatures
    intercept: float
    coef: Floats
    """The weights of a view's measures, and then of an ad's own."""
    centre: Floats
    """Each measure's mean in training. An unknown value counts as that."""
    wording: Wording | None
    effects: list[Effects]
    position: PositionCurve

    def save(self, folder: Path) -> None:
        pack(self, folder, "search")

    @property
    def day(self) -> date:
        return date.fromordinal(self.features.day)

    @property
    def context_columns(self) -> list[str]:
        return self.features.context_columns

    @property
    def columns_read(self) -> list[str]:
        """The columns of the jobs file that it reads, beside the title and the description."""
        numbers = [number.name for number in self.features.numbers]
        return [*FIELDS[2:], "posted_at", *self.features.categories, *numbers]

    def prepare(self, jobs: Jobs, index: WordIndex | None = None) -> PreparedAds:
        """`index` must hold the words of the queries to come; by default it holds every word."""
        ads, measures = self.features.describe(jobs, WordIndex.of(jobs) if index is None else index)
        found, own = ads.traits(slice(None)), slice(len(VIEW_PARTS), None)
        parts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(jobs)))
        weighted = np.nan_to_num(measures - self.centre[own]) * self.coef[own]
        for name, column in zip(self.features.ad_parts, weighted.T, strict=True):
            parts[name] += column
        if self.wording:
            parts[WORDING] += self.wording.logits(jobs, found["ad"][:, 0])
        variance, _ = _add_effects(parts, self._ad_effects, found, len(jobs))
        used = {trait for effects in self._view_effects for trait in effects.kind.traits}
        kept = [name for name in found if name in used]
        ads = replace(ads, trait_names=kept, trait_keys=[found[name] for name in kept])
        columns = np.array(list(parts.values())).reshape(len(parts), len(jobs))
        return PreparedAds(ads, list(parts), np.ascontiguousarray(columns.T), variance)

    def predict(self, ads: PreparedAds, views: Views) -> SearchPrediction:
        measures, found = self.features.of_views(ads.described, views)
        measures -= self.centre[: len(VIEW_PARTS)]
        measures[np.isnan(measures)] = 0
        names, weights = self._view_weights
        parts = dict(zip(ads.part_names, ads.parts[views.ad].T, strict=True))
        # Unlike a matrix product, einsum gives a row the same digits in any batch.
        for name, column in zip(names, np.einsum("ij,kj->ki", measures, weights), strict=True):
            parts[name] = parts.get(name, 0.0) + column
        own, shared = _add_effects(parts, self._view_effects, found, len(views))
        own += ads.variance[views.ad]
        logit = sum(parts.values(), np.full(len(views), self.intercept))
        if_seen = logistic(logit + averaging_shift(logit, own + shared))
        seen = chance_seen(self.position, views.position)
        return SearchPrediction(seen * if_seen, logit, np.sqrt(own), parts)

    def chances(self, ads: PreparedAds, views: Views) -> Floats:
        """`predict(...).chance` for any number of views, in little memory."""
        return np.concatenate(
            [self.predict(ads, views.take(rows)).chance for rows in blocks(len(views))]
        )

    @cached_property
    def _view_weights(self) -> tuple[list[str], Floats]:
        names = list(dict.fromkeys(VIEW_PARTS))
        belongs = np.array(names)[:, None] == np.array(VIEW_PARTS)
        return names, belongs * self.coef[: len(VIEW_PARTS)]

    @cached_property
    def _ad_effects(self) -> list[Effects]:
        return [effects for effects in self.effects if effects.kind.depends_on == "ad"]

    @cached_property
    def _view_effects(self) -> list[Effects]:
        return [effects for effects in self.effects if effects.kind.depends_on != "ad"]


def averaging_shift(logit: Floats, variance: Floats) -> Floats:
    """What to add to a normal logit's mean, so that its logistic is the mean of the logistic.

    It is variance / 2 for rare clicks, as for a lognormal, and shrinks the logit about zero.
    """
    shift: Floats = -variance / 2 * np.tanh(logit / (2 + variance / 2))
    return shift


def chance_seen(curve: PositionCurve, position: Ints) -> Floats:
    seen: Floats = curve.seen[np.minimum(np.maximum(position, 1), len(curve.seen)) - 1]
    return np.minimum(seen, 1)


def _add_effects(
    parts: dict[str, Floats], every: Iterable[Effects], found: Mapping[str, Keys], rows: int
) -> tuple[Floats, Floats]:
    """Add to `parts`. The variances: of the ad's own effects, and of those that a search shares."""
    own, shared, zeros = np.zeros((3, rows))
    for effects in every:
        mean, variance = effects.of(found)
        parts[effects.kind.part] = parts.get(effects.kind.part, zeros) + mean
        total = shared if effects.kind.depends_on == "search" else own
        total += variance
    return own, shared
