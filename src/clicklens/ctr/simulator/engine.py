"""What people search for, what a text engine finds for them, and how well that really fits.

The engine scores by BM25 and knows nothing of clicks. People care for more than it sees: whether
the whole query is in the title, whether the job is in the industry that they had in mind, and
whether it pays more than the query's other jobs.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats, Ints, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.simulator.scenario import PageScenario, Stream
from clicklens.ctr.text.words import Text

CANDIDATES = 30
"""How many open ads the engine retrieves for a search. Ten of them are shown."""

LONGEST_QUERY = 3  # words
STOP_WORDS = frozenset({"a", "and", "at", "for", "i", "ii", "in", "of", "on", "the", "to"})
TITLE_WEIGHT = 2.0
ERROR_SPREAD = 0.08  # of the engine's lasting errors, on a scale where a query's best text is 1
PAIR_SPREAD = 0.2  # log-odds that only the clicks on this ad for this query can reveal
BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Engine:
    """Row q of each matrix describes the texts of the stock that match query q best."""

    queries: pa.Array
    popularity: Floats
    texts: Ints
    score: Floats
    """The engine's score, or -inf where the text holds no word of the query."""
    fit: Floats
    """From 0 to 1: the chance that the searcher takes the ad for the kind of job wanted."""
    appeal: Floats
    """The log-odds from the text, its salary beside the query's others, and the pair's own."""

    @classmethod
    def over(cls, stock: pa.Table, scenario: PageScenario) -> "Engine":
        random, jobs = scenario.random(Stream.ENGINE), Jobs.of(stock)
        queries, popularity = _choose_queries(jobs.field("title").text, scenario.queries, random)
        depth = min(len(stock), 3 * CANDIDATES * len(stock) // scenario.jobs)
        texts, score, in_title, in_body = _best_texts(jobs, Text.of(queries), depth, random)

        industry = jobs.category("industry")[0][texts]
        is_intended = industry == industry[:, :1]
        fit = 0.1 + 0.5 * in_title**2 + 0.15 * in_body + 0.25 * is_intended * in_title
        pay = np.log(stock["salary"].to_numpy().clip(min=1))[texts]
        is_stated = np.isfinite(pay)
        usual_pay = ratio(np.nansum(pay * fit, axis=1), (is_stated * fit).sum(axis=1))
        by_salary = np.where(is_stated, 0.5 * np.tanh(2.5 * (pay - usual_pay[:, None])), -0.25)
        appeal = stock["appeal"].to_numpy()[texts] + by_salary
        appeal += random.normal(0, PAIR_SPREAD, texts.shape)
        return cls(pa.array(map(" ".join, queries)), popularity, texts, score, fit, appeal)


def _choose_queries(
    titles: Text, most: int, random: np.random.Generator
) -> tuple[list[list[str]], Floats]:
    """The commonest runs of title words, and each one's share of searches, by Zipf's law."""
    runs: Counter[tuple[str, ...]] = Counter()
    for tokens in np.split(titles.tokens, titles.offsets[1:-1])[:20_000]:
        words = [titles.vocabulary.words[token] for token in tokens]
        for length in range(1, LONGEST_QUERY + 1):
            runs.update(zip(*(words[skip:] for skip in range(length)), strict=False))
    common = [(run, count) for run, count in runs.most_common() if STOP_WORDS.isdisjoint(run)]
    queries, counts = zip(*common[:most], strict=True)
    # A title's last words name the role, which is what most people type.
    lasts = {titles.vocabulary.words[token] for token in titles.tokens[titles.offsets[1:] - 1]}
    demand = np.array(counts) * [len(run) * (1 if run[-1] in lasts else 0.1) for run in queries]
    ranks = np.argsort(np.argsort(-demand * random.lognormal(0, 1, len(demand))))
    shares = 1 / (ranks + 5.0)
    return list(map(list, queries)), shares / shares.sum()


def _best_texts(
    jobs: Jobs, queries: Text, depth: int, random: np.random.Generator
) -> tuple[Ints, Floats, Floats, Floats]:
    """Each query's texts, best first: their scores, and its share of words in title and body."""
    words, asked = queries.vocabulary.words, queries.bag()
    title, body = (jobs.field(name).text for name in ("title", "body"))
    weights = TITLE_WEIGHT * bm25(title, words) + bm25(body, words)
    holds = [field.counts(words).sign() for field in (title, body)]
    found, step = [], max(1, BLOCK_CELLS // len(jobs))
    for start in range(0, len(queries), step):
        block = asked[start : start + step]
        score = (block @ weights.T).toarray()
        errors = random.normal(0, ERROR_SPREAD, score.shape)
        score = np.where(score > 0, score / score.max(axis=1, keepdims=True) + errors, -np.inf)
        best = np.argsort(-score, axis=1)[:, :depth]
        shares = [(block @ held.T).toarray() / block.sum(axis=1)[:, None] for held in holds]
        found.append([best, *(np.take_along_axis(part, best, 1) for part in (score, *shares))])
    texts, score, in_title, in_body = map(np.concatenate, zip(*found, strict=True))
    return texts, score, in_title, in_body


def bm25(field: Text, words: list[str]) -> Sparse:
    """Texts x `words`, with the usual k1 = 1.2 and b = 0.75."""
    counts = field.counts(words).tocoo()
    ads_with_word = np.bincount(counts.col, minlength=len(words))
    idf = np.log1p((len(field) - ads_with_word + 0.5) / (ads_with_word + 0.5))
    length = ratio(field.lengths, field.lengths.mean())[counts.row]
    counts.data = idf[counts.col] * counts.data / (counts.data + 1.2 * (0.25 + 0.75 * length))
    return counts.tocsr()
