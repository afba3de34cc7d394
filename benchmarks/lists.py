"""Jobs you may like: how they compare on the next days' clicks, and how fast they are made.

    python -m benchmarks.lists [--only simulated ranklens speed] [--development] [--jobs 1000000]

The comparisons are those of `clicklens recsys --clicks`.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.real_data import nyc_texts, real_data
from benchmarks.simulated_workspace import simulated, train
from benchmarks.timing import CLICKLENS, print_table
from clicklens.context import Context
from clicklens.ctr.ad.model.parts import logit_parts
from clicklens.ctr.data.jobs import Texts
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.stored import load_window
from clicklens.ranking import lists
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.search import BRIEF
from clicklens.serving.ranking import Ranker
from clicklens.threads import one_blas_thread

BOARD = PageScenario(days=12, jobs=1500, mean_views=12, tastes=True, applications=True, sponsored=0)
MODELS = "rp3beta,itemknn,ease,ials,hpf,pca,popularity"
SETTINGS = "{cv: {repeats: 2}, timezone: UTC}"
PASSAGES, BODY_WORDS, TIMED_USERS, BATCHED_USERS, EXACT_USERS = 50_000, 60, 100, 500, 10


def compared(board: str, root: Path) -> Iterator[list[object]]:
    """Rows for our lists, the best collaborative recommender, and popularity."""
    (root / "clicklens.yaml").write_text(SETTINGS)
    for words in (["ingest"], ["recsys", "--clicks", "--models", MODELS]):
        command = [*CLICKLENS, *words, "--json", "--workspace", root]
        answer = subprocess.run(command, check=True, capture_output=True).stdout
    figures = pd.DataFrame(json.loads(answer)["forward"]["figures"]).set_index(["group", "model"])
    best = figures.loc["all", "ndcg"].drop(["recommend", "popularity"]).idxmax()
    for model in ("recommend", best, "popularity"):
        whole, few, new = (figures.loc[one, model] for one in ("all", "little history", "new jobs"))
        values = (f"{value:.3f}" for value in (whole.ndcg, whole.recall, few.ndcg, new.recall))
        lead = f"{whole.lead_low:+.3f} to {whole.lead_high:+.3f}" * (model != "recommend")
        yield [board, int(whole.users), model, *values, lead]


def simulated_boards(seeds: list[int]) -> Iterator[list[object]]:
    """Odd seeds have made-up texts, even ones real texts. On one board in three, all ads bid."""
    for seed in seeds:
        texts, bids = None if seed % 2 else nyc_texts(), seed % 3 == 2
        with tempfile.TemporaryDirectory() as folder:
            scenario = BOARD.model_copy(update={"seed": seed, "sponsored": float(bids)})
            write_logs(scenario, Path(folder), texts=texts)
            yield from compared(f"{seed}{', bids' * bids}", Path(folder))


def ranklens(last_day: int) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        (logs := Path(folder) / "logs").mkdir()
        shutil.copyfile(real_data("ranklens") / "jobs.csv.gz", logs / "jobs.csv.gz")
        views = pd.read_csv(real_data("ranklens") / "views.csv.gz", dtype=str)
        day = views["timestamp"].str[:10].rank(method="dense")
        views[day <= last_day].to_csv(logs / "views.csv", index=False)
        yield from compared(f"RankLens, days {last_day - 1} and {last_day}", Path(folder))


def enlarged(context: Context, trained: ModelAndWindow, size: int) -> Ranker:
    """The board's jobs, and then further ones with passages of real texts and the others' rows."""
    random, small = np.random.default_rng(0), load_window(context, trained.features)
    chosen = nyc_texts().to_pandas().sample(PASSAGES, replace=True, random_state=0)
    words = [text.split() for text in chosen.description.fillna("")]
    starts = random.integers([max(len(text) - BODY_WORDS, 1) for text in words])
    passages = [" ".join(w[at : at + BODY_WORDS]) for w, at in zip(words, starts, strict=True)]
    texts = Texts.of(pa.table({"title": chosen.title, "description": passages}))
    own, more = np.arange(len(small)), size - len(small)
    rows = np.append(own, random.choice(np.flatnonzero(small.is_active), more))
    ids = pa.array([*small.jobs.ids.to_pylist(), *(f"job-{n:08}" for n in range(more))])
    jobs = replace(
        small.jobs,
        attributes=small.jobs.attributes.take(rows)
        .drop_columns("job_id")
        .append_column("job_id", ids),
        texts=Texts.concatenate([small.jobs.texts, texts]).take(
            np.append(own, len(small) + random.integers(PASSAGES, size=more))
        ),
    )
    window = replace(small.take(rows), jobs=jobs)
    first = trained.build_index(context)
    models, parts = (first.ad_model, first.search_model), logit_parts(first.ad_model, jobs)
    index = AdIndex.of(*models, trained.bounds.day, window, parts)
    started = time.process_time()
    index.traffic.listings(index.board.searchable, replace(jobs), window.record.views)
    print(f"Preparing {size:,} jobs for lists takes {time.process_time() - started:.1f} CPU s.")
    users = trained.build_histories(context), context, trained.build_applicants(context)
    return Ranker("large", index, *users)


@one_blas_thread()
def timed(ranker: Ranker) -> list[object]:
    """Medians of CPU time, and how much of the list of a model that scores every ad is found."""

    def listed(user: int) -> list[str]:
        return ranker.job_list(user, print).columns(["job_id"])["job_id"]

    ranker.warm_up()
    ids = ranker.lists.index.board.names["job_id"][:100].to_pylist()
    calls = [
        lambda user: ranker.ranking("analyst", ids, print, user_id=user).rows(["job_id"]),
        listed,
    ]
    times = np.empty((TIMED_USERS, 2))
    for user, call in np.ndindex(times.shape):
        started = time.process_time()
        calls[call](user + 1)
        times[user, call] = 1e3 * (time.process_time() - started)
    started = time.process_time()
    list(ranker.lists.of_users([str(user + 1) for user in range(BATCHED_USERS)], 10, BRIEF))
    batched = 1e3 * (time.process_time() - started) / BATCHED_USERS
    users = range(1, EXACT_USERS + 1)
    found = [listed(user) for user in users]
    with mock.patch.multiple(lists, _WIDE=10**7, _NARROW=10**7):
        held = np.mean([np.isin(listed(user), found[user - 1]) for user in users])
    size = len(ranker.lists.index.board.bid)
    return [
        f"{size:,}",
        *(f"{ms:.1f}" for ms in [*np.median(times, axis=0), batched]),
        f"{held:.0%}",
    ]


def speed(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        context = simulated(BOARD.model_copy(update={"seed": 1000}), nyc_texts(), Path(folder))
        trained = train(context, BOARD.end)
        rows = [timed(enlarged(context, trained, size)) for size in sizes]
    print_table(
        ["Jobs", "100 known ads, ms", "A list, ms", "In batches, ms", "Of the exact ten"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sets = ["simulated", "ranklens", "speed"]
    parser.add_argument("--only", nargs="+", choices=sets, default=sets)
    parser.add_argument("--development", action="store_true", help="other seeds, and earlier days")
    parser.add_argument("--jobs", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args()
    rows = []
    if "simulated" in options.only:
        rows += simulated_boards([1000, 1001] if options.development else [*range(201, 206)])
    if "ranklens" in options.only:
        rows += ranklens(6 if options.development else 8)
    if rows:
        figures = ["NDCG", "Recall", "NDCG, little history", "Recall, new jobs", "Our lead in NDCG"]
        print_table(["Board", "Users", "Model", *figures], rows)
    if "speed" in options.only:
        speed(options.jobs)


if __name__ == "__main__":
    main()
