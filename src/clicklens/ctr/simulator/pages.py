"""A simulated board whose views come as pages of search results.

An ad that is seen is clicked with probability fit x sigmoid(log-odds). The log-odds hold the ad's
appeal for the query, its age and the device. Fit multiplies, salary counts only beside the
query's other jobs, and a phone cuts long titles short: a logistic model has none of these forms.

Postings, searches and random draws do not depend on any page's order, so orders can be compared.
With tastes or applications the true chances do, since users remember what they were shown.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import brentq
from scipy.special import expit, softmax

from clicklens.ctr.arrays import Floats, Ints, Mask, ratio
from clicklens.ctr.simulator.board import FIRST_JOB_ID
from clicklens.ctr.simulator.browsing import SearchDay
from clicklens.ctr.simulator.engine import CANDIDATES, Engine
from clicklens.ctr.simulator.places import places
from clicklens.ctr.simulator.scenario import POSITIONS, PageScenario, Stream
from clicklens.ctr.simulator.stock import conversion_appeal, given_stock, made_up_stock
from clicklens.ctr.simulator.tastes import TOWNS, Tastes

DAY_SECONDS = 24 * 60 * 60
DEVICES = {"mobile": (0.6, -0.3), "desktop": (0.33, 0.15), "tablet": (0.07, 0.0)}  # share, log-odds
PHONE_TITLE_LETTERS, CUT_TITLE_APPEAL = 28, -0.35
NOVELTY_DAYS = 5.0  # how fast a new ad's appeal fades
FRESHNESS_BOOST, FRESHNESS_DAYS = 0.05, 7.0  # what it gains in the engine's score, and for how long
MEAN_CONVERSION = 0.28  # of the first day's clicks
TASTE_IN_CONVERSION = 0.6  # the share of a user's liking that also counts after the click


@dataclass(frozen=True)
class PageSimulation:
    jobs: pa.Table
    """Every job ever open, with `salary`, `posted_at` and `closed_at`."""
    views: pa.Table
    """`day`, and the columns of `SearchDay.show`."""


def simulate_pages(scenario: PageScenario, texts: pa.Table | None = None) -> PageSimulation:
    """The board in memory, in the engine's order. These are the events that `write_logs` writes."""
    posted, views = [], []
    closed_at: dict[str, date] = {}
    for day in search_days(scenario, texts):
        shown = day.show()
        day.remember(shown)
        posted.append(day.posted)
        closed_at |= dict.fromkeys(day.closed["job_id"].to_pylist(), day.day)
        views.append(shown.add_column(0, "day", pa.repeat(day.day, len(shown))))
    jobs = pa.concat_tables(posted)
    closings = pa.array(map(closed_at.get, jobs["job_id"].to_pylist()), pa.date32())
    return PageSimulation(jobs.append_column("closed_at", closings), pa.concat_tables(views))


def search_days(scenario: PageScenario, texts: pa.Table | None = None) -> Iterator[SearchDay]:
    """The board day by day, over made-up texts or a table of given ones (see `given_stock`)."""
    board = _Board(
        scenario, made_up_stock(scenario) if texts is None else given_stock(texts, scenario)
    )
    past: list[pa.Table] = []
    for day in scenario.dates:
        closed = board.close_jobs(day)
        posted = board.post_jobs(day)
        candidates, click_draws = board.search(day)
        jobs, appeal = board.open_jobs(), partial(board.appeal, day, board.ages(day))
        past = [views.filter(pc.field("job_id").isin(jobs["job_id"])) for views in past]
        today = SearchDay(
            day, posted, closed, jobs, candidates, click_draws, scenario, appeal, past
        )
        yield today.after()
        if scenario.has_memory:
            past = [*past, *(today.remembered or [today.show()])]


class _Board:
    """Which texts of the stock are open, under which job id, and since when."""

    def __init__(self, scenario: PageScenario, stock: pa.Table) -> None:
        is_unpaid = scenario.random(Stream.SPONSORS).random(len(stock)) >= scenario.sponsored
        bids = pa.array(stock["bid"].to_numpy(), mask=is_unpaid)
        stock = stock.set_column(stock.column_names.index("bid"), "bid", bids)
        self._engine = Engine.over(stock, scenario)
        self._tastes = Tastes(stock, self._engine, scenario) if scenario.tastes else None
        if self._tastes:
            stock = stock.append_column("location", pa.array(TOWNS).take(self._tastes.workplace))
        if scenario.applications:
            self._conversion_appeal = conversion_appeal(stock, scenario)
        self._scenario, self._stock = scenario, stock
        self._is_long = pc.utf8_length(stock["title"]).to_numpy() > PHONE_TITLE_LETTERS
        self._is_open = np.zeros(len(stock), bool)
        self._job_id = np.zeros(len(stock), np.int64)  # 0 for a text that was never posted
        self._posted_at = np.full(len(stock), np.datetime64(scenario.start))
        self._intercepts: dict[str, float] = {}
        random = scenario.random(Stream.USERS)
        self._user_appeal, activity = random.normal(0, scenario.user_spread, (2, scenario.users))
        self._user_shares = softmax(activity)

    def open_jobs(self) -> pa.Table:
        return self._jobs(np.flatnonzero(self._is_open))

    def ages(self, day: date) -> Floats:
        """Each text's days on the board as `day` begins, or NaN if it is not open."""
        return np.where(self._is_open, (np.datetime64(day) - self._posted_at).astype(float), np.nan)

    def close_jobs(self, day: date) -> pa.Table:
        open_texts = np.flatnonzero(self._is_open)
        count = math.ceil(self._scenario.turnover * len(open_texts))
        closing = self._scenario.random(Stream.CLOSINGS, day).permutation(open_texts)[:count]
        self._is_open[closing] = False
        return self._jobs(closing)

    def post_jobs(self, day: date) -> pa.Table:
        scenario, random = self._scenario, self._scenario.random(Stream.POSTINGS, day)
        count = scenario.jobs - self._is_open.sum()
        unused = np.flatnonzero(self._job_id == 0)
        used = random.permutation(np.flatnonzero(~self._is_open & (self._job_id > 0)))
        reposts = random.binomial(count, scenario.reposts)
        texts = np.concatenate([used[:reposts], unused, used[reposts:]])[:count]
        self._job_id[texts] = max(FIRST_JOB_ID, self._job_id.max() + 1) + np.arange(count)
        self._is_open[texts], self._posted_at[texts] = True, day
        if day == scenario.start:  # the board has been running for a while
            self._posted_at[texts] -= random.geometric(max(scenario.turnover, 0.01), count) - 1
        return self._jobs(texts)

    def search(self, day: date) -> tuple[pa.Table, Floats]:
        """The day's candidates, and the uniform draw that decides each one's click."""
        scenario, engine = self._scenario, self._engine
        random, count = scenario.random(Stream.TRAFFIC, day), scenario.daily_searches
        shares = [share for share, _ in DEVICES.values()]
        queries: Ints = random.choice(len(engine.queries), count, p=engine.popularity)
        devices = random.choice(len(DEVICES), count, p=shares)
        seconds = np.sort(random.integers(DAY_SECONDS, size=count))
        searchers = scenario.random(Stream.SEARCHERS, day)
        if self._tastes:
            users, queries, user_ids = self._tastes.search(count, searchers)
        else:
            users = searchers.choice(scenario.users, count, p=self._user_shares)
            user_ids = pa.array(users + 1)

        ages = self.ages(day)
        boost = np.where(self._is_open, FRESHNESS_BOOST * np.exp(-ages / FRESHNESS_DAYS), -np.inf)
        scores = engine.score + boost[engine.texts]
        best = np.argsort(-scores, axis=1)[:, :CANDIDATES]
        search, rank = np.nonzero(np.isfinite(np.take_along_axis(scores, best, 1))[queries])
        query, device = queries[search], devices[search]
        pair = query, best[query, rank]
        text = engine.texts[pair]

        score = scores[pair] + random.normal(0, scenario.shuffle, len(search))
        age = ages[text] + seconds[search] / DAY_SECONDS
        is_shown = None if self._intercepts else places(search, score) < POSITIONS
        truth = self._chances(day, pair, users[search], age, device, is_shown)
        candidates = {
            "timestamp": np.datetime64(day, "s") + seconds[search],
            "search_id": (day - scenario.start).days * count + search + 1,
            "user_id": user_ids.take(search),
            "query": engine.queries.take(query),
            "device": pa.array(list(DEVICES)).take(device),
            "job_id": pa.array(self._job_id).cast(pa.string()).take(text),
            "engine_score": score,
            "bid": self._stock["bid"].fill_null(0).take(text),
        } | truth
        if self._tastes:
            candidates["location"] = pa.array(TOWNS).take(self._tastes.home[users[search]])
        if scenario.has_memory:
            candidates["person"] = users[search] + 1
            candidates |= {f"first_{name}": chances for name, chances in truth.items()}
        return pa.table(candidates), random.random(len(search))

    def appeal(self, day: date, ages: Floats, user_id: int | str) -> dict[str, Floats]:
        """The chances of each open job at first sight, over the user's own kind of searches."""
        engine, user = self._engine, int(user_id) - 1
        if not 0 <= user < self._scenario.users:
            raise ValueError(f"The users are 1 to {self._scenario.users}, not {user_id}.")
        shares = self._tastes.own_queries(user) if self._tastes else engine.popularity
        query, rank = np.nonzero(
            (shares[:, None] > 0) & np.isfinite(engine.score + ages[engine.texts])
        )
        text = engine.texts[query, rank]
        users, tablets = (np.full(len(text), n) for n in (user, list(DEVICES).index("tablet")))
        truth = self._chances(day, (query, rank), users, ages[text], tablets)
        clicks = shares[query] * truth.pop("ctr")
        ctr: Floats = np.bincount(text, clicks, len(ages)).astype(float)
        means = {
            name: ratio(np.bincount(text, clicks * chances, len(ages)), ctr)
            for name, chances in truth.items()
        }
        return {name: one[np.isfinite(ages)] for name, one in ({"ctr": ctr} | means).items()}

    def _chances(
        self,
        day: date,
        pair: tuple[Ints, Ints],
        users: Ints,
        age: Floats,
        device: Ints,
        is_shown: Mask | None = None,
    ) -> dict[str, Floats]:
        """`ctr` and `conversion` at first sight. The first day's `is_shown` sets their levels."""
        scenario, engine, tastes = self._scenario, self._engine, self._tastes
        text, fit, levels = engine.texts[pair], engine.fit[pair], self._intercepts
        liking = tastes.liking(users, text) if tastes else 0.0
        logit = (
            engine.appeal[pair]
            + scenario.novelty * np.exp(-age / NOVELTY_DAYS)
            + np.array([appeal for _, appeal in DEVICES.values()])[device]
            + self._user_appeal[users]
            + CUT_TITLE_APPEAL * (self._is_long[text] & (device == list(DEVICES).index("mobile")))
            + (tastes.readiness[users] + liking if tastes else 0.0)
        )
        if is_shown is not None:
            levels["ctr"] = _calibrate(fit[is_shown], logit[is_shown], scenario.mean_ctr)
        truth = {"ctr": fit * expit(logit + levels["ctr"] + scenario.level(day))}
        if scenario.applications:
            fit, logit = np.sqrt(fit), self._conversion_appeal[text] + TASTE_IN_CONVERSION * liking
            if is_shown is not None:
                clicks = truth["ctr"][is_shown]
                weighted = fit[is_shown] * ratio(clicks * len(clicks), clicks.sum())
                levels["conversion"] = _calibrate(weighted, logit[is_shown], MEAN_CONVERSION)
            truth["conversion"] = fit * expit(logit + levels["conversion"])
        return truth

    def _jobs(self, texts: Ints) -> pa.Table:
        ids = pa.array(self._job_id[texts]).cast(pa.string())
        jobs = self._stock.drop_columns("appeal").take(texts).add_column(0, "job_id", ids)
        return jobs.append_column("posted_at", [self._posted_at[texts]])


def _calibrate(fit: Floats, logit: Floats, mean: float) -> float:
    """The intercept that gives this mean chance, or as much as ads of such a fit can give."""
    if not len(fit):
        return 0.0
    wanted = min(mean, 0.9 * fit.mean())
    return float(brentq(lambda x: (fit * expit(logit + x)).mean() - wanted, -50, 50))
