"""How often the experiment's interval holds the true lift, and how often equal arms raise an alert.

    python -m benchmarks.experiment_coverage [--boards 100] [--first-seed 0]

Each simulated board has 1,250 users, who make 1,000 searches a day for 28 days. They return and
differ widely: the busiest tenth make 40% of the searches, and a user's odds of a click are
typically off the mean by a factor of e. A tenth are in the control group, by the ranker's own rule.
The model's arm gets the engine's order (no lift), or one by the true chances with noise (a lift),
or the engine's order until the last week and a random one then (a fault).
"""

import argparse
from collections import defaultdict

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.real_data import nyc_texts
from benchmarks.timing import print_table
from clicklens.ctr.simulator import PageScenario, search_days
from clicklens.ctr.simulator.browsing import Served
from clicklens.ctr.simulator.places import places
from clicklens.evidence.experiment import compare_arms
from clicklens.evidence.wording import loss_warning, share_warning
from clicklens.ranking.variants import CONTROL, variant_of

DAYS, SHARE = 28, 0.1
VISITS = """
select timestamp::date as day, variant, user_id as visitor, true as is_user,
    count(distinct search_id) as pages, sum(clicked::double) as clicks,
    0::double as applications,
    sum(bid * clicked::double) as revenue
from views group by all
"""


def run_board(scenario: PageScenario, texts: pa.Table) -> list[dict[str, object]]:
    random, connection = np.random.default_rng(scenario.seed), duckdb.connect()
    users = range(scenario.users + 1)
    arms = np.array([variant_of(f"{scenario.seed}-{user}", "", SHARE) for user in users])
    visits, truths = defaultdict(list), defaultdict(list)
    for day in search_days(scenario, texts):
        search, user, ctr, engine = (
            day.candidates[name].to_numpy()
            for name in ("search_id", "user_id", "ctr", "engine_score")
        )
        is_last_week = (scenario.end - day.day).days < 7
        orders = {
            "No lift": engine,
            "A lift": ctr * random.lognormal(0, 0.3, len(ctr)),
            "A fault": random.random(len(ctr)) if is_last_week else engine,
        }
        for name, scores in orders.items():
            place = places(search, np.where(arms[user] == CONTROL, engine, scores))
            views, truth = day.show_as_served(Served(arms[user], place, places(search, scores)))
            connection.register("views", views)
            visits[name].append(connection.sql(VISITS).to_arrow_table())
            truths[name].append(truth)
    return [{"arms": name, **judge(visits[name], truths[name])} for name in visits]


def judge(visits: list[pa.Table], truths: list[pa.Table]) -> dict[str, object]:
    nights = [compare_arms(pa.concat_tables(visits[: n + 1]), CONTROL, SHARE) for n in range(DAYS)]
    won = pa.concat_tables(truths).to_pandas().groupby("variant").sum()
    truth, [last] = won.loc["model"] / won.loc["control"] - 1, nights[-1].variants
    return {
        "truth": truth.clicks,
        "lift": last.clicks.lift,
        "width": last.clicks.high - last.clicks.low,
        "clicks": last.clicks.low <= truth.clicks <= last.clicks.high,
        "revenue": last.revenue.low <= truth.revenue <= last.revenue.high,
        "alerts": any(share_warning(one) or loss_warning(one.headline) for one in nights),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boards", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()

    texts, rows = nyc_texts(), []
    for seed in range(options.first_seed, options.first_seed + options.boards):
        scenario = PageScenario(
            days=DAYS, jobs=200, mean_views=50, queries=300, sponsored=0.2, user_spread=1, seed=seed
        )
        rows += run_board(scenario, texts)
    table = [
        [
            name,
            *(f"{own[what].mean():+.1%}" for what in ("truth", "lift")),
            f"±{own.width.median() / 2:.0%}",
            *(f"{own[what].sum()} of {len(own)}" for what in ("clicks", "revenue", "alerts")),
        ]
        for name, own in pd.DataFrame(rows).groupby("arms", sort=False)
    ]
    held = ["Held, clicks", "Held, revenue", "Ever alerts"]
    print_table(["Arms", "True lift", "Measured", "Interval", *held], table)


if __name__ == "__main__":
    main()
