"""The PCA report: how the descent went, and what the components explain."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.pca.results import PcaSummary
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, Callout, Fact, Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count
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
    centring = "centred" if fit.center else "not centred"
    return Page(
        title=f"PCA of {file_name}",
        subtitle=f"{count(fit.rows, 'row')} and {count(fit.columns, 'column')}, "
        f"{centring}, by {METHODS[fit.method]}",
        verdict=_verdict(fit, notes),
        facts=[
            Fact("Explained", f"{fit.explained:.1%}", f"of the {_spread(fit)}"),
            Fact("Components", f"{fit.components:,}", f"of {count(fit.columns, 'column')}"),
            Fact("Loss", f"{fit.loss:,.7g}", "summed squared error"),
            Fact("Epochs", f"{fit.epochs:,}", f"at step size {fit.step_size:g}"),
        ],
        sections=[
            PageSection("The fit", [_loss_plot(loss), *_variance_blocks(variance, fit)]),
            PageSection("The components", [*_score_plot(scores), _loadings(components)]),
            PageSection("Files", [f"The full tables are Parquet files in artifacts/{result}."]),
        ],
    )


def _spread(fit: PcaSummary) -> str:
    return "variance" if fit.center else "sum of squares"


def _verdict(fit: PcaSummary, notes: list[str]) -> list[Callout]:
    verb = "explains" if fit.components == 1 else "explain"
    share = f"{fit.explained:.1%} of the {_spread(fit)}"
    text = f"{count(fit.components, 'component')} {verb} {share}."
    verdict = [Callout(text, "good" if fit.converged else "neutral", notes)]
    if not fit.converged:
        stopped = f"The descent had not converged after {count(fit.epochs, 'epoch')}."
        remedy = "Raise pca.max_epochs, or leave pca.step_size unset."
        verdict.append(Callout(stopped, "warning", [remedy]))
    return verdict


def _loss_plot(loss: pa.Table) -> Plot:
    values = loss["loss"].to_numpy()
    return Plot(
        "Loss by epoch",
        [Series("", loss["epoch"].to_numpy(), values)],
        "epoch",
        "summed squared error",
        "The descent's own loss. Projecting the rows on the components at the end can lower it.",
        is_y_log=bool(values.min() > 0),
    )


def _variance_blocks(variance: pa.Table, fit: PcaSummary) -> list[Block]:
    numbers, shares = variance["component"].to_numpy(), variance["ratio"].to_numpy()
    running = np.cumsum(shares)
    series = [Series("each", numbers, shares, style="bars"), Series("together", numbers, running)]
    columns = [
        Column("Component"),
        Column("Variance", ",.7g"),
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
        f"The {len(largest)} columns with the largest loadings." if is_cut else "",
        is_half_width=True,
    )
