"""The personal model against a logistic model and LightGBM, on real and on simulated users.

Ours is trained by `clicklens run` on the earlier days' files, and asked through `load_ranker`.
Every method knows the training days, and of the test days only the user's own earlier pages.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks import personal_peers as peers
from benchmarks.real_data import nyc_texts, real_data
from benchmarks.search_peers import Floats, boosting_columns
from benchmarks.search_quality import LOGGED, TEST_DAYS
from benchmarks.timing import CLICKLENS, measure, print_table
from clicklens import load_ranker
from clicklens.ctr.estimates import ratio_of_sums
from clicklens.ctr.simulator import PageScenario, search_days
from clicklens.ctr.simulator.places import places
from clicklens.serving.ranking import Ranker

VIEW_COLUMNS = [*LOGGED, "user_id", "location"]
JOB_COLUMNS = ["job_id", "title", "description", "industry", "employer", "salary", "location"]
FILM_NUMBERS = ["vote_avg", "vote_cnt", "popularity", "runtime", "year"]
WITH_HISTORY, LOGS_ALONE = "Also the test days' earlier pages", "The training days alone"

Chances = dict[str, dict[str, Floats]]
"""By method and by outcome, the chances of the rows that were asked for."""


@contextmanager
def trained(settings: list[str], **files: pd.DataFrame) -> Iterator[Ranker]:
    with tempfile.TemporaryDirectory() as folder:
        (logs := Path(folder) / "logs").mkdir()
        for name, rows in files.items():
            rows.to_parquet(logs / f"{name}.parquet", index=False)
        (logs.parent / "clicklens.yaml").write_text("\n".join(settings))
        measure([*CLICKLENS, "run", "--workspace", folder])
        yield load_ranker(folder)


def ndcg(views: pd.DataFrame, scores: Floats) -> float:
    """The mean NDCG at 10 of the pages that have a click."""
    pages, clicked = views["search_id"].to_numpy(), views["clicked"].to_numpy(float)
    found, best = (
        pd.Series(clicked * (place < 10) / np.log2(place + 2)).groupby(pages).sum()
        for place in (places(pages, scores), places(pages, clicked))
    )
    return float((found / best)[best > 0].mean())


def film_peers(films: pd.DataFrame, views: pd.DataFrame, known: int) -> Chances:
    """Each peer's chances for the views after the first `known`, with either kind of history."""
    # Some films of the views have no row. They get an empty one.
    films = films.set_index("job_id").reindex(views["job_id"].unique()).reset_index()
    rows = views.merge(films[["job_id", "industry", "employer"]].reset_index(names="ad"), "left")
    rows["expected"] = rows["position"].map(rows[:known].groupby("position")["clicked"].mean())
    numbers = np.log1p(films[FILM_NUMBERS]).pipe(lambda logs: logs.fillna(logs.median()))
    text, genres = films["title"] + " " + films["description"], films["description"].str.split(".")
    genres = genres.str[0].fillna("")
    likenesses = {"text": peers.likeness_of_texts(text), "genres": peers.likeness_of_texts(genres)}
    likenesses |= {name: peers.likeness_of_numbers(numbers[name]) for name in FILM_NUMBERS}

    squares = ((numbers - numbers.mean()) ** 2).add_suffix("_squared")
    flags = genres.str.replace(" ", "").str.get_dummies(",").add_prefix("genre_")
    of_films = numbers.join([squares, flags, peers.topics(text)])
    shared = of_films.iloc[rows["ad"]].reset_index(drop=True)
    shared = shared.assign(position=rows["position"], slot=rows["position"].astype("category"))
    # A film's clicks count against what its viewers click in general, as far as that was known.
    level = np.exp(peers.record(rows[:known], rows[:known], ["user_id"])["user_id_lift"])
    by_viewers = rows[:known].assign(expected=rows["expected"][:known] * level)
    for name in ("job_id", "employer", "industry"):
        shared = shared.assign(**peers.record(rows, by_viewers, [name]))
    columns = {
        name: shared.assign(
            **peers.user_columns(rows, log, ["job_id", "industry", "employer"]),
            **peers.likeness_columns(rows, log, likenesses),
        )
        for name, log in {WITH_HISTORY: rows, LOGS_ALONE: rows[:known]}.items()
    }
    days = views["timestamp"][:known].dt.date
    chances = {}
    for method, fit in {"Logistic": peers.fit_logistic, "LightGBM": peers.fit_trees}.items():
        predict = fit(columns[LOGS_ALONE][:known], views["clicked"][:known], days == days.max())
        chances[method] = {name: predict(one[known:]) for name, one in columns.items()}
    return chances


def ranklens(options: argparse.Namespace) -> None:
    folder, ids = real_data("ranklens"), {"job_id": str}
    films = pd.read_csv(folder / "jobs.csv.gz", dtype=ids)
    views = pd.read_csv(folder / "views.csv.gz", dtype=ids, parse_dates=["timestamp"])
    day, last = views["timestamp"].dt.date.rank(method="dense"), 4 if options.development else 6
    views, known = views[day <= last + 2], int((day <= last).sum())
    test = views[known:]

    chances = {} if options.without_peers else film_peers(films, views, known)
    if not options.without_clicklens:
        with trained(options.settings, jobs=films, views=views[:known]) as ranker:
            asked = test.drop(columns="clicked")
            chances["clicklens"] = {
                WITH_HISTORY: ranker.predict(asked, history=test),
                LOGS_ALONE: ranker.predict(asked),
            }
    rows = [["The logged order", "", "", "", f"{ndcg(test, -test['position'].to_numpy()):.4f}"]]
    for history in (WITH_HISTORY, LOGS_ALONE):
        found = {method: np.asarray(one[history]) for method, one in chances.items()}
        losses = {name: -np.log(np.where(test["clicked"], p, 1 - p)) for name, p in found.items()}
        ours, users = losses.get("clicklens", 0), test["user_id"].factorize()[0]
        for method, loss in losses.items():
            gap = ratio_of_sums(loss - ours, np.ones(len(loss)), users)
            over_ours = f"{gap.value:+.4f} ± {gap.error:.4f}" * (loss is not ours)
            rows.append(
                [
                    method,
                    history,
                    f"{loss.mean():.4f}",
                    over_ours,
                    f"{ndcg(test, found[method]):.4f}",
                ]
            )
    header = "History", "Log loss", "Less ours ± its standard error", "NDCG at 10"
    print_table([f"RankLens, days {last + 1} and {last + 2}", *header], rows)


def board_peers(
    jobs: pd.DataFrame, train: pd.DataFrame, history: pd.DataFrame, asked: pd.DataFrame
) -> Chances:
    """One LightGBM for clicks, and for applications a direct one and a product of two."""
    known, end = len(train), train["timestamp"].max().ceil("D")
    history = history.assign(applied_at=history["timestamp"].where(history["applied"]))
    ads = jobs[["job_id", "industry", "employer", "title"]].assign(town=jobs["location"])
    usual = train.groupby("position")["clicked"].mean()
    rows, log = (
        pd.concat([train, later], ignore_index=True)
        .merge(ads.reset_index(names="ad"), "left", on="job_id")
        .assign(
            day=lambda views: views["timestamp"].dt.floor("D"),
            expected=lambda views: views["position"].map(usual),
            user_id=lambda views: views["user_id"].mask(views["user_id"] == "anonymous"),
        )
        for later in (asked.assign(clicked=False), history)
    )
    text = jobs["title"] + " " + jobs["description"]
    likenesses = {
        "text": peers.likeness_of_texts(text),
        "title": peers.likeness_of_texts(jobs["title"]),
        "salary": peers.likeness_of_numbers(np.log(jobs["salary"])),
    }
    searches = rows[[*LOGGED, "day"]]
    columns = boosting_columns(jobs.drop(columns="location"), searches, known).assign(
        **peers.topics(text).iloc[rows["ad"]].reset_index(drop=True),
        location=rows["location"].astype("category"),
        town=rows["town"].astype("category"),
        is_local=rows["location"] == rows["town"],
        **peers.user_columns(rows, log, ["job_id", "industry", "employer", "town", "query"]),
        **peers.likeness_columns(rows, log, likenesses),
    )
    groups = ["job_id"], ["title"], ["employer"], ["query"], ["location", "town"]
    columns = columns.join([pd.DataFrame(peers.record(rows, log[:known], keys)) for keys in groups])

    past, is_last = columns[:known], rows["day"][:known] == rows["day"][:known].max()
    clicked, applied = train["clicked"], train["applied_at"].notna()
    arrived = peers.arrived_share(train, end)
    click, direct, conversion = (
        peers.fit_trees(*data)(columns[known:])
        for data in (
            (past, clicked, is_last),
            (past, applied, is_last, arrived),
            (past[clicked], applied[clicked], is_last[clicked], arrived[clicked]),
        )
    )
    return {
        "LightGBM": {"click": click},
        "LightGBM, direct": {"application": direct},
        "LightGBM, a product of two": {"application": click * conversion},
    }


def simulated_board(seed: int, options: argparse.Namespace) -> Iterator[list[object]]:
    """A row for each method and goal. Users' histories are those of the engine's order."""
    scenario = PageScenario(days=14 + TEST_DAYS, jobs=600, mean_views=38, mean_ctr=0.215, seed=seed)
    scenario = scenario.model_copy(update={"tastes": True, "applications": True})
    posted, shown, test_days = [], [], []
    for day in search_days(scenario, nyc_texts()):
        posted.append(day.posted)
        shown.append(day.show())
        day.remember(shown[-1])
        if day.day in scenario.dates[-TEST_DAYS:]:
            test_days.append(day.after(shown[-1]))
    jobs = pa.concat_tables(posted).select([*JOB_COLUMNS, "posted_at"]).to_pandas()
    train, test, candidates = (
        pa.concat_tables(tables).to_pandas()
        for tables in (shown[:-TEST_DAYS], shown[-TEST_DAYS:], [d.candidates for d in test_days])
    )
    end = pd.Timestamp(test_days[0].day)
    age = (end - pd.to_datetime(jobs["posted_at"])).dt.days
    train = train[VIEW_COLUMNS].assign(applied_at=train["applied_at"][train["applied_at"] < end])
    # A caller's history knows of an application only if it was made on the same visit.
    is_prompt = test["applied_at"] - test["timestamp"] < pd.Timedelta(hours=1)
    history = test[VIEW_COLUMNS].assign(applied=is_prompt)
    # The candidates at the top position give the order, and the views the calibration.
    asked = pd.concat([candidates.assign(position=1), test], ignore_index=True)
    asked = asked[VIEW_COLUMNS].drop(columns="clicked")

    chances = {} if options.without_peers else board_peers(jobs, train, history, asked)
    if not options.without_clicklens:
        made = train.assign(timestamp=train["applied_at"]).dropna(subset="timestamp")
        made = made[["timestamp", "search_id", "user_id", "job_id"]].sort_values("timestamp")
        files = {"jobs": jobs[age > 0], "views": train[VIEW_COLUMNS], "applications": made}
        with trained(options.settings, **files) as ranker:
            chances["clicklens"] = {
                goal: np.asarray(
                    ranker.predict(asked, jobs[age <= 0], history=history, outcome=goal)
                )
                for goal in ("click", "application")
            }
    true_applications = test["application_chance"].to_numpy()
    chances["The truth"] = {
        "click": np.append(candidates["ctr"], test["chance"]),
        "application": np.append(candidates["ctr"] * candidates["conversion"], true_applications),
    }

    ends = np.cumsum([len(day.candidates) for day in test_days])
    by_engine = pd.DataFrame(day.expected() for day in test_days).sum()
    is_recent = test["job_id"].isin(jobs["job_id"][age.between(1, 7)]).to_numpy()
    for goal in ("click", "application"):
        for method in (method for method in chances if goal in chances[method]):
            *scores, there = np.split(chances[method][goal], ends)
            won = pd.DataFrame(d.expected(s) for d, s in zip(test_days, scores, strict=True)).sum()
            lifts = (won / by_engine - 1)[["clicks", "applications"]].map("{:+.1%}".format)
            ratios = [
                f"{there[rows].sum() / true_applications[rows].sum():.2f}" * (goal == "application")
                for rows in (slice(None), is_recent)
            ]
            yield [seed, f"{goal}s", method, *lifts, *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sets = ["ranklens", "simulated"]
    parser.add_argument("--only", nargs="+", choices=sets, default=sets)
    parser.add_argument("--seeds", type=int, nargs="+", help="default: 201 to 204")
    parser.add_argument(
        "--development",
        action="store_true",
        help="judge on RankLens's days 5 and 6, and by default on the seeds 1000 and 1001",
    )
    parser.add_argument("--without-peers", action="store_true")
    parser.add_argument("--without-clicklens", action="store_true")
    parser.add_argument("--settings", nargs="+", default=[], help="lines of clicklens.yaml")
    options = parser.parse_args()
    if "ranklens" in options.only:
        ranklens(options)
    if "simulated" in options.only:
        seeds = options.seeds or ([1000, 1001] if options.development else range(201, 205))
        header = ["Board", "Ordered for", "Method", "Clicks won", "Applications won"]
        header += ["Predicted over true applications", "The same, last week's ads"]
        print_table(header, (row for seed in seeds for row in simulated_board(seed, options)))


if __name__ == "__main__":
    main()
