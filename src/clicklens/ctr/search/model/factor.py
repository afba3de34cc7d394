"""One factor of the search model: the chance of a click, or of an application after a click.

    logit = intercept + measures @ coef + effects

The effects are uncertain, and most of all for a new ad. The chance is the mean over that
uncertainty, which keeps new ads from being given too few clicks.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from clicklens.ctr.ad.model.parts import RECORD, WORDING
from clicklens.ctr.arrays import Floats, Ints, logistic
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model.effects import Effects
from clicklens.ctr.search.model.features import FIT, VIEW_PARTS
from clicklens.ctr.search.model.wording import Wording
from clicklens.ctr.text.words import Keys
from clicklens.threads import lazy_kernel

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

    @cached_property
    def total(self) -> Floats:
        """The sum of the parts and the step, in few bytes."""
        total = self.parts @ np.ones(len(self.part_names)) + (self.step.shift if self.step else 0)
        return np.asarray(total, np.float32)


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

    def draw(self, luck: Floats) -> Floats:
        """A chance from each ad's posterior, for standard normal `luck`: Thompson sampling."""
        return logistic(self.logit + self.deviation * luck)

    def take(self, rows: Ints) -> "Prediction":
        """Of one that no user's past has moved."""
        parts = {name: part[rows] for name, part in self.parts.items()}
        return Prediction(self.logit[rows], self.deviation[rows], self.shift[rows], parts)

    def plus(self, parts: dict[str, Floats]) -> "Prediction":
        move = reduce(np.add, parts.values())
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
        return {trait for effects in self.view_effects for trait in effects.kind.traits}

    def of_ads(self, jobs: Jobs, measures: Floats, names: list[str], found: Traits) -> AdTerms:
        """`names` gives the part of the logit to which each of the ads' measures belongs."""
        own = slice(len(VIEW_PARTS), None)
        every = [*names, *[WORDING] * bool(self.wording)]
        parts, table = _zeros([*every, *(one.kind.part for one in self._ad_effects)], len(jobs))
        _add_measures(table, _places(parts, names), measures, self.centre[own], self.coef[own])
        if self.wording:
            parts[WORDING] += self.wording.logits(jobs, found["ad"][:, 0])
        variance = np.zeros(len(jobs))
        for effects in self._ad_effects:
            effects.add_to(parts[effects.kind.part], variance, found)
        return AdTerms(list(parts), np.ascontiguousarray(table.T), variance)

    def predict(self, ads: AdTerms, ad: Ints, measures: Floats, found: Traits) -> Prediction:
        """For views of the ads `ad`, with these measures and traits."""
        parts, table = _zeros([*ads.part_names, *self._view_parts], len(ad))
        table[: len(ads.part_names)] = ads.parts.take(ad, axis=0).T
        _add_measures(table, _places(parts, VIEW_PARTS), measures, self.centre, self.coef)
        own, shared = ads.variance[ad], np.zeros(len(ad))  # all of a search's ads share the second
        if ads.step:
            parts[RECORD] += ads.step.shift[ad]
            own *= ads.step.variance_left[ad]
        for effects in self.view_effects:
            variance = shared if effects.kind.depends_on == "search" else own
            effects.add_to(parts[effects.kind.part], variance, found)
        logit = sum(parts.values(), np.full(len(ad), self.intercept))  # in one order in any batch
        return Prediction(logit, np.sqrt(own), averaging_shift(logit, own + shared), parts)

    def add_measures(self, logits: Floats, measures: Floats) -> None:
        """Add what the views' measures are worth. One that is NaN adds nothing."""
        _add_measures(
            logits[None], np.zeros(len(VIEW_PARTS), int), measures, self.centre, self.coef
        )

    @cached_property
    def _view_parts(self) -> list[str]:
        return list(dict.fromkeys([*VIEW_PARTS, *(one.kind.part for one in self.view_effects)]))

    @cached_property
    def _ad_effects(self) -> list[Effects]:
        return [effects for effects in self.effects if effects.kind.depends_on == "ad"]

    @cached_property
    def view_effects(self) -> list[Effects]:
        return [effects for effects in self.effects if effects.kind.depends_on != "ad"]


def averaging_shift(logit: Floats, variance: Floats) -> Floats:
    """What to add to a normal logit's mean, so that its logistic is the mean of the logistic.

    It is variance / 2 for rare clicks, as for a lognormal, and shrinks the logit about zero.
    """
    shift: Floats = -variance / 2 * np.tanh(logit / (2 + variance / 2))
    return shift


def _zeros(names: list[str], rows: int) -> tuple[dict[str, Floats], Floats]:
    """A part for each distinct name, and the table whose rows they are."""
    distinct = dict.fromkeys(names)
    table = np.zeros((len(distinct), rows))
    return dict(zip(distinct, table, strict=True)), table


def _places(parts: dict[str, Floats], names: list[str]) -> Ints:
    place = dict(zip(parts, range(len(parts)), strict=True))
    return np.fromiter(map(place.get, names), int, len(names))


@lazy_kernel
def _add_measures(
    table: Floats, places: Ints, measures: Floats, centre: Floats, coef: Floats
) -> None:
    """Add each weighted measure to the row of the table that `places` names."""
    for row in range(len(measures)):
        for column, place in enumerate(places):
            if not np.isnan(measures[row, column]):
                table[place, row] += (measures[row, column] - centre[column]) * coef[column]
