"""How well unseen ads are predicted from their text alone, by us and by the usual tools.

    python -m benchmarks.ctr_quality [--only peers ablation prior] [--splits 5] [--validation]

The data are the Upworthy headlines, all counts on one day, split 8:1:1 by story. Every method
learns on the same training ads and is tuned on the same validation ads. The measure is the fall in
mean KL divergence against a constant, on all test ads, filtered or not.
"""

import argparse
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from multiprocessing import get_context

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from benchmarks import ctr_peers
from benchmarks.large_day import CACHE
from benchmarks.timing import print_table
from benchmarks.upworthy import Rates, Split, load_ads, split_by_story
from clicklens.ctr.data.aggregates import window_of_tables
from clicklens.ctr.data.window import Window
from clicklens.ctr.text.encoder import embed
from clicklens.ctr.validation.rounds import validate
from clicklens.settings.loading import load_settings
from clicklens.threads import cores, limit_cores


@dataclass(frozen=True)
class Fit:
    predicted: Rates
    nonzero_weights: int | None = None


@dataclass(frozen=True)
class Outcome:
    gain: float
    nonzero_weights: int | None


Method = Callable[[Split], Fit]


def fit_ours(assignments: tuple[str, ...], preset: str | None, split: Split) -> Fit:
    settings, window = load_settings(preset=preset, assignments=assignments), _window()
    train, valid = window.take(split.train), window.take(split.valid)
    # The round is shown no test ads: validation stands in for them.
    model = validate(train, valid, valid, settings, np.random.default_rng(settings.seed)).model
    return Fit(model.predict_past(window), int(np.count_nonzero(model.coef)))


def fit_peer(candidates: Callable[[Split], Iterable[Rates]], split: Split) -> Fit:
    return Fit(ctr_peers.tuned(candidates(split), split))


def fit_embedding_ridge(split: Split) -> Fit:
    return fit_peer(partial(ctr_peers.embedding_ridge, embeddings=_embeddings()), split)


def ours(*assignments: str, preset: str | None = None) -> Method:
    return partial(fit_ours, assignments, preset)


DEFAULT = {"clicklens": ours()}
# Each table compares its rows with its first.
TABLES: dict[str, list[dict[str, Method]]] = {
    "peers": [
        DEFAULT
        | {
            "100 + 1,000 unigrams, L1 (glum)": partial(fit_peer, ctr_peers.unigram_lasso),
            "tf-idf words and bigrams, ridge": partial(fit_peer, ctr_peers.tfidf_ridge),
            "LightGBM on word indicators": partial(fit_peer, ctr_peers.boosted_trees),
        },
        {
            "clicklens with embeddings": ours("features.embeddings.enabled=true"),
            "tf-idf and embeddings, ridge": fit_embedding_ridge,
        },
    ],
    "ablation": [
        DEFAULT
        | {
            "without title words": ours("features.title_words=0"),
            "without title pairs": ours("features.title_pairs=0"),
            "without title parts": ours("features.title_parts=0"),
            "without body words": ours("features.body_words=0"),
            "without appearance": ours("features.appearance=false"),
            "without term expectation": ours("features.term_expectation=false"),
        }
    ],
    "prior": [
        {
            "classic: L1 and the Gaussian prior (OWL-QN)": ours(preset="classic"),
            "classic: the prior alone (L-BFGS)": ours("training.sparsity=0", preset="classic"),
            "classic: the prior alone, its sigma tuned": ours(
                "training.sparsity=0", "training.sigma=null", preset="classic"
            ),
        }
    ],
}


def judge(method: Method, seed: int, on_validation: bool) -> Outcome:
    """Fit on one core: the splits run side by side."""
    limit_cores(1)
    split = split_by_story(load_ads(), seed)
    with threadpool_limits(1):
        fit = method(split)
    rows = split.valid if on_validation else split.test
    return Outcome(split.gain(fit.predicted, rows), fit.nonzero_weights)


def print_comparison(outcomes: dict[str, list[Outcome]], part: str) -> None:
    gains = {name: 100 * np.array([o.gain for o in each]) for name, each in outcomes.items()}
    first, rows = next(iter(gains.values())), []
    for name, gain in gains.items():
        lead, weights = gain - first, [outcome.nonzero_weights for outcome in outcomes[name]]
        error = lead.std(ddof=1) / np.sqrt(len(lead))
        rows.append(
            [
                name,
                f"{gain.mean():.1f}%",
                ", ".join(f"{value:.1f}" for value in gain),
                "" if gain is first else f"{lead.mean():+.1f} ± {error:.1f}",
                "" if None in weights else f"{np.median(weights):,.0f}",
            ]
        )
    against = "Against the first row (± s.e.)"
    print_table(["Method", f"Mean {part} gain", "By split", against, "Non-zero weights"], rows)


@cache
def _window() -> Window:
    ads = pa.Table.from_pandas(load_ads())
    exposures = pa.table(
        {
            "day": pa.repeat(date(2015, 1, 1), len(ads)),
            "position": pa.nulls(len(ads), pa.int32()),
            "query": pa.nulls(len(ads), pa.string()),
        }
        | {name: ads[name] for name in ("job_id", "views", "clicks")}
    )
    jobs = ads.drop_columns(["views", "clicks"])
    window = window_of_tables(jobs, exposures, load_settings().filter)
    if window.jobs.ids.to_pylist() != ads["job_id"].to_pylist():
        raise ValueError("The window's rows are not the splits' rows.")
    return replace(window, jobs=replace(window.jobs, cache=CACHE))


def _embeddings() -> np.ndarray:
    model = load_settings().features.embeddings.model
    return embed(load_ads().title.tolist(), model, CACHE / "embeddings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--splits", type=int, default=5, help="at least 2")
    parser.add_argument("--validation", action="store_true", help="leave the test ads unread")
    options = parser.parse_args()
    if "peers" in options.only:
        _embeddings()  # once, into the cache that the workers read

    tables = [table for name in options.only for table in TABLES[name]]
    methods = {name: method for table in tables for name, method in table.items()}
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        seeds = range(options.splits)
        pending = {
            name: [pool.submit(judge, method, seed, options.validation) for seed in seeds]
            for name, method in methods.items()
        }
        for table in tables:
            outcomes = {name: [future.result() for future in pending[name]] for name in table}
            print_comparison(outcomes, "validation" if options.validation else "test")


if __name__ == "__main__":
    main()
