"""What exploration costs and wins, where each day's pages are ranked by the last night's model.

    python -m benchmarks.exploration [--boards 3] [--novelty 0 0.7]

Each board, over real texts, is run twice with the same ads, searches and luck: ranked by the chance
of a click, and by a draw from each ad's posterior. The text engine orders the first days. On these
boards exploration can matter: they have a few broad queries, for which more ads fit than a page
holds, and ads that differ much in ways that only their clicks reveal. `--novelty` is the log-odds
that an ad gains from being new, which makes the model try it even without exploration.

A good new ad is one that the true order would have had seen 100 times in its first week. It is
tried once it has been seen 20 times. It is found once the model's own order, without any draw,
gives it half the attention that the true order would. Both count 7 days at most.
"""

import argparse
import sys
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.real_data import nyc_texts
from benchmarks.simulated_searches import as_views, fit_models, with_extras
from benchmarks.timing import print_table
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.simulator import PageScenario, search_days, simulate_pages
from clicklens.ctr.simulator.places import places
from clicklens.settings.loading import load_settings

SETTINGS = load_settings()
BOARD = PageScenario(days=17, jobs=300, mean_views=70, queries=15, noise=0.6)
ENGINE_DAYS, WEEK = 3, 7
TRIAL_VIEWS, GOOD_VIEWS = 20, 100


def dated(rows: pa.Table, day: date) -> pa.Table:
    return rows.append_column("day", pa.repeat(day, len(rows)))


def run_loop(scenario: PageScenario, texts: pa.Table, explore: bool) -> pd.DataFrame:
    """A row for each day and ad: its true clicks, and the attention that each order gives it."""
    random, seen = np.random.default_rng(scenario.seed), np.append(scenario.position_curve, 0)
    postings, shown, results = simulate_pages(scenario, texts).jobs, [], []
    jobs = Jobs.of(with_extras(postings))
    for day in search_days(scenario, texts):
        if len(shown) < ENGINE_DAYS:
            shown.append(dated(day.show(), day.day))
            continue
        models = fit_models(postings, pa.concat_tables(shown), SETTINGS)
        asked = as_views(dated(day.candidates, day.day), jobs)
        [found] = models.search.predict(models.prepare(jobs), asked)
        rows = day.candidates.select(["search_id", "job_id", "ctr"]).to_pandas()
        searches = rows.pop("search_id").to_numpy()
        scores = found.draw(random.standard_normal(len(found.logit))) if explore else found.chance
        shown.append(dated(day.show(scores), day.day))

        for name, order in {"given": scores, "believed": found.chance, "due": rows.ctr}.items():
            rows[name] = seen[places(searches, np.asarray(order)).clip(max=len(seen) - 1)]
        rows["clicks"] = rows.given * rows.ctr
        results.append(rows.groupby("job_id", as_index=False).sum().assign(day=len(shown)))
    posted = jobs.attributes.select(["job_id", "posted_at"]).to_pandas()
    posted["posted"] = [(day - scenario.start).days + 1 for day in posted.posted_at]
    return pd.concat(results).merge(posted).eval("age = day - posted")


def summarise(rows: pd.DataFrame) -> dict[str, float]:
    last = rows.day.max()
    new = rows[rows.posted.between(ENGINE_DAYS + 1, last - WEEK + 1) & (rows.age < WEEK)]
    good = new[new.groupby("job_id").due.transform("sum") >= GOOD_VIEWS]

    def days_until(is_reached: pd.Series) -> pd.Series:
        return good.age.where(is_reached).groupby(good.job_id).min().fillna(WEEK)

    found = days_until(good.believed >= good.due / 2)
    return {
        "tried": days_until(good.groupby("job_id").given.cumsum() >= TRIAL_VIEWS).mean(),
        "found": found.mean(),
        "missed": (found == WEEK).mean(),
        "good": good.clicks.sum(),
        "early": rows.clicks[rows.day <= ENGINE_DAYS + WEEK].sum(),
        "late": rows.clicks[rows.day > last - WEEK].sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boards", type=int, default=3)
    parser.add_argument("--novelty", type=float, nargs="+", default=[0, 0.7])
    options = parser.parse_args()

    texts, rows = nyc_texts(), []
    for novelty in options.novelty:
        boards = [
            BOARD.model_copy(update={"novelty": novelty, "seed": seed})
            for seed in range(options.boards)
        ]
        plain, exploring = (
            pd.DataFrame(summarise(run_loop(board, texts, explore)) for board in boards)
            for explore in (False, True)
        )
        print(plain, exploring, sep="\n", file=sys.stderr)
        formats = {"tried": ".2f", "found": ".2f", "missed": ".0%"}
        clicks = (exploring / plain - 1)[["good", "early", "late"]]
        rows.append(
            [
                novelty,
                *(
                    f"{plain[n].mean():{to}} → {exploring[n].mean():{to}}"
                    for n, to in formats.items()
                ),
                *(f"{one.mean():+.1%} ± {one.sem():.1%}" for _, one in clicks.items()),
            ]
        )
    found = ["Days until tried", "Days until found", "Not found in a week", "Their clicks"]
    print_table(["Novelty", *found, "All clicks, first week", "All clicks, last week"], rows)


if __name__ == "__main__":
    main()
