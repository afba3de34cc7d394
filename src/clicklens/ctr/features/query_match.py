"""How well an ad answers the popular queries that share a word with its title.

Each measure is averaged over a query's words, and then over those queries, weighted by traffic.
That amounts to an expectation under one distribution of query words per job, its `demand`. The
query words that are absent from a field have a closed-form sum, so only those present cost time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Mask, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import MissingDataError, TrainingJobs, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import Field, words
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings

LAMBDA = 0.5  # Jelinek-Mercer: the collection's share
DELTA = 0.7  # absolute discount
_MEASURES = ("term frequency", "tf-idf", "Jelinek-Mercer", "Dirichlet", "absolute discount")


@storable("word_collection", alias="Collection")
@dataclass(frozen=True)
class Collection:
    """The statistics of one field over the training jobs, for each query word."""

    field: str
    probability: Floats
    idf: Floats
    mean_length: float

    @classmethod
    def learn(cls, field: str, text: Text, query_words: list[str]) -> "Collection":
        counts = text.counts(query_words)
        jobs_with = np.bincount(counts.indices, minlength=len(query_words))
        probability = (counts.sum(axis=0, dtype=float) + 0.5) / (len(text.tokens) + 1)
        idf = np.log((len(text) + 1) / (jobs_with + 1))
        return cls(field, probability, idf, float(text.lengths.mean()))

    def measure(self, field: Field, query_words: Vocabulary, demand: "Demand") -> list[Floats]:
        """The five `_MEASURES`. An empty field has the collection's probabilities."""
        text = field.text
        held = text.entries(query_words)
        share = demand.at(held.rows, held.columns)
        is_asked = share > 0
        row, word = held.rows[is_asked], held.columns[is_asked]
        c, share = held.values[is_asked], share[is_asked]
        background = demand.mean(self._log_probability)
        length, distinct = text.lengths, field.distinct_words
        p, mu, is_empty = self.probability[word], self.mean_length, text.lengths == 0

        def expect(per_match: Floats) -> Floats:
            return np.bincount(row, share * per_match, len(text)).astype(float)

        def log_probability(collection_weight: Floats, own_over_collection: Floats) -> Floats:
            """The mean of log(w p (1 + r)), where r is 0 for a word that the field lacks."""
            log_weight = np.log(np.where(is_empty, 1, collection_weight))
            return background + log_weight + expect(np.log1p(own_over_collection))

        return [
            expect(c),
            expect(c * self.idf[word]),
            log_probability(np.array(LAMBDA), (1 - LAMBDA) * c / (length[row] * LAMBDA * p)),
            log_probability(mu / (length + mu), c / (mu * p)),
            log_probability(
                ratio(DELTA * distinct, length), (c - DELTA) / (DELTA * distinct[row] * p)
            ),
        ]

    @cached_property
    def _log_probability(self) -> Floats:
        return np.log(self.probability)


class Demand:
    """Each job's distribution over the query words. It is kept once for each distinct title."""

    def __init__(self, traffic: Sparse, title_of_job: Ints) -> None:
        traffic.sort_indices()
        asked = Entries.of(traffic)
        totals = asked.sums(asked.values)
        self._shares = asked._replace(values=asked.values / totals[asked.rows])
        self._title, self._width = title_of_job, np.int64(asked.shape[1])
        self._cells = np.append(asked.rows * self._width + asked.columns, -1)
        self.is_any: Mask = totals[title_of_job] > 0

    def at(self, jobs: Ints, words: Ints) -> Floats:
        cells = self._title[jobs] * self._width + words
        places = self._cells[:-1].searchsorted(cells)
        return np.where(self._cells[places] == cells, np.append(self._shares.values, 0)[places], 0)

    def mean(self, per_word: Floats) -> Floats:
        return (self._shares @ per_word)[self._title]


@storable("query_match", alias="QueryMatch")
@dataclass(frozen=True)
class QueryMatch:
    """`traffic` is queries x `words`: a query's views, spread evenly over its words."""

    words: list[str]
    traffic: Sparse
    collections: list[Collection]
    unmatched: Floats
    """The values for a job that matches no popular query: the mean over the jobs that do."""

    @property
    def names(self) -> list[str]:
        fields = [collection.field for collection in self.collections]
        return [f"query match in {field}: {name}" for field in fields for name in _MEASURES]

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        values, is_matched = self._measure(jobs)
        values[~is_matched] = self.unmatched
        return values

    def _measure(self, jobs: Jobs) -> tuple[Floats, np.ndarray]:
        # Boards repeat titles heavily, and a job's demand depends on its title alone.
        titles = jobs.titles.combine_chunks().dictionary_encode(null_encoding="encode")
        title_of_job = titles.indices.to_numpy()
        one_of_each = np.empty(len(titles.dictionary), int)
        one_of_each[title_of_job] = np.arange(len(jobs))
        in_title = jobs.field("title").text.take(one_of_each).counts(self._vocabulary)
        shares_a_word = in_title @ self._queries_of_word
        shares_a_word.data[:] = 1
        demand = Demand(shares_a_word @ self.traffic, title_of_job)
        columns = [
            column
            for collection in self.collections
            for column in collection.measure(jobs.field(collection.field), self._vocabulary, demand)
        ]
        return np.array(columns).T, demand.is_any

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def _queries_of_word(self) -> Sparse:
        return self.traffic.T.tocsr()


def query_match(training: TrainingJobs, most_queries: int) -> QueryMatch:
    record, jobs = training.window.record, training.kept
    views = dict(zip(record.queries, record.by_query.views.sum(axis=0), strict=True))
    asked = (query for query in views if views[query] and words(query))
    popular = sorted(asked, key=lambda query: (-views[query], query))[:most_queries]
    if not popular:
        raise MissingDataError("the logs have no query")
    queries = Text.of([words(query) for query in popular])
    query_words = queries.vocabulary.words
    per_word = np.array([views[query] for query in popular]) / queries.lengths
    traffic = sparse.csr_array(sparse.diags_array(per_word) @ queries.bag())
    collections = [
        Collection.learn(field, text, query_words)
        for field in ("title", "body")
        if len((text := jobs.field(field).text).tokens)
    ]
    sample = jobs.take(np.arange(0, len(jobs), max(1, len(jobs) // 2_000)))
    values, is_matched = QueryMatch(query_words, traffic, collections, np.zeros(0))._measure(sample)
    if not is_matched.any():
        raise MissingDataError("no popular query shares a word with a title")
    return QueryMatch(query_words, traffic, collections, values[is_matched].mean(axis=0))


def learn(training: TrainingJobs, settings: FeatureSettings) -> Continuous | None:
    if not settings.popular_queries:
        return None
    require_text(training.kept, "title")
    measures = query_match(training, settings.popular_queries)
    return Continuous.learn("query match", measures, training.kept, training.kept_folds)
