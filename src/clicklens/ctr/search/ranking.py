"""Which ads to show for a query, in order of relevance x adjusted CTR x bid.

The ads that match are those that hold the most of the query's words: all of them, if any ad does.
Relevance is BM25F (Robertson, Zaragoza and Taylor 2004), divided by its ceiling to lie in (0, 1):

    relevance = sum over words of idf * tf / (k + tf), over the sum of idf
    tf        = sum over fields of weight * count / (1 - b + b * length / mean length)
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.ctr.arrays import Floats, Mask, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.text.tokeniser import cut, read, words
from clicklens.ctr.text.words import Text
from clicklens.errors import UsageError

SATURATION = 1.2  # k
LENGTH_EFFECT = 0.75  # b
TEXT_WEIGHTS = {"title": 2.0, "body": 0.3}
ATTRIBUTE_WEIGHTS = {"employer": 1.0, "state": 1.0, "industry": 0.3}


@dataclass(frozen=True)
class RankedAd:
    job_id: str
    title: str | None
    relevance: float
    adjusted_ctr: float
    bid: float
    score: float


@dataclass(frozen=True)
class Ranking:
    words: list[str]
    words_matched: int
    """How many of the `words` each matching ad holds."""
    matches: int
    ads: list[RankedAd]
    """The best of the matches, best first; ties go by job id."""


def query_words(query: str) -> list[str]:
    if found := list(dict.fromkeys(words(query))):
        return found
    raise UsageError(f"The query {query!r} has no words. Try: clicklens rank 'truck driver'")


def rank(terms: list[str], jobs: Jobs, adjusted_ctr: Floats, is_active: Mask, top: int) -> Ranking:
    """Rank the active `jobs` for a query's words, and keep the `top` ones."""
    active = np.flatnonzero(is_active)
    frequencies = _frequencies(terms, jobs)[active]
    held = np.diff(frequencies.indptr)
    most = int(held.max(initial=0))
    is_match = held == max(most, 1)

    holders = np.bincount(frequencies.indices, minlength=len(terms))
    idf = np.log((len(active) + 1) / (holders + 0.5)) * (holders > 0)
    rows, saturated = active[is_match], frequencies[is_match]
    saturated.data /= SATURATION + saturated.data
    relevance = ratio(saturated @ idf, idf.sum())
    ctr, bid = adjusted_ctr[rows], _bids(jobs, is_active)[rows]
    matches = pa.table(
        {
            "job_id": jobs.ids.take(rows),
            "title": jobs.titles.take(rows),
            "relevance": relevance,
            "adjusted_ctr": ctr,
            "bid": bid,
            "score": relevance * ctr * bid,
        }
    )
    best = matches.sort_by([("score", "descending"), ("job_id", "ascending")])[:top]
    return Ranking(terms, most, len(matches), [RankedAd(**ad) for ad in best.to_pylist()])


def _frequencies(terms: list[str], jobs: Jobs) -> Sparse:
    """Jobs x terms: the weighted counts, over all fields."""
    total = sparse.csr_array((len(jobs), len(terms)))
    for name, weight in TEXT_WEIGHTS.items():
        total += weight * _normalised_counts(terms, jobs.field(name).text)
    for name, weight in ATTRIBUTE_WEIGHTS.items():
        if name in jobs.attributes.column_names:
            column = jobs.attributes[name].cast(pa.string()).fill_null("")
            values = column.combine_chunks().dictionary_encode()
            distinct = read(cut(pa.chunked_array([values.dictionary]))).text
            total += weight * _normalised_counts(terms, distinct)[values.indices.to_numpy()]
    return total


def _normalised_counts(terms: list[str], text: Text) -> Sparse:
    # One scan for each word is far quicker than `Text.counts`, which is made for thousands.
    places = [np.flatnonzero(text.tokens == number) for number in text.vocabulary.find(terms)]
    rows = np.searchsorted(text.offsets, np.concatenate(places), side="right") - 1
    columns = np.repeat(np.arange(len(terms)), [len(found) for found in places])
    relative_lengths = ratio(text.lengths[rows] * len(text), len(text.tokens))
    shares = 1 / (1 - LENGTH_EFFECT + LENGTH_EFFECT * relative_lengths)
    return sparse.csr_array((shares, (rows, columns)), shape=(len(text), len(terms)))


def _bids(jobs: Jobs, is_active: Mask) -> Floats:
    """A job without a bid pays the lowest going one, or 1 on a board without bids."""
    if "bid" not in jobs.attributes.column_names:
        return np.ones(len(jobs))
    bids = jobs.attributes["bid"].cast(pa.float64()).to_numpy()
    going = bids[is_active & (bids > 0)]
    return np.where(np.isnan(bids), going.min() if len(going) else 1.0, bids)
