"""How well an ad answers the popular queries that share a word with its title.

Each measure is averaged over a query's words, and then over those queries, weighted by traffic.
That amounts to an expectation under one distribution of query words per job, its `demand`. The
query words that are absent from a field have a closed-form sum, so only those present cost time.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Mask, Sparse
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import MissingDataError, TrainingJobs, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import Field, words
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings
from clicklens.threads import lazy_kernel

LAMBDA = 0.5  # Jelinek-Mercer: the collection's share
DELTA = 0.7  # absolute discount
_MEASURES = ("term frequency", "tf-idf", "Jelinek-Mercer", "Dirichlet", "absolute discount")


@storable("word_collection")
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

    def measure(self, field: Field, held: Entries, shares: Floats) -> Floats:
        """`_MEASURES` x jobs. The language models are log ratios to the collection's probability.

        `held` counts the field's query words, and `shares` is the job's demand for each of those.
        """
        sizes = field.text.offsets, field.distinct_words
        return _measured(held, shares, *sizes, self.probability, self.idf, self.mean_length)

    @cached_property
    def log_probability(self) -> Floats:
        return np.log(self.probability)


@lazy_kernel
def _measured(
    held: Entries, shares: Floats, offsets: Ints, distinct: Ints, p: Floats, idf: Floats, mu: float
) -> Floats:
    """A model gives a word the probability w p (1 + r), where r is 0 if the field lacks it."""
    measures = np.zeros((5, len(distinct)))
    for job in range(len(distinct)):
        length = offsets[job + 1] - offsets[job]
        if not length:
            continue  # an empty field has the collection's probabilities
        discounted = DELTA * distinct[job]
        measures[2, job] = math.log(LAMBDA)
        measures[3, job] = math.log(mu / (length + mu))
        measures[4, job] = math.log(discounted / length)
        for entry in range(held.starts[job], held.starts[job + 1]):
            word, c, share = held.columns[entry], held.values[entry], shares[entry]
            if share:
                frequency, kept = c / p[word], c - np.float32(DELTA)
                measures[0, job] += share * c
                measures[1, job] += share * c * idf[word]
                measures[2, job] += share * math.log1p((1 / LAMBDA - 1) * frequency / length)
                measures[3, job] += share * math.log1p(frequency / mu)
                measures[4, job] += share * math.log1p(kept / (discounted * p[word]))
    return measures


@lazy_kernel
def _demand(
    in_title: Entries, queries_of_word: Entries, traffic: Entries, held: Entries, per_word: Floats
) -> tuple[Floats, Floats]:
    """Each job's demand for each word that it has `held`, and its mean of `per_word`.

    The mean is NaN for a job that shares no word with a query.
    """
    shares, means = np.zeros(len(held.columns)), np.empty(len(held.starts) - 1)
    demand, last_job = np.zeros(traffic.width), np.full(queries_of_word.width, -1)
    for job in range(len(means)):
        own, total, weighted = range(held.starts[job], held.starts[job + 1]), 0.0, 0.0
        for entry in own:
            demand[held.columns[entry]] = 0
        for word in in_title.columns[in_title.starts[job] : in_title.starts[job + 1]]:
            for at in range(queries_of_word.starts[word], queries_of_word.starts[word + 1]):
                query = queries_of_word.columns[at]
                if last_job[query] != job:
                    last_job[query] = job
                    for entry in range(traffic.starts[query], traffic.starts[query + 1]):
                        asked, views = traffic.columns[entry], traffic.values[entry]
                        demand[asked] += views
                        total, weighted = total + views, weighted + views * per_word[asked]
        means[job] = weighted / total
        for entry in own:
            shares[entry] = demand[held.columns[entry]] / total
    return shares, means


@storable("query_match")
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

    def _measure(self, jobs: Jobs) -> tuple[Floats, Mask]:
        in_title, by_field = jobs.field("title").text.entries(self._vocabulary), []
        for collection in self.collections:
            field = jobs.field(collection.field)
            held = in_title if collection.field == "title" else field.text.entries(self._vocabulary)
            shares, background = _demand(in_title, *self._queries, held, collection.log_probability)
            by_field.append(collection.measure(field, held, shares))
            by_field[-1][2:] += background
        return np.concatenate(by_field).T, ~np.isnan(background)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def _queries(self) -> tuple[Entries, Entries]:
        """By word, and by query."""
        return Entries.of(self.traffic.T.tocsr()), Entries.of(self.traffic)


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
