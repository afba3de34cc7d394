"""One factor of the search model: the chance of a click, or of an application after a click.

    logit = intercept + measures @ coef + effects

The effects are uncertain, and most of all for a new ad. The chance is the mean over that
uncertainty, which keeps new ads from being given too few clicks.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clicklens.ctr.ad.model.parts import RECORD, WORDING
from clicklens.ctr.arrays import Floats, Ints, logistic
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model.effects import Effects
from clicklens.ctr.search.model.features import FIT, VIEW_PARTS
from clicklens.ctr.search.model.wording import Wording
from clicklens.ctr.text.words import Keys

Traits = Mapping[str, Keys]


@storable("logit_step")
@dataclass(frozen=True)
class Step:
    """What clicks that are newer than the model tell of each ad's own effect."""

    shift: Floats
    variance_left: Floats
    """As a share of the variance before."""

    def take(self, rows: Ints | slice) -> "Step":
        return Step(self.shift[rows], self.variance_left[rows])


@storable("ad_terms")
@dataclass(frozen=True)
class AdTerms:
    """All of some ads' logits that does not depend on the search."""

    part_names: list[str]
    parts: Floats
    """Ads x `part_names`."""
    variance: Floats
    step: Step | None = field(default=None, metadata={"stored": False})


@dataclass(frozen=True)
class Prediction:
    logit: Floats
    deviation: Floats
    """How uncertain the logit is, apart from what all the ads of a search share."""
    shift: Floats
    """What the uncertainty adds to the logit of the mean chance."""
    parts: dict[str, Floats]
    """With the factor's intercept, they add up to the logit."""
    personal: Floats | float = 0.0
    """How much of the logit is due to the user's past."""

    @property
    def chance(self) -> Floats:
        return logistic(self.logit + self.shift)

    @property
    def reweighted(self) -> tuple[Floats, Floats]:
        """What the user model weighs anew: the whole logit, and the fit to the query.

        Users meet the ads that fit best again and again, which hides some of the fit's worth.
        """
        return self.logit + self.shift, self.parts[FIT]

    def chance_where(self, seen: Floats) -> Floats:
        """At positions that are seen with these chances, by the usual user.

        The user's past moves the odds of the product: one who clicks a lot also reads further.
        """
        usual, factor = (
            seen * logistic(self.logit - self.personal + self.shift),
            np.exp(self.personal),
        )
        chance: Floats = usual * factor / (1 + usual * (factor - 1))
        return chance

    def draw(self, random: np.random.Generator) -> Floats:
        """A chance from each ad's posterior: ranking by these is Thompson sampling."""
        return logistic(random.normal(self.logit, self.deviation))

    def take(self, rows: Ints) -> "Prediction":
        """Of one that no user's past has moved."""
        parts = {name: part[rows] for name, part in self.parts.items()}
        return Prediction(self.logit[rows], self.deviation[rows], self.shift[rows], parts)

    def plus(self, parts: dict[str, Floats]) -> "Prediction":
        move = sum(parts.values())
        return Prediction(self.logit + move, self.deviation, self.shift, self.parts | parts, move)


@storable("search_factor")
@dataclass(frozen=True)
class Factor:
    intercept: float
    coef: Floats
    """The weights of a view's measures, and then of an ad's own."""
    centre: Floats
    """Each measure's mean in training. An unknown value counts as that."""
    effects: list[Effects]
    wording: Wording | None = None

    @property
    def view_traits(self) -> set[str]:
        """The traits that a search needs."""
        return {trait for effects in self._view_effects for trait in effects.kind.traits}

    def of_ads(self, jobs: Jobs, measures: Floats, names: list[str], found: Traits) -> AdTerms:
        """`names` gives the part of the logit to which each of the ads' measures belongs."""
        own = slice(len(VIEW_PARTS), None)
        parts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(jobs)))
        weighted = np.nan_to_num(measures - self.centre[own]) * self.coef[own]
        for name, column in zip(names, weighted.T, strict=True):
            parts[name] += column
        if self.wording:
            parts[WORDING] += self.wording.logits(jobs, found["ad"][:, 0])
        variance, _ = _add_effects(parts, self._ad_effects, found, len(jobs))
        columns = np.array(list(parts.values())).reshape(len(parts), len(jobs))
        return AdTerms(list(parts), np.ascontiguousarray(columns.T), variance)

    def predict(self, ads: AdTerms, ad: Ints, measures: Floats, found: Traits) -> Prediction:
        """For views of the ads `ad`, with these measures and traits."""
        centred = measures - self.centre[: len(VIEW_PARTS)]
        centred[np.isnan(centred)] = 0
        names, weights = self._view_weights
        parts = dict(zip(ads.part_names, ads.parts[ad].T, strict=True))
        # Unlike a matrix product, einsum gives a row the same digits in any batch.
        for name, column in zip(names, np.einsum("ij,kj->ki", centred, weights), strict=True):
            parts[name] = parts.get(name, 0.0) + column
        own, shared = _add_effects(parts, self._view_effects, found, len(ad))
        variance = ads.variance[ad]
        if ads.step:
            parts[RECORD] = parts[RECORD] + ads.step.shift[ad]
            variance = variance * ads.step.variance_left[ad]
        own += variance
        logit = sum(parts.values(), np.full(len(ad), self.intercept))
        return Prediction(logit, np.sqrt(own), averaging_shift(logit, own + shared), parts)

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


def _add_effects(
    parts: dict[str, Floats], every: Iterable[Effects], found: Traits, rows: int
) -> tuple[Floats, Floats]:
    """Add to `parts`. The variances: of the ad's own effects, and of those that a search shares."""
    own, shared, zeros = np.zeros((3, rows))
    for effects in every:
        mean, variance = effects.of(found)
        parts[effects.kind.part] = parts.get(effects.kind.part, zeros) + mean
        total = shared if effects.kind.depends_on == "search" else own
        total += variance
    return own, shared
