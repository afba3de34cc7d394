"""How fast a trained model answers: over HTTP, with a million active jobs, and in Python.

    python -m benchmarks.serving [--jobs 1000000]

The model is trained on simulated pages of search results over real job texts. Calls that are
compared take turns, so their ratio holds on a busy machine too.
"""

import argparse
import http.client
import json
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from itertools import compress, islice
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.real_data import nyc_texts, real_data
from benchmarks.timing import CLICKLENS, print_table
from clicklens import load_model, load_ranker
from clicklens.context import Context
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.jobs import Jobs, Texts
from clicklens.ctr.data.window import Window
from clicklens.ctr.packing import pack
from clicklens.ctr.search.views import query_words
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_window
from clicklens.ranking import list_candidates, search
from clicklens.ranking.search import Ranking
from clicklens.serving.loading import ranker_in
from clicklens.serving.ranking import Ranker
from clicklens.serving.scoring import Model
from clicklens.settings.overrides import Overrides
from clicklens.store.artifacts import Recipe
from clicklens.store.workspace import Workspace

SCENARIO = PageScenario(days=4, jobs=600, mean_views=30, tastes=True, applications=True)
SETTINGS = "{cv: {repeats: 1}}"
WORKERS, CANDIDATES, NEW_ADS, BODY_WORDS = 2, 100, 20, 60
PASSAGES, HISTORY, REQUESTS, COMPARED, BATCHED = 20_000, 20, 1_000, 40, 256
RULES = (
    ["ranking.goal=clicks"],
    ["ranking.goal=applications", "ranking.sponsored_slots=[1,4]"],
    ["ranking.goal=applications", "ranking.use_bids=false"],
)
RANDOM = np.random.default_rng(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000, help="the size of the large board")
    size = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder:
        context = train(Path(folder))
        root, window = context.workspace.root, published_window(context)
        queries, ids = window.record.queries, window.jobs.ids.to_pylist()
        users = users_of(root)
        time_predict(root)
        time_api(root, ids, queries, users)
        large = large_ranker(context, size)
        time_api(large, load_ranker(large).index.job_ids.to_pylist(), queries, users)
        compare_shortlists(large, queries, users)


def train(root: Path) -> Context:
    write_logs(SCENARIO, root, texts=nyc_texts())
    Workspace(root).settings_file.write_text(SETTINGS)
    subprocess.run([*CLICKLENS, "run", "--workspace", root], check=True, capture_output=True)
    return Context.load(Workspace(root), Overrides())


def published_window(context: Context):
    features = context.artifacts.get("features", read_state(context.workspace).published.features)
    return load_window(context, features)


def users_of(root: Path) -> list[str]:
    """Those of the logs, in a random order."""
    ids = pd.read_parquet(Workspace(root).latest_lists).user_id.unique()
    return RANDOM.choice(list(ids), REQUESTS).tolist()


def large_ranker(context: Context, size: int) -> Path:
    """The live model and its users, over the board's jobs and so many more that there are `size`.

    Each further job has a passage of a real text, and the columns and record of one of the board's.
    Half of them bid.
    """
    small = published_window(context)
    chosen = nyc_texts().to_pandas().sample(PASSAGES, replace=True, random_state=0)
    words = [text.split() for text in chosen.description.fillna("")]
    starts = RANDOM.integers([max(len(text) - BODY_WORDS, 1) for text in words])
    passages = [" ".join(w[at : at + BODY_WORDS]) for w, at in zip(words, starts, strict=True)]
    texts = Texts.of(pa.table({"title": chosen.title, "description": passages}))

    own, more = np.arange(len(small)), size - len(small)
    rows = np.append(own, RANDOM.choice(np.flatnonzero(small.is_active), more))
    ids = pa.array([*small.jobs.ids.to_pylist(), *(f"job-{n:08}" for n in range(more))])
    bids = RANDOM.lognormal(0, 0.5, size) * RANDOM.integers(2, size=size)
    attributes = small.jobs.attributes.take(rows).drop_columns(["job_id", "bid"])
    jobs = Jobs(
        attributes.append_column("job_id", ids).append_column("bid", pa.array(bids)),
        Texts.concatenate([small.jobs.texts, texts]).take(
            np.append(own, len(small) + RANDOM.integers(PASSAGES, size=more))
        ),
    )
    window = Window(jobs, small.record.take(rows), small.is_kept[rows], small.is_active[rows])
    store, published = context.artifacts, read_state(context.workspace).published
    features = store.produce(Recipe("features", 0), lambda folder: pack(window, folder, "window"))
    bounds, started = WindowBounds(published.day, published.window_days), time.perf_counter()
    inputs = ModelAndWindow(store.get("model", published.model), features, bounds)
    ranker = inputs.store_ranker(context).path
    seconds, stored = time.perf_counter() - started, (ranker / "ranker.bin").stat().st_size / 1e6
    print(f"The ranker of {size:,} jobs took {seconds:.0f} s to build, and is {stored:.0f} MB.\n")
    return ranker


def compare_shortlists(folder: Path, queries: list[str], users: list[str]) -> None:
    """A search's exact ten come from scoring every match. It has so many that it is shortlisted.

    For a list's, every open ad gets the user's interest, and the best 10,000 the whole model.
    """

    def held(ranker: Ranker, query: str, user: str) -> list[float]:
        options = {"user_id": user, "context": {"location": RANDOM.choice(places)}}
        exact = [ranker.ranking(query, None, print, **options)]
        with mock.patch.multiple(list_candidates, _WIDE=10**8, NARROW=10_000):
            exact.append(ranker.job_list(warn=print, **options))
        short = ranker.ranking(query, None, print, top=10, **options)
        pairs = zip(exact, [short, ranker.job_list(warn=print, **options)], strict=True)
        return [np.isin(first_ten(whole), first_ten(own)).mean() for whole, own in pairs]

    def first_ten(ranking: Ranking) -> list[str]:
        return ranking.listing(ranking._order[:10]).columns(["job_id"])["job_id"]

    index, rows = load_ranker(folder).index, []
    places = index.search_model.features.context_values["location"]
    least = search._EXACT * search._SHORTLIST
    matches = (sum(len(one.rows) for one in index.match(query_words(q), None)[0]) for q in queries)
    broad = list(islice(compress(queries, (n > least for n in matches)), COMPARED))
    for settings in RULES:
        context = Context.load(Workspace(folder), Overrides(assignments=tuple(settings)))
        ranker = ranker_in(context)
        shares = np.mean([held(ranker, *pair) for pair in zip(broad, users, strict=False)], axis=0)
        started = time.process_time()
        list(ranker.lists.of_users(users[:BATCHED], 10, search.BRIEF))
        batched = 1e3 * (time.process_time() - started) / BATCHED
        rows.append([", ".join(settings), *(f"{one:.1%}" for one in shares), f"{batched:.2f}"])
    title = f"Of the exact ten, for {len(broad)} users"
    print_table([title, "/rank", "/recommend", "A list in a batch, CPU ms"], rows)


def time_predict(root: Path) -> None:
    """Each batch is new to every side. scikit-learn is handed its texts ready-made."""
    model, real = load_model(root), nyc_texts().to_pandas()
    short = pd.read_csv(real_data("djinni") / "jobs.csv.gz", nrows=len(real))
    salaries = RANDOM.integers(30, 200, len(real)) * 1_000
    for ads in (real, real.assign(title=short.title, description=short.description)):
        compare_on(
            ads.fillna({"title": "", "description": ""}).assign(
                salary=salaries, location="Eastwick"
            ),
            model,
        )


def compare_on(ads: pd.DataFrame, model: Model) -> None:
    texts, known = ads.title + " " + ads.description, 500
    words, pairs = (
        make_pipeline(TfidfVectorizer(ngram_range=(1, longest)), LogisticRegression()).fit(
            texts[:known], np.arange(known) % 2
        )
        for longest in (1, 2)
    )
    rows = [slice(at, at + NEW_ADS) for at in range(known, len(ads) - NEW_ADS, NEW_ADS)]
    frames, lists = [ads[own] for own in rows], [texts[own].tolist() for own in rows]
    calls = {
        "scikit-learn, words": lambda n: words.predict_proba(lists[n]),
        "scikit-learn, words and pairs": lambda n: pairs.predict_proba(lists[n]),
        "predict": lambda n: model.predict(frames[n]),
    }
    length = texts.str.split().str.len().mean()
    print_times(f"{NEW_ADS} new ads of {length:.0f} words", calls, len(rows))


def time_api(workspace: Path, ids: list[str], queries: list[str], users: list[str]) -> None:
    def body(number: int, **more: object) -> bytes:
        search = {"query": queries[number % len(queries)], "context": {"device": "mobile"}}
        return json.dumps(search | more).encode()

    def history(ads: np.ndarray) -> list[dict[str, object]]:
        noon = f"{SCENARIO.end + timedelta(1)}T12:00"
        return [
            {"job_id": ids[ad], "clicked": n == 3, "position": 1 + n, "timestamp": f"{noon}:{n:02}"}
            for n, ad in enumerate(ads[:HISTORY])
        ]

    picks = [RANDOM.choice(len(ids), CANDIDATES, replace=False) for _ in range(REQUESTS)]
    known = [body(n, job_ids=[ids[at] for at in own]) for n, own in enumerate(picks)]
    personal = [
        body(n, job_ids=[ids[at] for at in own], user_id=users[n], history=history(picks[n - 1]))
        for n, own in enumerate(picks)
    ]
    lists_of = [json.dumps({"user_id": user}).encode() for user in users]
    with api(workspace) as (ask, process):
        calls = {
            "/health": lambda n: ask("/health"),
            f"/rank, {CANDIDATES} known ads": lambda n: ask("/rank", known[n]),
            f"The same with a user and {HISTORY} rows": lambda n: ask("/rank", personal[n]),
        }
        _, plain, with_user = print_times(f"{len(ids):,} jobs", calls, REQUESTS)
        print(f"A user and their rows take {with_user / plain:.2f} times as long.\n")
        calls = {
            f"/rank, {CANDIDATES} known ads": lambda n: ask("/rank", known[n]),
            "/rank, best 10 of all matches": lambda n: ask("/rank", body(n, top=10)),
            "The same with a user": lambda n: ask("/rank", body(n, top=10, user_id=users[n])),
            "/recommend": lambda n: ask("/recommend", lists_of[n]),
        }
        print_times(f"{len(ids):,} jobs", calls, REQUESTS // 3)
        sizes = [one.memory_full_info() for one in (process, *process.children(recursive=True))]
    total, own = sum(one.pss for one in sizes) / 1e6, max(one.rss - one.shared for one in sizes)
    print(f"{WORKERS} workers take {total:.0f} MB in all (PSS). Each adds {own / 1e6:.0f} MB.\n")


@contextmanager
def api(workspace: Path) -> Iterator[tuple[Callable[..., None], psutil.Process]]:
    command = [
        *CLICKLENS,
        "api",
        "--port",
        "0",
        "--workers",
        str(WORKERS),
        "--workspace",
        workspace,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline().rpartition(b":")[2])
            for _ in range(WORKERS):
                next(line for line in server.stderr if b"Serving model" in line)
            connection = http.client.HTTPConnection("127.0.0.1", port)

            def ask(path: str, body: bytes | None = None) -> None:
                method, headers = "POST" if body else "GET", {"Content-Type": "application/json"}
                connection.request(method, path, body, headers)
                answer = connection.getresponse()
                assert answer.read() and answer.status == 200

            yield ask, psutil.Process(server.pid)
        finally:
            server.send_signal(signal.SIGINT)


def print_times(title: str, calls: Mapping[str, Callable[[int], object]], repeats: int) -> Floats:
    """One call at a time. The first round warms up, and is not counted. Gives the medians."""
    times = np.empty((repeats, len(calls)))
    for number in range(repeats):
        for column, call in enumerate(calls.values()):
            started = time.perf_counter()
            call(number)
            times[number, column] = time.perf_counter() - started
    p50, p99 = np.percentile(times[1:], [50, 99], axis=0) * 1e3
    figures = np.column_stack([p50, p99, p50 / p50[0], p99 / p99[0]])
    rows = [
        (name, *(f"{value:.2f}" for value in own), f"{1 / mean:,.0f}")
        for name, own, mean in zip(calls, figures, times[1:].mean(axis=0), strict=True)
    ]
    ratios = "p50 over the first", "p99 over the first"
    print_table((title, "p50, ms", "p99, ms", *ratios, "a second"), rows)
    return p50


if __name__ == "__main__":
    main()
