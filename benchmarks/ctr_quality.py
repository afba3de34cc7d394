"""How well unseen ads are predicted, by us and by the usual tools.

    python -m benchmarks.ctr_quality [--only peers employers harder ablation ...] [--sets NAME ...]

Every ad is judged once, by a model that learned from the other four of five folds. Ads of one
employer and title stay in one fold; on Upworthy, a story's do. All counts are put on one day. We
run as the daily flow does: ten rounds, then the final fit. The measure is the fall in KL divergence
against a constant, over all ads, filtered or not, each weighted by its tempered views.

`employers` judges the ads of known and of new employers apart, with each ad weighing the same.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from multiprocessing import get_context

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from benchmarks import ctr_peers
from benchmarks.ad_sets import FOLDS, REAL, Rates, load
from benchmarks.large_day import CACHE
from benchmarks.timing import print_table
from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.divergence import kl_divergence
from clicklens.ctr.ad.validation.rounds import validate
from clicklens.ctr.ad.validation.splits import reshuffled_split
from clicklens.ctr.ad.validation.summary import summarise
from clicklens.ctr.data.window import Window
from clicklens.ctr.estimates import ratio_of_sums
from clicklens.settings import Settings
from clicklens.settings.loading import load_settings
from clicklens.threads import cores, limit_cores

Method = Callable[[str, int], Rates]
"""From the name of a set and the number of a fold, the predictions for that fold."""


def fit_ours(assignments: tuple[str, ...], preset: str | None, name: str, fold: int) -> Rates:
    data = load(name)
    named = [
        f"features.{kind}={json.dumps(getattr(data, kind))}" for kind in ("categories", "numbers")
    ]
    settings = load_settings(preset=preset, assignments=[*named, *assignments])
    window = window_of(name, settings)
    train, test = map(window.take, list(data.folds())[fold])
    rounds = []
    for repeat in range(settings.cv.repeats):
        random = np.random.default_rng([settings.seed, repeat])
        split = reshuffled_split(train, settings.cv, random, repeat)
        parts = map(train.take, (split.train, split.valid, split.test))
        rounds.append(validate(*parts, settings, random).figures)
    cv = summarise(rounds)
    return fit_final(train, cv.penalties, cv.strength, settings).model.predict(test.jobs)


def fit_peer(
    peer: Callable[[ctr_peers.Task], Rates], min_clicks: int, name: str, fold: int
) -> Rates:
    data = load(name)
    return peer(ctr_peers.Task(data, *list(data.folds())[fold], min_clicks))


def ours(*assignments: str, preset: str | None = None) -> Method:
    return partial(fit_ours, assignments, preset)


def window_of(name: str, settings: Settings) -> Window:
    data = load(name)
    ads, size = data.ads, len(data.ads)
    further = ads[[*data.categories, *data.numbers]].T.to_dict().values()
    extras = [{key: cell for key, cell in row.items() if isinstance(cell, str)} for row in further]
    fields = ads.filter(
        ["job_id", "title", "description", "employer", *{"industry", "state"} & {*data.categories}]
    )
    jobs = pa.Table.from_pandas(fields).append_column(
        "extras", pa.array(extras or [{}] * size, pa.map_(pa.string(), pa.string()))
    )
    exposures = {
        "day": pa.repeat(date(2025, 1, 1), size),
        "position": pa.nulls(size, pa.int32()),
        "query": pa.nulls(size, pa.string()),
        **{column: ads[column] for column in ("job_id", "views", "clicks")},
    }
    window = window_of_tables(jobs, pa.table(exposures), settings.filter)
    if window.jobs.ids.to_pylist() != ads.job_id.tolist():
        raise ValueError("The window's rows are not the set's rows.")
    return replace(window, jobs=replace(window.jobs, cache=CACHE))


def against_peers(min_clicks: int) -> dict[str, Method]:
    return {
        "clicklens": ours(f"filter.min_clicks={min_clicks}"),
        "Ridge": partial(fit_peer, ctr_peers.ridge, min_clicks),
        "LightGBM": partial(fit_peer, ctr_peers.boosted_trees, min_clicks),
    }


def changed(*assignments: str) -> Method:
    return ours(*(f"features.{assignment}" for assignment in assignments))


HARDER = [
    "djinni/no-tags",
    "djinni/no-description",
    "djinni/no-employer/no-categories/no-salary",
    "djinni/500",
    "djinni/1000/near-copies",
    "djinni/1000/near-copies/no-employer",
    "linkedin-2023/500",
    "linkedin-2023/1000/no-salary",
    "linkedin-2023/1000/fewer-views",
    "linkedin-2023/1000/near-copies",
]
WITH_EMPLOYERS = ["djinni", "upworthy"]
PEERS = {"With the click filter": against_peers(1), "With filter.min_clicks=0": against_peers(0)}
# For each choice of --only, the sets and the tables. A table compares its columns with its first.
SUITES: dict[str, tuple[list[str], dict[str, dict[str, Method]]]] = {
    "peers": (list(REAL), PEERS),
    "harder": (HARDER, PEERS),
    "ablation": (
        list(REAL),
        {
            "Without a part": {
                "clicklens": ours(),
                "No records": changed("records=false"),
                "No numbers": ours("features.numbers=[]", "usual_columns=false"),
                "No category words": changed("category_words=false"),
                "No rates": changed("industry_ctr=false", "term_expectation=false"),
                "No appearance": changed("appearance=false"),
            }
        },
    ),
    "classic": (
        list(REAL),
        {
            "The classic method": {
                "L1 and the prior (OWL-QN)": ours(preset="classic"),
                "The prior alone (L-BFGS)": ours("training.sparsity=0", preset="classic"),
            }
        },
    ),
    "embeddings": (
        list(REAL),
        {"Embeddings": {"Without": ours(), "With": changed("embeddings.enabled=true")}},
    ),
}


def predict_fold(method: Method, name: str, fold: int) -> Rates:
    """On one core: the folds run side by side."""
    limit_cores(1)
    with threadpool_limits(1):
        return method(name, fold)


def cells(name: str, by_method: list[list[Rates]]) -> list[str]:
    """Each method's gain, with its distance from the first ± its standard error."""
    data = load(name)
    order = np.argsort(np.concatenate([test for _, test in data.folds()]))
    baseline = data.divergences(data.constant())
    first, *others = (data.divergences(np.concatenate(folds)[order]) for folds in by_method)
    written = [f"{1 - first.sum() / baseline.sum():.1%}"]
    for other in others:
        gap = ratio_of_sums(100 * (first - other), baseline, data.groups)
        written.append(
            f"{1 - other.sum() / baseline.sum():.1%} ({gap.value:+.1f} ± {gap.error:.1f})"
        )
    return written


def by_employer(pool: Executor, name: str) -> Iterator[list[str]]:
    """A row for the ads whose employer is in another fold, and one for employers held out whole."""
    for kind, change in (("Known", "by-title"), ("New", "by-employer")):
        variant = f"{name}/{change}"
        data = load(variant)
        employers, judged = data.ads.employer.str.lower(), np.empty(len(data.ads), bool)
        for train, test in data.folds():
            judged[test] = employers.iloc[test].isin(employers.iloc[train]) == (kind == "Known")
        if not judged.any():
            continue
        order = np.argsort(np.concatenate([test for _, test in data.folds()]))
        by_fold = pool.map(partial(predict_fold, ours(), variant), range(FOLDS))
        rates, predicted = data.rates[judged], np.concatenate(list(by_fold))[order][judged]
        left, baseline = (
            kl_divergence(rates, p).sum() for p in (predicted, data.constant()[judged])
        )
        slope = best_slope(rates, predicted)
        yield [name, kind, f"{len(rates):,}", f"{1 - left / baseline:.1%}", f"{slope:.2f}"]


def best_slope(rates: Rates, predicted: Rates) -> float:
    """The factor on the logits that fits best: above 1 if the predictions are too timid."""
    logits = logit(predicted)

    def loss(line: Rates) -> float:
        return kl_divergence(rates, expit(line[0] + line[1] * logits)).sum()

    return minimize(loss, [0, 1], method="Nelder-Mead").x[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*SUITES, "employers"],
        default=["peers", "employers", "harder"],
    )
    parser.add_argument("--sets", nargs="+", help="as in djinni, or djinni/500/no-employer")
    options = parser.parse_args()
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        if "employers" in options.only:
            rows = [
                row for name in options.sets or WITH_EMPLOYERS for row in by_employer(pool, name)
            ]
            print_table(["Set", "Employer", "Ads", "Gain", "Best slope"], rows)
        for names, tables in (SUITES[name] for name in options.only if name in SUITES):
            for title, methods in tables.items():
                pending = {
                    name: [
                        [pool.submit(predict_fold, method, name, fold) for fold in range(FOLDS)]
                        for method in methods.values()
                    ]
                    for name in options.sets or names
                }
                rows = [
                    [name, *cells(name, [[fold.result() for fold in folds] for folds in futures])]
                    for name, futures in pending.items()
                ]
                print_table([title, *methods], rows)


if __name__ == "__main__":
    main()
