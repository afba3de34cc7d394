"""How well an ad answers the query at hand, by the measures of text retrieval.

Each measure is a mean over the query's words. The language models are given as log ratios to the
collection's own probability, so that they compare between queries.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.query_match import DELTA, LAMBDA
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.accents import unaccented_query
from clicklens.ctr.search.matching.index import FIELDS, WordIndex
from clicklens.ctr.search.matching.keys import find, keys_of
from clicklens.ctr.search.views import Labels, query_words
from clicklens.ctr.text.words import Keys, offsets_of
from clicklens.threads import lazy_kernel

SATURATION, LENGTH_EFFECT = 1.2, 0.75  # k and b of BM25

_BY_FIELD = (
    "share of the words",
    "share of the idf",
    "term frequency",
    "tf-idf",
    "BM25",
    "Jelinek-Mercer",
    "Dirichlet",
    "absolute discount",
)
MEASURES = (
    *(f"{field}: {measure}" for measure in _BY_FIELD for field in FIELDS[:2]),
    *(f"{field}: share of the words" for field in FIELDS[2:]),
    "any field: share of the words",
    "share of the title",
)
_MEASURES, _SAMPLE_JOBS = len(MEASURES), 50_000


@storable("query_matcher")
@dataclass(frozen=True)
class Matcher:
    """The statistics of the training ads' words. Their last row is for a word that none holds."""

    known: Keys
    idf: Floats
    probability: Floats
    """Words x (title, body)."""
    mean_lengths: Floats
    ignores_accents: bool = True
    """False in a model of workspace format 2, which knows words and queries with their accents."""

    @classmethod
    def learn(cls, jobs: Jobs) -> "Matcher":
        index = WordIndex.of(jobs.take(np.arange(0, len(jobs), 1 + len(jobs) // _SAMPLE_JOBS)))
        keys = keys_of("word", [*index.vocabulary.words, " "])  # no word is a space
        order = keys.argsort()
        ads_with_word = np.append(np.diff(index.starts), 0)[order]
        uses = np.vstack([index.uses()[:, :2], [0, 0]])[order]
        lengths = index.lengths[:, :2]
        return cls(
            keys[order],
            idf=np.log((len(index) + 1) / (np.append(ads_with_word, 0) + 0.5)),
            probability=(np.vstack([uses, [0, 0]]) + 0.5) / (lengths.sum(axis=0) + 1),
            mean_lengths=(lengths.sum(axis=0) + 1) / ((lengths > 0).sum(axis=0) + 1),
        )

    def spelled(self, queries: Labels) -> Labels:
        """The queries as the model learned them, which is how `measure` takes them."""
        if not self.ignores_accents:
            return queries
        return Labels(queries.codes, list(map(unaccented_query, queries.values)))

    def measure(self, index: WordIndex, ads: Ints, queries: Labels) -> Floats:
        """Rows x `MEASURES`. A measure is NaN where the query or the field has no words."""
        asked = [query_words(query) for query in queries.values]
        words = list(chain(*asked))
        places, is_known = find(self.known, keys_of("word", words))
        row = np.where(is_known, places, -1)
        counts = index.counts_in_queries(words, starts := offsets_of(asked), queries.codes, ads)
        of_ads = index.lengths.take(ads, axis=0), index.distinct.take(ads, axis=0)
        of_words = self.idf[row], self.probability[row], self.mean_lengths
        return _measures(counts, starts, queries.codes.astype(int), *of_ads, *of_words)


@lazy_kernel
def _measures(
    counts: Ints,
    starts: Ints,
    query: Ints,
    lengths: Ints,
    distinct: Ints,
    idf: Floats,
    probability: Floats,
    mean_lengths: Floats,
) -> Floats:
    """The arguments up to `query` are as in `WordIndex.counts_in_queries`."""
    measures, at = np.full((len(lengths), _MEASURES), np.nan), 0
    for row, own in enumerate(measures):
        first, end = starts[query[row % len(query)]], starts[query[row % len(query)] + 1]
        words, held = end - first, counts[at : at + end - first]
        at += words
        if not (words and lengths[row, 0] + lengths[row, 1]):
            continue
        own[:], all_idf = 0, idf[first:end].sum()
        for word in range(first, end):
            count, share = held[word - first], idf[word] * words / all_idf
            for field in range(2):
                c, p, mu = float(count[field]), probability[word, field], mean_lengths[field]
                length, frequency = lengths[row, field], np.log1p(c)
                half_way = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / mu)
                by_field = (
                    min(c, 1.0),
                    min(c, 1.0) * share,
                    frequency,
                    frequency * idf[word],
                    share * c / (c + half_way),
                    np.log(LAMBDA + (1 - LAMBDA) * c / (length * p)),
                    np.log((c / p + mu) / (length + mu)),
                    np.log((max(c - DELTA, 0) / p + DELTA * distinct[row, field]) / length),
                )
                for measure, value in enumerate(by_field):
                    own[2 * measure + field] += value if length else np.nan
            for field in range(2, len(count)):
                own[2 * len(_BY_FIELD) + field - 2] += count[field] > 0
            own[-2] += count.any()
            own[-1] += (count[0] > 0) * words / distinct[row, 0]
        for measure in range(_MEASURES):
            own[measure] /= words
    return measures
