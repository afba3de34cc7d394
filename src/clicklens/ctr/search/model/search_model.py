"""The search model: the chance that this user clicks this ad for this query, and then applies.

    p(click)       = seen(position) x the first factor
    p(application) = p(click) x the second factor

Both factors build on the ad model's logit. The user model then moves them by the user's history.
"""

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
from clicklens.ctr.search.model import traits
from clicklens.ctr.search.model.factor import AdTerms, Factor, Prediction
from clicklens.ctr.search.model.features import DescribedAds, SearchFeatures
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.profiles import Profiles
from clicklens.ctr.search.users.user_model import UserModel
from clicklens.ctr.search.views import Views


@storable("prepared_ads")
@dataclass(frozen=True)
class PreparedAds:
    """Ads with all of their score that does not depend on the search."""

    described: DescribedAds
    terms: list[AdTerms]
    """One for each factor."""
    profiles: Profiles | None

    @property
    def index(self) -> WordIndex:
        return self.described.index


@storable("search_model")
@dataclass(frozen=True)
class SearchModel:
    features: SearchFeatures
    factors: list[Factor]
    """That of clicks and, if applications are logged, that of applications."""
    position: PositionCurve
    users: UserModel | None = None

    def save(self, folder: Path) -> None:
        pack(self, folder, "search")

    @property
    def day(self) -> date:
        return date.fromordinal(self.features.day)

    @property
    def knows_applications(self) -> bool:
        return len(self.factors) > 1

    @property
    def context_columns(self) -> list[str]:
        return self.features.context_columns

    @property
    def columns_read(self) -> list[str]:
        """The columns of the jobs file that it reads, beside the title and the description."""
        numbers = [name for one in self.features.numbers for name in one.column.columns_read]
        return [*FIELDS[2:], "posted_at", *self.features.categories, *numbers]

    def unknown_values(self, column: str, values: list[str]) -> list[str]:
        """Those values of one of the `context_columns` that no view had in training."""
        known = self._known_keys.get(traits.context(column), set())
        pairs = zip(values, traits.context_keys(column, values).tolist(), strict=True)
        return [value for value, key in pairs if value and key not in known]

    @cached_property
    def _known_keys(self) -> dict[str, set[int]]:
        names, effects = set(map(traits.context, self.context_columns)), self.factors[0].effects
        return {one.kind.name: set(one.known.tolist()) for one in effects if one.kind.name in names}

    def having(self, users: UserModel | None) -> "SearchModel":
        return replace(self, users=users)

    def prepare(self, jobs: Jobs, parts: Floats, index: WordIndex | None = None) -> PreparedAds:
        """`parts` are those of the ad model's logits.

        `index` must hold the words of the queries to come. By default it holds every word.
        """
        index = WordIndex.of(jobs) if index is None else index
        ads, measures = self.features.describe(jobs, parts, index)
        found, names = ads.traits(slice(None)), self.features.ad_parts
        terms = [factor.of_ads(jobs, measures, names, found) for factor in self.factors]
        profiles = None
        if self.users:
            profiles = self.users.profiler.profiles(jobs, found, self.rates(terms))
        used = set().union(*(factor.view_traits for factor in self.factors))
        used |= {"place word"} if "same place" in used else set()
        kept = [name for name in found if name in used]
        ads = replace(ads, trait_names=kept, trait_keys=[found[name] for name in kept])
        return PreparedAds(ads, terms, profiles)

    def rates(self, terms: list[AdTerms]) -> list[Floats]:
        """For each factor, the ads' chances in an average search."""
        pairs = zip(self.factors, terms, strict=True)
        return [logistic(factor.intercept + own.parts.sum(axis=1)) for factor, own in pairs]

    def predict(
        self, ads: PreparedAds, views: Views, pasts: Pasts | None = None
    ) -> list[Prediction]:
        """One for each factor. The chance of a click is that of an ad which is seen."""
        described = self.features.of_views(ads.described, views)
        pairs = zip(self.factors, ads.terms, strict=True)
        predictions = [factor.predict(terms, views.ad, *described) for factor, terms in pairs]
        return self.personalise(predictions, ads, views.ad, pasts)

    def personalise(
        self, predictions: list[Prediction], ads: PreparedAds, ad: Ints, pasts: Pasts | None
    ) -> list[Prediction]:
        """A stranger's predictions for views of the ads `ad`, moved by each view's past."""
        if not (pasts and self.users and ads.profiles):
            return predictions
        logits = [one.reweighted for one in predictions]
        moves = self.users.moves(ads.profiles.take(ad), pasts, self.position, logits)
        return [one.plus(parts) for one, parts in zip(predictions, moves, strict=True)]

    def chances(self, ads: PreparedAds, views: Views, pasts: Pasts | None = None) -> Floats:
        """Factors x views, in little memory. A click's includes the chance of being seen."""
        by_block = []
        for rows in blocks(len(views)):
            own = views.take(rows)
            click, *others = self.predict(ads, own, pasts and pasts.take(rows))
            seen = self.position.chance_seen(own.position)
            by_block.append([click.chance_where(seen), *(one.chance for one in others)])
        return np.concatenate(by_block, axis=1)
