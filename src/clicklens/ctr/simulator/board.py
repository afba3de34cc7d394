"""A simulated board, day by day: jobs open and close, are shown, and are sometimes clicked.

A view is clicked with probability ctr x e(position). Better jobs tend to get better positions, as
on a real board, so the raw click rate by position overstates the decay. Every job still turns up
at several positions, which is what lets the true curve be recovered.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import expit

from clicklens.ctr.simulator.market import TEXT_COLUMNS, Market
from clicklens.ctr.simulator.scenario import POSITIONS, Scenario, Stream

JOB_COLUMNS = ["job_id", *TEXT_COLUMNS, "posted_at", "bid"]
FIRST_JOB_ID = 100_001
FIRST_UNSEEN_ID = 900_000_001

POSITIONS_GAINED = 1.5  # by an ad one standard deviation better than the typical one
POSITION_SPREAD = 2.5  # among the views of one ad
CLICKS_KEPT_WHEN_BROKEN = 0.02


@dataclass(frozen=True)
class SimulatedDay:
    """The jobs posted and closed as a day began, and its views in order of time."""

    day: date
    posted: pa.Table
    closed: pa.Table
    views: pa.Table
    """job_id, position (null if not logged), query, clicked."""


@dataclass(frozen=True)
class Simulation:
    jobs: pa.Table
    """Every job ever open, with `is_active` and its true `ctr`, both as of the last day."""
    exposures: pa.Table
    """day, job_id, position, query, views, clicks."""


def simulate(scenario: Scenario) -> Simulation:
    """The board in memory. These are the very events that `write_logs` writes."""
    posted, closed, exposures = [], [], []
    for day in run_board(scenario):
        posted.append(day.posted)
        closed.extend(day.closed["job_id"].to_pylist())
        exposures.append(_count_views(day))
    jobs = with_true_ctr(pa.concat_tables(posted), scenario)
    is_active = ~np.isin(jobs["job_id"].to_pylist(), closed)
    return Simulation(jobs.append_column("is_active", [is_active]), pa.concat_tables(exposures))


def unseen_jobs(scenario: Scenario, count: int) -> pa.Table:
    """Ads by the board's employers that are in no log, with their true `ctr` on the last day."""
    random = scenario.random(Stream.UNSEEN)
    ads = Market(scenario).post(count, FIRST_UNSEEN_ID, scenario.end, random)
    return with_true_ctr(ads, scenario)


def with_true_ctr(ads: pa.Table, scenario: Scenario) -> pa.Table:
    """The ads as the board knows them, and their `ctr` on the last day."""
    ctr = expit(ads["logit"].to_numpy() + scenario.level(scenario.end))
    return ads.select(JOB_COLUMNS).append_column("ctr", [ctr])


def run_board(scenario: Scenario) -> Iterator[SimulatedDay]:
    market = Market(scenario)
    next_id = FIRST_JOB_ID
    nightly = math.ceil(scenario.turnover * scenario.jobs)
    for day in scenario.dates:
        random = scenario.random(Stream.POSTINGS, day)
        if day == scenario.start:
            open_jobs = posted = market.post(scenario.jobs, next_id, day, random)
            closed = posted.slice(0, 0)
        else:
            posted = market.post(nightly, next_id, day, random)
            is_closing = random.permutation(scenario.jobs) < nightly
            closed = open_jobs.filter(is_closing)
            open_jobs = pa.concat_tables([open_jobs.filter(~is_closing), posted])
        next_id += len(posted)
        yield SimulatedDay(day, posted, closed, _show(open_jobs, day, market, scenario))


def _show(jobs: pa.Table, day: date, market: Market, scenario: Scenario) -> pa.Table:
    random = scenario.random(Stream.TRAFFIC, day)
    logits = jobs["logit"].to_numpy()
    view_counts = random.poisson(scenario.mean_views * jobs["reach"].to_numpy())
    shown = random.permutation(np.repeat(np.arange(len(jobs)), view_counts))
    positions = _place(market.standing(logits)[shown], random)
    queries = market.search(jobs["topic"].to_numpy()[shown], random)

    chance = expit(logits + scenario.level(day))[shown] * scenario.position_curve[positions - 1]
    if day in scenario.broken_days:
        chance *= CLICKS_KEPT_WHEN_BROKEN
    return pa.table(
        {
            "job_id": jobs["job_id"].take(shown),
            "position": positions if scenario.positions else pa.nulls(len(shown), pa.int32()),
            "query": market.queries.take(queries),
            "clicked": random.random(len(shown)) < chance,
        }
    )


def _place(standing: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int32]:
    usual = (1 + POSITIONS) / 2 - POSITIONS_GAINED * standing
    return np.rint(random.normal(usual, POSITION_SPREAD)).clip(1, POSITIONS).astype(np.int32)


def _count_views(day: SimulatedDay) -> pa.Table:
    keys = ["job_id", "position", "query"]
    groups = day.views.group_by(keys, use_threads=False)
    counts = groups.aggregate([("clicked", "count"), ("clicked", "sum")])
    return pa.table(
        {"day": pa.repeat(day.day, len(counts))}
        | {key: counts[key] for key in keys}
        | {"views": counts["clicked_count"], "clicks": counts["clicked_sum"].cast(pa.int64())}
    )
