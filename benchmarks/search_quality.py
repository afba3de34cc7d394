"""The search model against LightGBM on simulated boards, and against a click model on real pages.

Ours is trained by `clicklens run` on the earlier days' files, and asked through `load_ranker`.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.real_data import nyc_texts, real_data
from benchmarks.search_peers import boosting_columns, fit_boosting, position_based_model
from benchmarks.timing import CLICKLENS, measure, print_table
from clicklens import load_ranker
from clicklens.ctr.simulator import PageScenario, simulate_pages, true_lift
from clicklens.serving.ranking import Ranker

TEST_DAYS = 3
LOGGED = ["timestamp", "search_id", "query", "device", "job_id", "position", "clicked"]


@contextmanager
def trained(views: pd.DataFrame, jobs: pd.DataFrame | None) -> Iterator[Ranker]:
    with tempfile.TemporaryDirectory() as folder:
        (logs := Path(folder) / "logs").mkdir()
        views.filter(LOGGED).to_parquet(logs / "views.parquet", index=False)
        if jobs is not None:
            jobs.to_parquet(logs / "jobs.parquet", index=False)
        measure([*CLICKLENS, "run", "--workspace", folder, "--set", "cv.repeats=2"])
        yield load_ranker(folder)


def log_loss(clicked: pd.Series, chances: ArrayLike) -> float:
    return float(-np.log(np.where(clicked, chances, 1 - np.asarray(chances))).mean())


def simulated_board(seed: int) -> dict[str, list[float]]:
    """For each method: log loss, true lift, and predicted over true clicks on new ads."""
    scenario = PageScenario(days=14 + TEST_DAYS, jobs=600, mean_views=30, seed=seed)
    board, first = simulate_pages(scenario, nyc_texts()), scenario.dates[-TEST_DAYS]
    jobs, views = board.jobs.to_pandas().drop(columns="closed_at"), board.views.to_pandas()
    known, is_new = int((views["day"] < first).sum()), jobs["posted_at"] >= first
    train, test = views[:known], views[known:]

    with trained(train, jobs[~is_new]) as ranker:
        asked = test[LOGGED].drop(columns="clicked")
        ours = [ranker.predict(one, jobs[is_new]) for one in (asked, asked.assign(position=1))]
    columns = boosting_columns(jobs, views, known)
    booster = fit_boosting(columns[:known], train["clicked"], train["day"])
    predictions = {
        "clicklens": ours,
        "LightGBM": [
            booster.predict(x) for x in (columns[known:], columns[known:].assign(position=1))
        ],
        "The truth": [test["chance"].to_numpy(), test["ctr"].to_numpy()],
    }
    is_of_new = test["job_id"].isin(jobs["job_id"][is_new]).to_numpy()
    return {
        name: [
            log_loss(test["clicked"], there),
            true_lift(board.views[known:], at_top, scenario),
            there[is_of_new].sum() / test["chance"][is_of_new].sum(),
        ]
        for name, (there, at_top) in predictions.items()
    }


def real_pages() -> None:
    views = pd.read_csv(real_data("yandex") / "views.csv.gz", dtype={"job_id": str})
    days = views["timestamp"].str[:10]
    is_test = days >= sorted(days.unique())[-TEST_DAYS]
    train, test = views[~is_test], views[is_test]
    with trained(train, None) as ranker:
        chances = {"clicklens": ranker.predict(test.drop(columns="clicked"))}
    chances["Position-based model, by EM"] = position_based_model(train, test)
    rows = [[name, f"{log_loss(test['clicked'], one):.5f}"] for name, one in chances.items()]
    print_table([f"Yandex, {len(test):,} views", "Log loss"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="*", default=range(101, 105))
    seeds = parser.parse_args().seeds
    real_pages()
    boards = {seed: simulated_board(seed) for seed in seeds}
    header = ["Board", "Method", "Log loss", "Clicks won", "New ads: predicted over true"]
    rows = [
        [seed, name, f"{loss:.4f}", f"{lift:+.1%}", f"{ratio:.2f}"]
        for seed, figures in boards.items()
        for name, (loss, lift, ratio) in figures.items()
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
