"""From a file of numbers to principal components and their report."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.atomic import checksum
from clicklens.console import progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.pca import DivergenceError, Method, PcaFit, fit_pca
from clicklens.pca.results import PcaOutcome, PcaSummary, TableSummary
from clicklens.reading import read_numbers
from clicklens.report.files import HTML, write_report
from clicklens.report.index import PCA_KIND
from clicklens.report.pca import pca_page
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.step import step


@step
def load_numbers(context: Context, path: Path) -> Artifact:
    """Read the file, and store its numbers with the names of their rows and columns."""
    if not path.is_file():
        raise ClicklensError(f"{path} is not a file. Give the path of a table of numbers.")

    def write(folder: Path) -> None:
        numbers = read_numbers(path, context.settings)
        np.savez(folder / "values.npz", values=numbers.values)
        labels = {} if numbers.labels is None else {"label": numbers.labels}
        pq.write_table(pa.table({"line": numbers.lines, **labels}), folder / "rows.parquet")
        TableSummary(columns=numbers.columns, notes=numbers.report.notes).write(folder)

    recipe = Recipe("numbers", 1, {"file": checksum(path)}, context.settings.reading_options())
    table = context.artifacts.produce(recipe, write)
    for note in TableSummary.read(table).notes:
        warn(f"{path.name}: {note}")
    return table


@step
def find_components(
    context: Context, table: Artifact, components: int, method: Method, center: bool
) -> Artifact:
    """Fit, and store the components, scores, explained variance and loss as Parquet."""
    seed = context.settings.seed
    options = {"method": method, "center": center, **context.settings.pca.model_dump()}

    def write(folder: Path) -> None:
        values = np.load(table.file("values.npz"))["values"]
        with progress_bar("Epochs") as progress:
            try:
                fit = fit_pca(values, components, seed=seed, progress=progress, **options)
            except DivergenceError as error:
                raise ClicklensError(f"{error} The setting is pca.step_size.") from None
        _write_tables(fit, table, folder)
        PcaSummary(
            components=components,
            method=method,
            center=center,
            rows=values.shape[0],
            columns=values.shape[1],
            loss=fit.loss,
            explained=fit.explained_variance_ratio.sum(),
            epochs=fit.epochs,
            step_size=fit.step_size,
            converged=fit.converged,
        ).write(folder)

    recipe = Recipe("pca", 1, {"numbers": table}, {"components": components, **options}, seed)
    result = context.artifacts.produce(recipe, write)
    if not PcaSummary.read(result).converged:
        warn(f"PCA had not converged at pca.max_epochs ({options['max_epochs']:,}). Raise it.")
    return result


@step
def write_pca_report(context: Context, table: Artifact, result: Artifact, name: str) -> Artifact:
    def write(folder: Path) -> None:
        write_report(pca_page(result, name, TableSummary.read(table).notes), folder)

    return context.artifacts.produce(Recipe(PCA_KIND, 1, {"pca": result}, {"file": name}), write)


def summarise(result: Artifact, report: Artifact) -> PcaOutcome:
    return PcaOutcome(
        **dict(PcaSummary.read(result)), tables=result.path, report=report.path / HTML
    )


def _write_tables(fit: PcaFit, table: Artifact, folder: Path) -> None:
    names = [f"pc{number}" for number in range(1, len(fit.components) + 1)]
    rows = pq.read_table(table.file("rows.parquet")).to_pydict()
    columns = {"column": TableSummary.read(table).columns, "mean": fit.mean}
    tables = {
        "components": columns | dict(zip(names, fit.components, strict=True)),
        "scores": rows | dict(zip(names, fit.scores.T, strict=True)),
        "explained_variance": {
            "component": np.arange(1, len(names) + 1),
            "variance": fit.explained_variance,
            "ratio": fit.explained_variance_ratio,
        },
        "loss": {"epoch": np.arange(1, fit.epochs + 1), "loss": fit.loss_by_epoch},
    }
    for name, content in tables.items():
        pq.write_table(pa.table(content), folder / f"{name}.parquet")
