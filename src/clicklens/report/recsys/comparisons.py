"""The sections that compare the models: charts with intervals, and the paired tests."""

import itertools
from collections.abc import Iterator

from clicklens.recsys.metrics import HEADLINES, METRICS, NDCG, NDCG_AT_10, RMSE, Metric
from clicklens.recsys.results import LEVEL
from clicklens.report.charts import Comparison, PointRange
from clicklens.report.page import Block, PageSection
from clicklens.report.recsys.results import Results, short_label
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_FAMILIES = ("Poisson", "Gaussian", "hybrid", "control", "yours")
_CANDIDATES = {
    "all": "Ranked: every item that the user has not rated in training.",
    "tested": "Ranked: the user's test items only.",
}
_ESTIMATE = [Column("Value", "z.4f"), Column("Low", "z.4f"), Column("High", "z.4f")]


def sections(results: Results) -> Iterator[PageSection]:
    yield _section(
        "Over all items",
        "Can a model find, in the whole catalogue, what a user went on to rate? An unrated item "
        "counts as a miss, so this rewards knowing what people watch.",
        *_charts(results, *_pair("all", "top", 100), *_pair("all", "any", 100)),
        *_cuts(results, "all", "top"),
        *_cuts(results, "all", "any"),
    )
    yield _section(
        "Over tested items",
        "Given what a user watched, does a model put their favourites first? A list of 100 holds "
        "all the test items of most users, whatever the model, so the list of 5 says more.",
        *_charts(results, *_pair("tested", "top", 100), *_pair("tested", "top", 5)),
        *_cuts(results, "tested", "top"),
    )
    yield _section(
        "NDCG and RMSE",
        "NDCG weighs each place in the list by the rating there. RMSE asks for the rating itself, "
        "which a model that takes unrated cells for zeros does not try to predict.",
        *_charts(results, NDCG, NDCG_AT_10, RMSE),
        _coverage(results),
    )
    if results.study.differences:
        yield _section(
            "Paired tests",
            "Each difference is taken user by user, so it can be sure even where two intervals "
            "above overlap. p is corrected, by Holm's method, for all pairs of models.",
            _tests(results, "The best model against the next", among=2),
            _tests(results, "All pairs of models"),
        )


def results_table(results: Results, title: str, *, cold: bool = False) -> Table:
    """Every figure, beside its protocol."""
    protocol = [Column("Metric"), Column("Candidates"), Column("Relevant"), Column("k", "d")]
    counts = [Column("Spread", ".4f"), Column("Users", ","), Column("Skipped", ",")]
    keys = ("model", "metric", "candidates", "relevant", "k", "value", "low", "high")
    rows = [
        [getattr(row, key) for key in (*keys, "spread", "users", "skipped")]
        for metric in METRICS
        for row in results.on(metric, cold=cold).values()
    ]
    note = "The spread is the standard deviation between repeated splits."
    return Table(
        title, [Column("Model"), *protocol, *_ESTIMATE, *counts], rows, note, is_folded=True
    )


def _section(title: str, *blocks: Block) -> PageSection:
    return PageSection(title, blocks)


def _pair(candidates: str, relevant: str, k: int) -> list[Metric]:
    return [m for m in METRICS if (m.candidates, m.relevant, m.k) == (candidates, relevant, k)]


def _charts(results: Results, *metrics: Metric) -> Iterator[Comparison]:
    for metric in metrics:
        if rows := results.on(metric):
            estimates = [
                PointRange(name, row.value, row.low, row.high, results.models[name].fit.family)
                for name, row in rows.items()
            ]
            better = "higher" if metric.sign > 0 else "lower"
            x_label = f"{short_label(metric)} ({better} is better)"
            note = f"{_protocol(results, metric)} Whiskers: {LEVEL:.0%} intervals."
            yield Comparison(
                results.label(metric), estimates, x_label, note, ".4f", groups=_FAMILIES
            )


def _protocol(results: Results, metric: Metric) -> str:
    row = next(iter(results.on(metric).values()))
    users = count(row.users, "user")
    if metric == RMSE:
        return f"Pooled over the test ratings of {users}, for models that predict ratings."
    relevant = (
        f"Relevant: {results.relevance(metric)}." if metric.relevant else "Gain: 2^rating − 1."
    )
    skipped = f"; {row.skipped:,} with nothing relevant are skipped" if row.skipped else ""
    return f"{_CANDIDATES[metric.candidates]} {relevant} Mean of {users}{skipped}."


def _cuts(results: Results, candidates: str, relevant: str) -> Iterator[Table]:
    metrics = [m for m in METRICS if (m.candidates, m.relevant) == (candidates, relevant)]
    columns = [results.on(metric) for metric in metrics]
    if columns[0]:
        yield Table(
            f"Precision and recall over {candidates} items ({results.relevance(metrics[0])})",
            [Column("Model"), *(Column(short_label(metric), ".4f") for metric in metrics)],
            [[name, *(column[name].value for column in columns)] for name in results.models],
            _protocol(results, metrics[0]),
        )


def _coverage(results: Results) -> Comparison:
    models = sorted(results.models.items(), key=lambda pair: -pair[1].evaluation.coverage)
    return Comparison(
        "Catalogue coverage",
        [
            PointRange(name, model.evaluation.coverage, group=model.fit.family)
            for name, model in models
        ],
        "share of the items",
        "The items that are in at least one tested user's top 10 over all items.",
        groups=_FAMILIES,
    )


def _tests(results: Results, title: str, among: int | None = None) -> Table:
    """Every pair of the best so many models on each metric."""
    rows = [
        [results.label(metric), a, b, d.value, d.low, d.high, d.p, "yes" if d.is_sure else "no"]
        for metric in HEADLINES
        for a, b in itertools.combinations(list(results.on(metric))[:among], 2)
        if (d := results.difference(metric, a, b))
    ]
    names = [Column("Metric"), Column("Model"), Column("Against")]
    figures = [Column("Difference", "+z.4f"), *_ESTIMATE[1:], Column("p", ".4f")]
    return Table(title, [*names, *figures, Column("Sure")], rows, is_folded=among is None)
