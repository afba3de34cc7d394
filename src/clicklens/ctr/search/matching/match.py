"""How well an ad answers the query at hand, by the measures of text retrieval.

Each measure is a mean over the query's words. The language models are given as log ratios to the
collection's own probability, so that they compare between queries.
"""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, blocks
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.query_match import DELTA, LAMBDA
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.accents import unaccented_query
from clicklens.ctr.search.matching.index import FIELDS, WordIndex
from clicklens.ctr.search.matching.keys import find, keys_of
from clicklens.ctr.search.views import Labels, query_words
from clicklens.ctr.text.words import Keys, Text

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
_SAMPLE_JOBS = 50_000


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
        if len(asked) > 1:
            return self._measure_many(index, ads, Text.of(asked), queries.codes)
        if not asked or not asked[0]:
            return np.full((len(ads), len(MEASURES)), np.nan)
        counts = np.stack([index.counts(word, ads) for word in asked[0]])
        return self._measures(index, ads, counts, self._rows(asked[0])[:, None])

    def _measure_many(self, index: WordIndex, ads: Ints, asked: Text, query: Ints) -> Floats:
        """Each distinct pair of query and ad once, with queries of one length taken together."""
        pairs, of_row = np.unique(query.astype(np.int64) * len(index) + ads, return_inverse=True)
        query, ads = np.divmod(pairs, len(index))
        measures = np.full((len(pairs), len(MEASURES)), np.nan)
        rows, lengths = self._rows(asked.vocabulary.words), asked.lengths[query]
        for length in np.unique(lengths[lengths > 0]):
            alike = np.flatnonzero(lengths == length)
            for chosen in (alike[block] for block in blocks(len(alike))):
                word = asked.tokens[asked.offsets[query[chosen]] + np.arange(length)[:, None]]
                counts = _counts(index, asked.vocabulary.words, word, ads[chosen])
                measures[chosen] = self._measures(index, ads[chosen], counts, rows[word])
        return measures[of_row]

    def _rows(self, asked: list[str]) -> Ints:
        places, is_known = find(self.known, keys_of("word", asked))
        return np.where(is_known, places, -1)

    def _measures(self, index: WordIndex, ads: Ints, counts: Ints, word: Ints) -> Floats:
        """`counts` is the query's words x ads x fields, and `word` their rows of statistics."""
        is_held, c = counts > 0, counts[..., :2].astype(float)
        is_empty = index.lengths[ads, :2] == 0
        length, distinct = index.lengths[ads, :2] + is_empty, index.distinct[ads] + is_empty
        p, mu, idf = self.probability[word], self.mean_lengths, self.idf[word][..., None]
        weight, frequency = idf * (len(idf) / idf.sum(axis=0)), np.log1p(c)
        by_word = [
            is_held[..., :2],
            is_held[..., :2] * weight,
            frequency,
            frequency * idf,
            weight * c / (c + SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / mu)),
            np.log(LAMBDA + (1 - LAMBDA) * c / (length * p)),
            np.log((c / p + mu) / (length + mu)),
            np.log((np.maximum(c - DELTA, 0) / p + DELTA * distinct) / length),
            is_held[..., 2:],
            is_held.any(axis=2, keepdims=True),
            is_held[..., :1] * (len(idf) / distinct[:, :1]),
        ]
        measures: Floats = np.concatenate(by_word, axis=2).sum(axis=0) / len(idf)
        if is_empty.any():
            lacks_title, lacks_all = is_empty[:, :1], is_empty.all(axis=1, keepdims=True)
            unknown = [np.tile(is_empty, len(_BY_FIELD)), np.tile(lacks_all, 4), lacks_title]
            measures[np.hstack(unknown)] = np.nan
        return measures


def _counts(index: WordIndex, spellings: list[str], word: Ints, ads: Ints) -> Ints:
    """`word.shape` x fields: how often the ad of each column holds the words of that column."""
    order = word.argsort(axis=None, kind="stable")
    counts = np.empty((word.size, len(FIELDS)), np.uint32)
    for cells in np.split(order, np.flatnonzero(np.diff(word.flat[order])) + 1):
        counts[cells] = index.counts(spellings[word.flat[cells[0]]], ads[cells % len(ads)])
    return counts.reshape(*word.shape, -1)
