"""How the verdict depends on the length of the list, and what each model gives up for its lead."""

import itertools
from collections.abc import Iterator

from clicklens.recsys.metrics import NDCG
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table

_MOST_SERIES = 10  # as many as have colours of their own
_TABULATED = (1, 2, 3, 5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 250)


def sections(results: Results) -> Iterator[PageSection]:
    if blocks := [*_by_length(results), *_trade_off(results)]:
        yield PageSection("List length", blocks)


def lengths_lost(results: Results, model: str, rival: str) -> str:
    """The list lengths at which the model's precision is below its rival's, as in `1 to 4, 9`."""
    ours, theirs = (results.models[name].evaluation.precision_by_length for name in (model, rival))
    lengths = range(1, len(ours) + 1)
    runs = itertools.groupby(lengths, key=lambda k: ours[k - 1] < theirs[k - 1] - 1e-12)
    lost = [list(run) for is_lost, run in runs if is_lost]
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else f"{run[0]}" for run in lost)


def _by_length(results: Results) -> Iterator[Block]:
    curves = {
        name: results.models[name].evaluation.precision_by_length
        for name in results.on(results.finding)
    }
    if not curves:
        return
    lengths = range(1, min(map(len, curves.values())) + 1)
    series = [Series(name, lengths, curves[name]) for name in _charted(list(curves))]
    note = f"Over all {results.words.item}s. Relevant: {results.relevance(results.liked)}."
    yield Plot("Precision by list length", series, "list length", "precision", note, is_x_log=True)
    shown = [length for length in _TABULATED if length in lengths]
    columns = [Column("Model"), *(Column(str(length), ".4f") for length in shown)]
    rows = [[name, *(curve[length - 1] for length in shown)] for name, curve in curves.items()]
    yield Table("Precision at each list length", columns, rows, note, is_folded=True)


def _trade_off(results: Results) -> Iterator[Block]:
    finding, ordering = results.on(results.finding), results.on(NDCG)
    names = [name for name in finding if name in ordering]
    if len(names) > 1 and not results.is_blind(NDCG):
        points = [
            Series(name, [finding[name].value], [ordering[name].value], style="points")
            for name in _charted(names)
        ]
        yield Plot(
            "The trade-off between finding and ordering",
            points,
            results.label(results.finding),
            results.label(NDCG),
            "Right is better at finding items in the catalogue; up, at ordering the rated ones.",
        )


def _charted(names: list[str]) -> list[str]:
    """With too many, the models that repeat another's line give way first."""
    spare = [name for name in ("random", "bnpf", "bnbp", "pca") if name in names]
    left_out = spare[: max(len(names) - _MOST_SERIES, 0)]
    return [name for name in names if name not in left_out][:_MOST_SERIES]
