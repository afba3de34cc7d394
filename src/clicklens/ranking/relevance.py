"""Which ads match a query, and how well, from their words alone.

Relevance is BM25F (Robertson, Zaragoza and Taylor 2004), divided by its ceiling to lie in [0, 1):

    relevance = sum over words of idf * tf / (k + tf), over the sum of idf
    tf        = sum over fields of weight * count / (1 - b + b * length / mean length)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.index import FIELDS, WordIndex
from clicklens.ctr.search.matching.match import LENGTH_EFFECT, SATURATION
from clicklens.ctr.search.views import Labels, query_words
from clicklens.ctr.text.words import Text

_WEIGHTS = {"title": 2.0, "body": 0.3, "employer": 1.0, "state": 1.0, "industry": 0.3}
_FIELD_WEIGHTS = np.array([_WEIGHTS[field] for field in FIELDS])


@storable("relevance")
@dataclass(frozen=True)
class Relevance:
    """What BM25F needs to know of the whole board."""

    active_ads: int
    holders: Ints
    """For each word of the board's index, how many active ads hold it."""
    per_word: Floats
    """For each of the `FIELDS`, b over its mean length."""

    @classmethod
    def learn(cls, jobs: Jobs, index: WordIndex, is_active: Mask) -> "Relevance":
        means = [
            ratio(lengths.sum(), len(lengths))
            for at, field in enumerate(FIELDS)
            for lengths in [index.lengths[_one_of_each(jobs, field), at]]
        ]
        # The index is like a text with a row for each word, whose tokens are ads.
        holders = Text(index.vocabulary, index.starts, index.ads).total(is_active.astype(np.int32))
        return cls(int(is_active.sum()), holders, ratio(LENGTH_EFFECT, np.array(means)))

    def idf(self, words: Sequence[str], board: WordIndex, *added: WordIndex) -> Floats:
        """Each word's weight. It is 0 if no active ad holds the word, and no `added` one."""
        numbers = map(board.number, words)
        holders = np.array([self.holders[number] if number >= 0 else 0 for number in numbers])
        is_held = holders > 0
        for index in added:
            is_held |= np.array([index.number(word) for word in words]) >= 0
        weights: Floats = np.log((self.active_ads + 1) / (holders + 0.5)) * is_held
        return weights

    def of(self, words: Sequence[str], idf: Floats, index: WordIndex, ads: Ints) -> Floats:
        """A query that cannot tell any ads apart leaves every one fully relevant."""
        if not idf.any():
            return np.ones(len(ads))
        per_use = _FIELD_WEIGHTS / (1 - LENGTH_EFFECT + index.lengths[ads] * self.per_word)
        total = np.zeros(len(ads))
        for word, weight in zip(words, idf / idf.sum(), strict=True):
            frequency = np.einsum("ij,ij->i", index.counts(word, ads), per_use)
            total += weight * frequency / (SATURATION + frequency)
        return total


def relevance_of_views(jobs: Jobs, ad: Ints, query: Labels) -> Floats:
    """Of each view's ad to its query, where `jobs` stand for the whole board."""
    index = WordIndex.of(jobs)
    board, values = Relevance.learn(jobs, index, np.ones(len(jobs), bool)), np.empty(len(ad))
    by_query = np.split(np.argsort(query.codes), np.bincount(query.codes).cumsum()[:-1])
    for words, rows in zip(map(query_words, query.values), by_query, strict=True):
        values[rows] = board.of(words, board.idf(words, index), index, ad[rows])
    return values


def _one_of_each(jobs: Jobs, field: str) -> Ints | slice:
    """The rows over which a mean length is taken. An employer counts once, however many its ads."""
    if field in ("title", "body"):
        return slice(None)
    return np.unique(jobs.category(field)[0], return_index=True)[1]
