"""What searchers expect of a title's terms: each term's click rate and its share of traffic.

A term's views are those under the queries that hold it. Where no queries are logged, they are
those of the jobs whose title holds it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import TrainingJobs, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import words
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings

_PRIOR_CLICKS = 20.0
_MOST_TERMS = 20_000


@storable("term_expectation")
@dataclass(frozen=True)
class TermExpectation:
    """`lifts` (a term's CTR over the overall CTR) and `shares` have a row for each fold."""

    terms: list[str]
    lifts: Floats
    shares: Floats

    @property
    def names(self) -> list[str]:
        kinds = ("click rate", "share of traffic")
        return [f"title terms' {how} {kind}" for how in ("summed", "mean") for kind in kinds]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    @cached_property
    def _by_cell(self) -> Floats:
        return np.column_stack([self.lifts.ravel() - 1, self.shares.ravel()])

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        title = jobs.field("title")
        held, size = title.text.entries(self._vocabulary), title.distinct_words
        # A column for each pair of fold and term.
        cells = folds.repeat(held.lengths) * len(self.terms) + held.columns
        own = held._replace(columns=cells.astype(np.int32), values=np.ones_like(held.values))
        excess, share = (own @ self._by_cell).T
        lift = size + excess  # an unknown term has a lift of 1, like one that a fold has not seen
        return np.array([lift, share, np.where(size, ratio(lift, size), 1), ratio(share, size)]).T


def term_expectation(training: TrainingJobs) -> TermExpectation:
    record, folds, weights = training.window.record, training.folds, training.weights
    per_view = weights * ratio(training.exposure, record.views)
    if record.by_query.views.nnz:
        queries = Text.of([words(query) for query in record.queries])
        asked = queries.take(np.unique(record.by_query.views.indices))
        terms = asked.commonest(_MOST_TERMS)
        holds = queries.counts(terms).sign()
        clicks = folds.totals(record.by_query.clicks, weights) @ holds
        seen = folds.totals(record.by_query.views, per_view) @ holds
    else:
        title = training.window.jobs.field("title").text
        terms = title.commonest(_MOST_TERMS, least_rows=2)
        holds = title.counts(terms).sign()
        clicks = folds.totals(holds, weights * record.clicks)
        seen = folds.totals(holds, per_view * record.views)
    all_clicks = folds.totals(sparse.csr_array(record.clicks[:, None]), weights)
    all_seen = folds.totals(sparse.csr_array(record.views[:, None]), per_view)
    shares = ratio(seen, all_seen)
    lifts = (_PRIOR_CLICKS + clicks) / (_PRIOR_CLICKS + shares * all_clicks)
    return TermExpectation(terms, lifts, shares)


def learn(training: TrainingJobs, settings: FeatureSettings) -> Continuous | None:
    if not settings.term_expectation:
        return None
    require_text(training.kept, "title")
    return Continuous.learn(
        "term expectation", term_expectation(training), training.kept, training.kept_folds
    )
