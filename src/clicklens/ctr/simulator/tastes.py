"""Returning users: what each one searches for, where they live, and which ads they like.

A user's line of work is the industry of the best match for their usual query. What they like is
drawn from ads that their own searches find, so it bears on the pages that they are shown.
"""

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.simulator.engine import CANDIDATES, Engine, bm25
from clicklens.ctr.simulator.scenario import PageScenario, Stream
from clicklens.ctr.simulator.stock import relative_pay

TOWNS = [
    side + end for side in ("North", "South", "East", "West") for end in ("by", "ford", "wick")
]
COMMUTE = 0.25  # on a square map whose side is 1
TOPICS = 24
LIKED_ADS = 3
SEARCHES = {"usual query": 0.25, "own line of work": 0.55, "anything": 0.2}
UNNAMED_SHARE, ANONYMOUS_SHARE = 0.1, 0.05  # of the searches

# In log-odds. The spreads are standard deviations among the users.
LIKING = {"industry": 0.5, "employer": 0.7, "topic": 0.7}
NEARNESS, SALARY_SPREAD, READINESS_SPREAD, ACTIVITY_SPREAD = 1.0, 0.6, 0.5, 0.8


class Tastes:
    """Users are numbered from 0, and ads by their row in the stock."""

    def __init__(self, stock: pa.Table, engine: Engine, scenario: PageScenario) -> None:
        random, jobs, count = scenario.random(Stream.TASTES), Jobs.of(stock), scenario.users
        self._kinds = {name: jobs.category(name)[0] for name in ("industry", "employer")}
        self._kinds["topic"] = _topics(jobs, random)
        self._pay, self._popularity = relative_pay(stock), engine.popularity
        self._line = self._kinds["industry"][engine.texts[:, 0]]

        spots, sizes = random.random((len(TOWNS), 2)), 1 / np.arange(2.0, len(TOWNS) + 2)
        self._nearness = np.exp(-np.linalg.norm(spots[:, None] - spots, axis=2) / COMMUTE)
        self.workplace, self.home = (
            random.choice(len(TOWNS), size, p=sizes / sizes.sum()) for size in (len(stock), count)
        )
        self._activity = random.lognormal(0, ACTIVITY_SPREAD, count)
        self.readiness = random.normal(0, READINESS_SPREAD, count)
        self._salary_weight = SALARY_SPREAD * (random.exponential(size=count) - 1)
        self._usual = random.choice(len(self._line), count, p=self._popularity)
        queries = self._in_line_of(np.tile(self._usual, (LIKED_ADS + 1, 1)), random)
        found = np.isfinite(engine.score).sum(axis=1).clip(1, 2 * CANDIDATES)
        self._disliked, *self._liked = engine.texts[queries, random.integers(found[queries])]

    def search(self, count: int, random: np.random.Generator) -> tuple[Ints, Ints, pa.Array]:
        """Who makes each of a day's searches, the query, and the `user_id` that is logged."""
        today = self._activity * random.exponential(size=len(self._activity))
        users = random.choice(len(today), count, p=today / today.sum())
        usual, anything = (
            self._usual[users],
            random.choice(len(self._line), count, p=self._popularity),
        )
        kinds = random.choice(len(SEARCHES), count, p=list(SEARCHES.values()))
        queries = np.choose(kinds, [usual, self._in_line_of(usual, random), anything])
        draws = random.random(count)
        ids = np.where(draws > 1 - ANONYMOUS_SHARE, "anonymous", (users + 1).astype(str))
        return users, queries, pa.array(ids, mask=draws < UNNAMED_SHARE)

    def own_queries(self, user: int) -> Floats:
        """Each query's share of the user's searches within their own line of work."""
        usual, in_line, _ = SEARCHES.values()
        shares = self._popularity * (self._line == self._line[self._usual[user]])
        shares *= in_line / shares.sum()
        shares[self._usual[user]] += usual
        return np.asarray(shares / shares.sum())

    def liking(self, users: Ints, texts: Ints) -> Floats:
        """The log-odds that each user's taste adds to each ad."""
        liking: Floats = NEARNESS * self._nearness[self.home[users], self.workplace[texts]]
        liking += self._salary_weight[users] * np.tanh(self._pay[texts])
        for name, kind in self._kinds.items():
            is_liked = np.any([kind[ads[users]] == kind[texts] for ads in self._liked], axis=0)
            is_disliked = kind[self._disliked[users]] == kind[texts]
            liking += LIKING[name] * np.where(is_liked, 1, -1 * is_disliked)
        return liking

    def _in_line_of(self, queries: Ints, random: np.random.Generator) -> Ints:
        """For each query, one of the same line of work, drawn by popularity."""
        drawn = np.empty_like(queries)
        for line in np.unique(self._line[queries]):
            shares, is_asked = self._popularity * (self._line == line), self._line[queries] == line
            drawn[is_asked] = random.choice(len(shares), is_asked.sum(), p=shares / shares.sum())
        return drawn


def _topics(jobs: Jobs, random: np.random.Generator) -> Ints:
    """For each ad, which of a few random ads its description is most like."""
    body = jobs.field("body").text
    words = bm25(body, body.commonest(None))
    models = words[random.permutation(len(jobs))[:TOPICS]]
    likeness = (words @ models.T).toarray()
    return np.asarray(np.argmax(likeness / (likeness.mean(axis=0) + 1e-9), axis=1))
