"""How well an ad answers the popular queries that share a word with its title.

Each measure is averaged over a query's words, and then over those queries, weighted by traffic.
That amounts to an expectation under one distribution of query words per job, its `demand`. The
query words that are absent from a field have a closed-form sum, so only those present cost time.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import MissingDataError, TrainingJobs, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import Field, words
from clicklens.ctr.text.words import Text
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

    def measure(self, field: Field, query_words: list[str], demand: Sparse) -> list[Floats]:
        """The five `_MEASURES`. An empty field has the collection's probabilities."""
        text = field.text
        counts = text.counts(query_words).tocoo()
        share = demand[counts.row, counts.col] if counts.nnz else np.zeros(0)
        is_asked = share > 0
        row, word, c = (cells[is_asked] for cells in (counts.row, counts.col, counts.data))
        share = share[is_asked]
        length, distinct = text.lengths, field.distinct_words
        p, mu, is_empty = self.probability[word], self.mean_length, text.lengths == 0

        def expect(per_match: Floats) -> Floats:
            return np.bincount(row, share * per_match, len(text)).astype(float)

        def log_probability(collection_weight: Floats, own_over_collection: Floats) -> Floats:
            """The mean of log(w p (1 + r)), where r is 0 for a word that the field lacks."""
            log_weight = np.log(np.where(is_empty, 1, collection_weight))
            background: Floats = demand @ np.log(self.probability)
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
        titles = jobs.titles.fill_null("").combine_chunks().dictionary_encode().indices.to_numpy()
        _, firsts = np.unique(titles, return_index=True)
        in_title = jobs.field("title").text.take(firsts).counts(self.words)
        shares_a_word = in_title @ self.traffic.T.tocsr()
        shares_a_word.data[:] = 1
        asked = shares_a_word @ self.traffic
        total = asked.sum(axis=1)
        demand = (sparse.diags_array(ratio(1, total)) @ asked).sorted_indices()[titles]
        columns = [
            column
            for collection in self.collections
            for column in collection.measure(jobs.field(collection.field), self.words, demand)
        ]
        return np.vstack(columns).T, total[titles] > 0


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
