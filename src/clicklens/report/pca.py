"""The PCA report: how the descent went, and what the components explain."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.pca.plain import compared_rates
from clicklens.pca.results import PcaSummary
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, Callout, Fact, Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count, listed
from clicklens.store.artifacts import Artifact

METHODS = {"gd": "full gradient descent", "sgd": "stochastic gradient descent"}
_MOST_POINTS, _MOST_COLUMNS, _MOST_COMPONENTS = 600, 25, 6


def pca_page(result: Artifact, file_name: str, notes: list[str]) -> Page:
    """`notes` say what the reader of the file left out."""
    fit = PcaSummary.read(result)
    variance, loss, components, scores = (
        pq.read_table(result.file(f"{name}.parquet"))
        for name in ("explained_variance", "loss", "components", "scores")
    )
    centring = ("centred" if fit.center else "not centred") + (", scaled" if fit.scale else "")
    caveat = f", mostly that of {listed(fit.swamping)}" if fit.swamping else ""
    return Page(
        title=f"PCA of {file_name}",
        subtitle=f"{count(fit.rows, 'row')} and {count(fit.columns, 'column')}, "
        f"{centring}, by {'plain ' if fit.learning_rate else ''}{METHODS[fit.method]}",
        verdict=_verdict(fit, notes),
        facts=[
            Fact("Explained", f"{fit.explained:.1%}", f"of the {_spread(fit)}{caveat}"),
            Fact("Components", f"{fit.components:,}", f"of {count(fit.columns, 'column')}"),
            Fact("Loss", f"{fit.loss:,.7g}", "summed squared error"),
            Fact(
                "Epochs",
                f"{fit.epochs:,}",
                f"at {'learning rate' if fit.learning_rate else 'step size'} {fit.step_size:g}",
            ),
        ],
        sections=[
            PageSection("The components", [_loadings(components), *_score_plot(scores)]),
            PageSection("The fit", [_loss_plot(loss, fit), *_variance_blocks(variance, fit)]),
            *([_learning_rates(result, fit)] if fit.learning_rate else []),
            PageSection("Files", [f"The full tables are Parquet files in artifacts/{result}."]),
        ],
    )


def _spread(fit: PcaSummary) -> str:
    return "variance" if fit.center else "sum of squares"


def headline(fit: PcaSummary) -> Callout:
    verb = "explains" if fit.components == 1 else "explain"
    text = f"{count(fit.components, 'component')} {verb} {fit.explained:.1%} of the {_spread(fit)}."
    if not fit.swamping:
        return Callout(text, "good" if fit.converged else "neutral")
    names = listed(fit.swamping)
    return Callout(
        f"The units of {names} decide this result. Run it again with --scale, which gives every "
        "column the same weight.",
        "warning",
        [
            f"{fit.swamping_share:.1%} of the {_spread(fit)} is in {names} alone, so the other "
            "columns count for little.",
            f"{text} That is a fair summary only if all columns are in the same unit.",
        ],
    )


def _verdict(fit: PcaSummary, notes: list[str]) -> list[Callout]:
    verdict = [headline(fit)]
    if fit.constant:
        notes = [*notes, f"The same in every row, and so of no weight: {listed(fit.constant)}."]
    if notes:
        verdict.append(Callout("Not all of the file was used.", "neutral", notes))
    if fit.learning_rate:
        least = "" if fit.optimum is None else f" The least possible is {fit.optimum:,.7g}."
        ending = f"After exactly {count(fit.epochs, 'epoch')} the loss is {fit.loss:,.7g}.{least}"
        verdict.append(Callout(ending, "neutral"))
    elif not fit.converged:
        stopped = f"The descent had not converged after {count(fit.epochs, 'epoch')}."
        remedy = "Raise pca.max_epochs, or leave pca.step_size unset."
        verdict.append(Callout(stopped, "warning", [remedy]))
    return verdict


def _learning_rates(result: Artifact, fit: PcaSummary) -> PageSection:
    """The sheet's question: how many epochs are needed, and does that depend on the rate?"""
    points = pq.read_table(result.file("learning_rates.parquet")).to_pandas()
    curves = {rate: own["loss"].to_numpy() for rate, own in points.groupby("learning_rate")}
    whole = {rate: curve for rate, curve in curves.items() if len(curve) == fit.epochs}
    lowest = min(curve.min() for curve in whole.values())
    series = [Series(f"η = {r:g}", np.arange(1, len(c) + 1), c) for r, c in whole.items()]
    if fit.optimum and fit.optimum > 1e-6 * lowest:
        series.append(Series("optimum", [1, fit.epochs], [fit.optimum] * 2, style="reference"))
    rows: list[list[object]] = []
    for rate in compared_rates(fit.step_size):
        if rate in whole:
            near = np.flatnonzero(whole[rate] <= 1.01 * lowest)
            rows.append(
                [rate, whole[rate][-1], near[0] + 1 if len(near) else None, "ran to the end"]
            )
        else:
            rows.append([rate, None, None, f"diverged in epoch {len(curves.get(rate, ())) + 1}"])
    columns = [
        Column("η", "g"),
        Column("Last loss", ",.7g"),
        Column("Epochs needed", ","),
        Column("Outcome"),
    ]
    return PageSection(
        "Epochs and the learning rate",
        [
            "Choose E where the curve turns flat. That depends on η: a tenth of the rate needs "
            "about ten times the epochs, and too large a rate settles higher, or diverges.",
            Plot(
                "Loss by epoch, for several learning rates",
                series,
                "epoch",
                "summed squared error",
                "All from the same start. A rate that diverged is not drawn.",
                is_y_log=bool(lowest > 0),
            ),
            Table(
                "Learning rates",
                columns,
                rows,
                "Needed: to come within 1% of the lowest loss of any rate.",
            ),
        ],
    )


def _loss_plot(loss: pa.Table, fit: PcaSummary) -> Plot:
    values = loss["loss"].to_numpy()
    projecting = "Projecting the rows on the components at the end can lower it."
    return Plot(
        "Loss by epoch",
        [Series("", loss["epoch"].to_numpy(), values)],
        "epoch",
        "summed squared error",
        "" if fit.learning_rate else f"The descent's own loss. {projecting}",
        is_y_log=bool(values.min() > 0),
    )


def _variance_blocks(variance: pa.Table, fit: PcaSummary) -> list[Block]:
    numbers, shares = variance["component"].to_numpy(), variance["ratio"].to_numpy()
    running = np.cumsum(shares)
    series = [Series("each", numbers, shares, style="bars"), Series("together", numbers, running)]
    columns = [
        Column("Component"),
        Column("Variance", ",.4g"),
        Column("Share", ".2%"),
        Column("Together", ".2%"),
    ]
    rows = list(zip(numbers, variance["variance"].to_numpy(), shares, running, strict=True))
    return [
        Plot("Explained variance", series, "component", _spread(fit), is_y_percent=True),
        Table("Variance by component", columns, rows, is_folded=len(rows) > 10),
    ]


def _score_plot(scores: pa.Table) -> list[Block]:
    if "pc2" not in scores.column_names:
        return []
    rows = np.random.default_rng(0).permutation(len(scores))[:_MOST_POINTS]
    points = Series(
        "", scores["pc1"].to_numpy()[rows], scores["pc2"].to_numpy()[rows], style="points"
    )
    note = f"A sample of {len(rows):,} rows." if len(rows) < len(scores) else ""
    return [Plot("Rows on the first two components", [points], "pc1", "pc2", note)]


def _loadings(components: pa.Table) -> Table:
    names = [name for name in components.column_names if name.startswith("pc")][:_MOST_COMPONENTS]
    loadings = np.column_stack([components[name].to_numpy() for name in names])
    largest = np.sort(np.argsort(-np.abs(loadings).max(axis=1), kind="stable")[:_MOST_COLUMNS])
    is_cut = len(largest) < len(components)
    return Table(
        "Loadings",
        [Column("Column"), *(Column(name, "+z.3f") for name in names)],
        [[components["column"][at].as_py(), *loadings[at]] for at in largest],
        "A loading is a column's weight in a component, from -1 to +1."
        + (f" These are the {len(largest)} columns with the largest." if is_cut else ""),
        is_half_width=True,
    )
