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
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.real_data import nyc_texts, real_data
from benchmarks.timing import CLICKLENS, print_table
from clicklens import load_model
from clicklens.context import Context
from clicklens.ctr.data.jobs import Texts
from clicklens.ctr.packing import pack
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.logs import gather_histories
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import load_window
from clicklens.serving.scoring import Model
from clicklens.settings.overrides import Overrides
from clicklens.store.artifacts import Recipe
from clicklens.store.workspace import Workspace

SCENARIO = PageScenario(days=4, jobs=600, mean_views=30, tastes=True, applications=True)
SETTINGS = "{cv: {repeats: 1}}"
WORKERS, CANDIDATES, NEW_ADS, BODY_WORDS = 2, 100, 20, 60
USERS, EVENTS, HISTORY = 1_000_000, 30, 20
RANDOM = np.random.default_rng(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000, help="the size of the large board")
    size = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder:
        context = train(Path(folder))
        root, window = context.workspace.root, published_window(context)
        queries = window.record.queries
        time_predict(root)
        time_api(root, window.jobs.ids.to_pylist(), queries)
        time_api(large_ranker(context, size), [f"job-{n:08}" for n in range(size)], queries)


def train(root: Path) -> Context:
    write_logs(SCENARIO, root, texts=nyc_texts())
    Workspace(root).settings_file.write_text(SETTINGS)
    subprocess.run([*CLICKLENS, "run", "--workspace", root], check=True, capture_output=True)
    return Context.load(Workspace(root), Overrides())


def published_window(context: Context):
    features = context.artifacts.get("features", read_state(context.workspace).published.features)
    return load_window(context, features)


def large_ranker(context: Context, size: int) -> Path:
    """The live model over `size` active jobs, whose texts are 20,000 passages of the real ones."""
    real, small = nyc_texts().to_pandas(), published_window(context)
    chosen = real.sample(20_000, replace=True, random_state=0)
    words = [text.split() for text in chosen.description.fillna("")]
    starts = RANDOM.integers([max(len(text) - BODY_WORDS, 1) for text in words])
    passages = [" ".join(w[at : at + BODY_WORDS]) for w, at in zip(words, starts, strict=True)]
    texts = Texts.of(pa.table({"title": chosen.title, "description": passages}))

    rows = RANDOM.integers(len(small), size=size)
    ids = pa.array(f"job-{n:08}" for n in range(size))
    attributes = small.jobs.attributes.take(rows).drop_columns("job_id")
    jobs = replace(
        small.jobs,
        attributes=attributes.append_column("job_id", ids),
        texts=texts.take(RANDOM.integers(len(passages), size=size)),
    )
    everyone = np.ones(size, bool)
    window = replace(
        small, jobs=jobs, record=small.record.take(rows), is_kept=everyone, is_active=everyone
    )
    store, started = context.artifacts, time.perf_counter()
    features = store.produce(Recipe("features", 0), lambda folder: pack(window, folder, "window"))
    model = store.get("model", read_state(context.workspace).published.model)
    inputs = ModelAndWindow(model, features, WindowBounds(SCENARIO.end, SCENARIO.days))
    with mock.patch.object(ModelAndWindow, "build_histories", lambda *_: many_users(ids)):
        ranker = inputs.store_ranker(context).path
    seconds = time.perf_counter() - started
    ads, users = ((ranker / f"{name}.bin").stat().st_size for name in ("ranker", "users"))
    print(f"The ranker of {size:,} jobs took {seconds:.0f} s to build, and is {ads / 1e6:.0f} MB.")
    print(f"Each of its {USERS:,} users, of {EVENTS} views, adds {users / USERS:.0f} bytes.\n")
    return ranker


def many_users(job_ids: pa.Array) -> Histories:
    with duckdb.connect() as connection:
        connection.execute(
            f"""create view user_views as select
                (range % {USERS})::varchar as user_id,
                printf('job-%08d', hash(range) % {len(job_ids)}) as job_id,
                timestamptz '{SCENARIO.start}' + to_hours(range // {USERS * 10}) as shown_at,
                1 + range // {USERS} % 10 as position, hash(range, 1) % 20 = 0 as clicked,
                null::timestamptz as applied_at, null as day, null as query, null as context
            from range({USERS * EVENTS})"""
        )
        return gather_histories(connection, pa.chunked_array([job_ids]), salt="")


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


def time_api(workspace: Path, ids: list[str], queries: list[str]) -> None:
    def body(number: int, **more: object) -> bytes:
        search = {"query": queries[number % len(queries)], "context": {"device": "mobile"}}
        return json.dumps(search | more).encode()

    def history(ads: np.ndarray) -> list[dict[str, object]]:
        noon = f"{SCENARIO.end + timedelta(1)}T12:00"
        return [
            {"job_id": ids[ad], "clicked": n == 3, "position": 1 + n, "timestamp": f"{noon}:{n:02}"}
            for n, ad in enumerate(ads[:HISTORY])
        ]

    picks = [RANDOM.choice(len(ids), CANDIDATES, replace=False) for _ in range(1_000)]
    known = [body(n, job_ids=[ids[at] for at in own]) for n, own in enumerate(picks)]
    personal = [
        body(n, job_ids=[ids[at] for at in own], user_id=n + 1, history=history(picks[n - 1]))
        for n, own in enumerate(picks)
    ]
    with api(workspace) as (ask, process):
        calls = {
            "/health": lambda n: ask("/health"),
            f"/rank, {CANDIDATES} known ads": lambda n: ask("/rank", known[n]),
            f"The same with a user and {HISTORY} rows": lambda n: ask("/rank", personal[n]),
        }
        print_times(f"{len(ids):,} jobs", calls, len(known))
        searching = {"/rank, best 10 of all matches": lambda n: ask("/rank", body(n, top=10))}
        print_times(f"{len(ids):,} jobs", searching, 100)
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


def print_times(title: str, calls: Mapping[str, Callable[[int], object]], repeats: int) -> None:
    """One call at a time. The first round warms up, and is not counted."""
    times = np.empty((repeats, len(calls)))
    for number in range(repeats):
        for column, call in enumerate(calls.values()):
            started = time.perf_counter()
            call(number)
            times[number, column] = time.perf_counter() - started
    p50, p99 = np.percentile(times[1:], [50, 99], axis=0) * 1e3
    rates = 1 / times[1:].mean(axis=0)
    rows = [
        (name, f"{p50[at]:.2f}", f"{p99[at]:.2f}", f"{rates[at]:,.0f}", f"{p50[at] / p50[0]:.2f}")
        for at, name in enumerate(calls)
    ]
    print_table((title, "p50, ms", "p99, ms", "a second", "p50 over the first"), rows)


if __name__ == "__main__":
    main()
