"""The search model's features: numeric ones (measures), and categorical ones (traits)."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features import numbers
from clicklens.ctr.features.columns import job_columns
from clicklens.ctr.features.group import MissingDataError
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.matching.keys import Groups, find
from clicklens.ctr.search.matching.match import MEASURES, Matcher
from clicklens.ctr.search.model import traits
from clicklens.ctr.search.views import Views, ordinals
from clicklens.ctr.text.words import Keys
from clicklens.settings import Settings
from clicklens.threads import lazy_kernel

FIT, AGE, POSITION = "fit to the query", "age", "position"

_AGE_KNOTS = np.log1p([0, 1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 120, 365])
_AGE_BANDS = np.array([0, 3, 10, 30])
_NUMBER_BANDS = (0.4, 0.6)  # places on its curve that separate low, usual and high values
_SHARE_KNOTS = np.linspace(0, 1, 5)
_CURVED = tuple(
    MEASURES.index(name)
    for name in ("title: share of the idf", "title: BM25", "body: BM25", "share of the title")
)
_IN_TITLE, _IN_BODY = (MEASURES.index(f"{f}: share of the words") for f in ("title", "body"))

FIT_COLUMNS = len(MEASURES) + len(_CURVED) * (len(_SHARE_KNOTS) - 1) + 2
VIEW_PARTS = [FIT] * FIT_COLUMNS + [AGE] * len(_AGE_KNOTS) + [POSITION]
"""For each measure of a view, the part of the logit to which it belongs."""
_VIEW_COLUMNS = len(VIEW_PARTS)


@dataclass(frozen=True)
class ScoredAds:
    """Training jobs, with the parts of the logit that the ad model gives each."""

    jobs: Jobs
    part_names: list[str]
    parts: Floats
    shifts: Floats
    """What to add to the first part, to get a logit that has not seen the job's own clicks."""

    def take(self, rows: Ints) -> "ScoredAds":
        return ScoredAds(self.jobs.take(rows), self.part_names, self.parts[rows], self.shifts[rows])

    def of_shown(self, views: Views) -> tuple["ScoredAds", Views]:
        """Only the ads that have a view, and the same views as rows of those."""
        shown, rows = np.unique(views.ad, return_inverse=True)
        return self.take(shown), replace(views, ad=rows)


@storable("described_ads")
@dataclass(frozen=True)
class DescribedAds:
    """What is known of some ads before any search."""

    index: WordIndex
    posted: Floats
    """The ordinal of the day of posting, or NaN."""
    trait_names: list[str]
    trait_keys: list[Keys]

    def traits(self, rows: Ints | slice) -> dict[str, Keys]:
        pairs = zip(self.trait_names, self.trait_keys, strict=True)
        return {
            name: keys[rows] if isinstance(rows, slice) else keys.take(rows, axis=0)
            for name, keys in pairs
        }

    @cached_property
    def groups(self) -> dict[str, Groups]:
        """The ads by their day of posting, and by each attribute that a search depends on."""
        groups = {AGE: Groups.of(self.posted)}
        for name, keys in self.traits(slice(None)).items():
            if traits.is_column(name) or name == "place word":
                groups[name] = Groups.of(keys.sum(axis=1))
        return groups


@storable("search_features")
@dataclass(frozen=True)
class SearchFeatures:
    matcher: Matcher
    numbers: list[NumberGroup]
    categories: list[str]
    context_columns: list[str]
    day: int
    """The ordinal of the last day of training."""
    undated: Keys
    first_seen: Floats
    """For each of the `undated` jobs, which have no day of posting: the day of its first view."""
    inherited: list[str]
    """The parts of the ad model's logit."""
    trained: Keys
    shifts: Floats
    """For each of the `trained` jobs, what takes its own clicks out of the ad model's logit."""
    places: list[str]
    """The categories that say where a job is, if the logs say where the searcher is."""
    knows_queries: bool
    context_values: dict[str, list[str]] = field(default_factory=dict)
    """The commonest values of each context column, for people to choose from."""

    @classmethod
    def learn(cls, ads: ScoredAds, views: Views, settings: Settings) -> "SearchFeatures":
        """From ads that each have at least one of the views."""
        jobs, curves, columns = ads.jobs, [], job_columns(ads.jobs, settings)
        for name in columns.numbers:
            with suppress(MissingDataError):  # the ad model says why
                curves.append(numbers.learn(name, jobs, settings.decimal_mark))
        first_seen = np.full(len(jobs), np.inf)
        np.minimum.at(first_seen, views.ad, views.day.astype(float))
        # An ad that was there on the first day may be of any age.
        first_seen[first_seen == views.day.min()] = np.nan
        keys, order = np.unique(traits.job_keys(jobs), return_index=True)
        is_undated = np.isnan(posting_days(jobs))[order]
        context = [name for name, labels in views.context.items() if any(labels.values)]
        return cls(
            Matcher.learn(jobs),
            curves,
            columns.categories,
            context,
            day=int(views.day.max()),
            undated=keys[is_undated],
            first_seen=first_seen[order][is_undated],
            inherited=ads.part_names,
            trained=keys,
            shifts=ads.shifts[order].astype(np.float32),
            places=columns.places if traits.SEARCHERS_PLACE in context else [],
            knows_queries=any(views.query.values),
            context_values={name: views.context[name].commonest() for name in context},
        )

    @property
    def ad_parts(self) -> list[str]:
        """For each of an ad's own measures, the part of the logit to which it belongs."""
        return [number.name for number in self.numbers for _ in number.columns] + self.inherited

    def describe(self, jobs: Jobs, parts: Floats, index: WordIndex) -> tuple[DescribedAds, Floats]:
        """The ads, and their own measures. `parts` are those of the ad model's logits."""
        found = traits.of_ads(jobs, self.categories)
        job = found["job"][:, 0]
        columns: list[Floats] = [np.zeros((len(jobs), 0))]
        for number in self.numbers:
            values, trait = number.column.read(jobs), traits.column(number.name)
            columns.append(number.curve.basis(values))
            edges = np.interp(_NUMBER_BANDS, number.curve.places, number.curve.knots)
            found[trait] = traits.bands(trait, np.append(-np.inf, edges), values)
        if self.inherited:
            places, was_trained = find(self.trained, job)
            columns += [parts[:, :1] + (self.shifts[places] * was_trained)[:, None], parts[:, 1:]]
        if self.places:
            found["place word"] = traits.place_words(jobs, self.places)
        posted = self._posted(jobs, job, index)
        return DescribedAds(index, posted, list(found), list(found.values())), np.hstack(columns)

    def of_views(self, ads: DescribedAds, views: Views) -> tuple[Floats, dict[str, Keys]]:
        """Rows x `VIEW_PARTS`, with NaN for what is unknown, and every trait of the views."""
        views = replace(views, query=self.matcher.spelled(views.query))
        match = self.matcher.measure(ads.index, views.ad, views.query)
        measures, levels = _expanded(match, np.maximum(views.day - ads.posted[views.ad], 0))
        measures[:, -1] = np.log(np.maximum(views.position, 1))
        found = ads.traits(views.ad)
        if "place word" in found:
            found["same place"] = traits.same_place(found["place word"], views)
        return measures, {
            **found,
            **traits.of_searches(views, self.context_columns),
            "age": traits.levels("age", len(_AGE_BANDS), levels[0]),
            "fit": traits.levels("fit", 3, levels[1]),
            "fit by field": traits.levels("fit by field", 9, levels[2]),
        }

    def _posted(self, jobs: Jobs, job: Keys, index: WordIndex) -> Floats:
        """An ad with text that was never seen, and has no date, is taken to be new."""
        has_text = index.lengths[:, :2].any(axis=1)
        guess = np.where(has_text, self.day + 1, np.nan)
        if len(self.undated):
            places, was_seen = find(self.undated, job)
            guess = np.where(was_seen, self.first_seen[places], guess)
        posted = posting_days(jobs)
        return np.where(np.isnan(posted), guess, posted)


def posting_days(jobs: Jobs) -> Floats:
    if "posted_at" not in jobs.attributes.column_names:
        return np.full(len(jobs), np.nan)
    return ordinals(jobs.attributes["posted_at"])


@lazy_kernel
def _expanded(match: Floats, age: Floats) -> tuple[Floats, Ints]:
    """The measures but the last, and each view's level of age, of fit and of fit by field, or -1.

    A ramp rises from 0 to 1 between two knots. The weights of a value's ramps are the steps of a
    piecewise-linear curve, so a penalty on them keeps it smooth.
    """
    measures, levels = np.full((len(age), _VIEW_COLUMNS), np.nan), np.full((3, len(age)), -1)

    def add_ramps(row: int, first: int, value: float, knots: Floats) -> int:
        for step in range(0 if np.isnan(value) else len(knots) - 1):
            risen = (value - knots[step]) / (knots[step + 1] - knots[step])
            measures[row, first + step] = min(max(risen, 0.0), 1.0)
        return first + len(knots) - 1

    for row in range(len(age)):
        at = match.shape[1]
        for copied in range(at):
            measures[row, copied] = match[row, copied]
        for column in _CURVED:
            at = add_ramps(row, at, match[row, column], _SHARE_KNOTS)
        in_title, in_body = match[row, _IN_TITLE], match[row, _IN_BODY]
        measures[row, at], measures[row, at + 1] = np.isnan(in_title), np.isnan(in_body)
        measures[row, add_ramps(row, at + 2, np.log1p(age[row]), _AGE_KNOTS)] = np.isnan(age[row])
        for edge in _AGE_BANDS:
            levels[0, row] += age[row] >= edge
        if not np.isnan(in_title):  # none, some or all of the query's words are there
            levels[1, row] = np.ceil(in_title) + np.floor(in_title)
            if not np.isnan(in_body):
                levels[2, row] = 3 * levels[1, row] + np.ceil(in_body) + np.floor(in_body)
    return measures, levels
