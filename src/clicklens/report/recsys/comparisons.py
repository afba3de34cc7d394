"""The sections that compare the models: charts with intervals, and the paired tests."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from clicklens.recsys.metrics import HIT_METRICS, NDCG, RMSE, Metric, Relevant
from clicklens.recsys.results import LEVEL
from clicklens.report.charts import Comparison, PointRange
from clicklens.report.page import Block, PageSection
from clicklens.report.recsys import lengths
from clicklens.report.recsys.results import Results, short_label
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_FAMILIES = ("Poisson", "Gaussian", "hybrid", "control", "yours")
_CANDIDATES = {
    "all": "Ranked: every {0.item} that the user has not {0.rated} in training.",
    "tested": "Ranked: the user's test {0.item}s only.",
    "listed": "Ranked: the user's test {0.item}s and listed candidates.",
}
_VERDICTS = {True: "a real gap", False: "may be luck"}
_ESTIMATE = [Column("Value", "z.4f"), Column("Low", "z.4f"), Column("High", "z.4f")]


def sections(results: Results) -> Iterator[PageSection]:
    pair, long, short = results.precision_and_recall, results.long, results.short
    item, _, rate, _ = results.words
    yield PageSection("Main results", [headline_table(results, "Main results")])
    if results.split.listed:
        yield _section(
            "Over listed candidates",
            f"Does a model put a user's test {item}s above the others listed for them? This is "
            "far easier than ranking the whole catalogue, and may order the models differently.",
            *_charts(results, *(m for m in results.headline if m.candidates == "listed")),
            *_cuts(results, "listed"),
        )
    yield _section(
        f"Over all {item}s",
        f"Can a model find, among all {item}s, what a user went on to {rate}? Any other {item} "
        "counts as a miss, whether or not the user would have liked it.",
        *_charts(results, *pair("all", "top", long), *pair("all", "any", long)),
        *_charts(results, Metric("ndcg", "all", k=short)),
        *_cuts(results, "all"),
    )
    yield from lengths.sections(results)
    if not results.ratings.is_implicit:
        lists = dict.fromkeys([long, results.cutoffs[0]])
        yield _section(
            "Over tested items",
            "Given what a user watched, does a model put their favourites first? A long list holds "
            "all the test items of most users, whatever the model, so a short one says more. NDCG "
            "weighs each place in the list by the rating there. RMSE asks for the rating itself, "
            "which a model that takes unrated cells for zeros does not try to predict.",
            *_charts(results, *(m for k in lists for m in pair("tested", "top", k)), NDCG, RMSE),
            *_cuts(results, "tested"),
        )
    yield _section(
        "Popularity bias and coverage",
        "Does a model recommend only what everybody knows? A random list is best by both "
        "measures, so read them beside the accuracy.",
        *_charts(results, Metric("popularity", "all", k=short)),
        _coverage(results),
    )
    if results.study.differences:
        yield _section(
            "Paired tests",
            "Each difference is taken user by user, so it can be sure even where two intervals "
            "above overlap. “From” and “To” are the 95% interval of one pair alone. Among many "
            "pairs, a few intervals leave out 0 by luck, so p and the verdict allow for the number "
            "of pairs (Holm's method).",
            _tests(results, "The best model against the next", results.headline, among=2),
            _tests(
                results,
                "The best against the next, on every metric",
                results.study.metrics,
                among=2,
            ),
            _tests(results, "All pairs of models", results.headline),
        )


def headline_table(results: Results, title: str, *, cold: bool = False) -> Table:
    labels = {metric: results.label(metric) for metric in results.headline}
    return _by_model(results, title, labels, cold=cold)


def results_table(results: Results, title: str, *, cold: bool = False) -> Table:
    """Every figure, beside its protocol."""
    protocol = [Column("Metric"), Column("Candidates"), Column("Relevant"), Column("k", "d")]
    counts = [Column("Spread", ".4f"), Column("Users", ","), Column("Skipped", ",")]
    keys = ("model", "metric", "candidates", "relevant", "k", "value", "low", "high")
    rows = [
        [getattr(row, key) for key in (*keys, "spread", "users", "skipped")]
        for metric in results.study.metrics
        for row in results.on(metric, cold=cold).values()
    ]
    note = (
        "This table is for programs. “ndcg, all, 10” means NDCG over the whole catalogue, in a "
        f"list of 10. Low and High are the {LEVEL:.0%} interval. The spread is the standard "
        "deviation between repeated splits."
    )
    return Table(
        title, [Column("Model"), *protocol, *_ESTIMATE, *counts], rows, note, is_folded=True
    )


def _section(title: str, *blocks: Block) -> PageSection:
    return PageSection(title, blocks)


def _charts(results: Results, *metrics: Metric) -> Iterator[Comparison]:
    for metric in metrics:
        if (rows := results.on(metric)) and not results.is_blind(metric):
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
    if metric.name == "popularity":
        share = f"The share of the users who have {results.words.rated} each {results.words.item}"
        return f"{share} on the list. Mean of {users}."
    gain = "Gain: 1." if results.ratings.is_implicit else "Gain: 2^rating − 1."
    relevant = f"Relevant: {results.relevance(metric.relevant)}." if metric.relevant else gain
    skipped = f"; {row.skipped:,} with nothing relevant are skipped" if row.skipped else ""
    ranked = _CANDIDATES[metric.candidates].format(results.words)
    return f"{ranked} {relevant} Mean of {users}{skipped}."


def _cuts(results: Results, candidates: str) -> Iterator[Table]:
    """The metrics that count hits, at every cut-off."""
    grades: tuple[Relevant, ...] = ("top", "any")
    groups = {"Precision and recall": HIT_METRICS[:2], "Hit rate, MAP and MRR": HIT_METRICS[2:]}
    for relevant, (group, names) in itertools.product(grades, groups.items()):
        metrics = [
            metric
            for metric in results.study.metrics
            if metric.name in names
            and (metric.candidates, metric.relevant) == (candidates, relevant)
        ]
        if metrics and results.on(metrics[0]):
            title = (
                f"{group} over {candidates} {results.words.item}s ({results.relevance(relevant)})"
            )
            labels = {metric: short_label(metric) for metric in metrics}
            yield _by_model(results, title, labels, _protocol(results, metrics[0]))


def _by_model(
    results: Results, title: str, labels: Mapping[Metric, str], note: str = "", cold: bool = False
) -> Table:
    columns = [results.on(metric, cold=cold) for metric in labels]
    return Table(
        title,
        [Column("Model"), *(Column(label, ".4f") for label in labels.values())],
        [[m, *(c[m].value if m in c else None for c in columns)] for m in results.models],
        note,
    )


def _coverage(results: Results) -> Comparison:
    models = sorted(results.models.items(), key=lambda pair: -pair[1].evaluation.coverage)
    return Comparison(
        "Catalogue coverage",
        [
            PointRange(name, model.evaluation.coverage, group=model.fit.family)
            for name, model in models
        ],
        f"share of the {results.words.item}s",
        f"The {results.words.item}s that are in at least one tested user's top 10.",
        groups=_FAMILIES,
    )


def _tests(
    results: Results, title: str, metrics: Sequence[Metric], among: int | None = None
) -> Table:
    """Every pair of the best so many models on each metric."""
    rows = [
        [results.label(metric), a, b, d.value, d.low, d.high, d.p, _VERDICTS[d.is_sure]]
        for metric in metrics
        if not results.is_blind(metric)
        for a, b in itertools.combinations(list(results.on(metric))[:among], 2)
        if (d := results.difference(metric, a, b))
    ]
    names = [Column("Metric"), Column("Model"), Column("Against")]
    figures = [
        *(Column(name, "+z.4f") for name in ("Difference", "From", "To")),
        Column("p", ".4f"),
    ]
    return Table(title, [*names, *figures, Column("Verdict")], rows, is_folded=len(rows) > 10)
