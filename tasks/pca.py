"""From a file of numbers to principal components and their report."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.atomic import checksum
from clicklens.console import progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError
from clicklens.pca import DivergenceError, Method, PcaFit, fit_pca
from clicklens.pca.epoch import Array
from clicklens.pca.plain import PlainFit, fit_plain_pca
from clicklens.pca.results import PcaOutcome, PcaSummary, TableSummary
from clicklens.pca.scaling import spreads, swamping
from clicklens.pca.table import project
from clicklens.reading import read_numbers
from clicklens.report.files import HTML, write_report
from clicklens.report.index import PCA_KIND
from clicklens.report.pca import pca_page
from clicklens.store.artifacts import Artifact, Recipe
from clicklens.tasks.step import step

PLAIN_EPOCHS = 100


@dataclass(frozen=True)
class PcaRequest:
    components: int
    method: Method
    center: bool
    scale: bool
    learning_rate: float | None
    """Given, it asks for the sheet's plain algorithm."""
    epochs: int | None

    def __post_init__(self) -> None:
        if self.learning_rate is not None and not 0 < self.learning_rate < np.inf:
            raise UsageError(f"--learning-rate must be above 0, not {self.learning_rate:g}.")
        if self.epochs is not None and self.epochs < 1:
            raise UsageError(f"--epochs must be at least 1, not {self.epochs}.")


@step
def load_numbers(context: Context, path: Path, keeps_gaps: bool) -> Artifact:
    """Read the file, and store its numbers with the names of their rows and columns."""
    if not path.is_file():
        raise ClicklensError(f"{path} is not a file. Give the path of a table of numbers.")

    def write(folder: Path) -> None:
        numbers = read_numbers(path, context.settings, keeps_gaps)
        np.savez(folder / "values.npz", values=numbers.values)
        labels = {} if numbers.labels is None else {"label": numbers.labels}
        pq.write_table(pa.table({"line": numbers.lines, **labels}), folder / "rows.parquet")
        TableSummary(columns=numbers.columns, notes=numbers.report.notes).write(folder)

    options = {**context.settings.reading_options(), "keeps_gaps": keeps_gaps}
    table = context.artifacts.produce(
        Recipe("numbers", 2, {"file": checksum(path)}, options), write
    )
    for note in TableSummary.read(table).notes:
        warn(f"{path.name}: {note}")
    return table


@step
def find_components(context: Context, table: Artifact, asked: PcaRequest) -> Artifact:
    """Fit, and store the components, scores, explained variance and loss as Parquet."""

    def write(folder: Path) -> None:
        values, names = _values(table), TableSummary.read(table).columns
        spread = spreads(values, center=asked.center)
        scale = np.where(spread > 0, spread, 1) if asked.scale else None
        fit, plain = _fit(context, values if scale is None else values / scale, asked)
        _write_tables(fit, plain, scale, table, folder)
        widest, share = ([], 0.0) if asked.scale else swamping(spread, asked.components)
        PcaSummary(
            **asdict(replace(asked, epochs=fit.epochs)),
            rows=values.shape[0],
            columns=values.shape[1],
            missing=int(np.isnan(values).sum()),
            loss=fit.loss,
            optimum=plain.optimum if plain else None,
            explained=fit.explained_variance_ratio.sum(),
            step_size=fit.step_size,
            converged=fit.converged,
            constant=[names[at] for at in np.flatnonzero(spread == 0)],
            swamping=[names[at] for at in widest],
            swamping_share=share,
        ).write(folder)

    options = context.settings.pca.model_dump() | asdict(asked)
    recipe = Recipe("pca", 3, {"numbers": table}, options, context.settings.seed)
    result = context.artifacts.produce(recipe, write)
    if not (summary := PcaSummary.read(result)).converged and asked.learning_rate is None:
        limit = "--epochs" if asked.epochs else "pca.max_epochs"
        warn(f"PCA had not converged at {limit} ({summary.epochs:,}). Raise it.")
    return result


@step
def project_rows(context: Context, result: Artifact, table: Artifact, name: str) -> Artifact:
    """Store the scores of another table's rows. Its columns are matched by name."""

    def write(folder: Path) -> None:
        fitted = pq.read_table(result.file("components.parquet"))
        wanted, found = fitted["column"].to_pylist(), TableSummary.read(table).columns
        if lacking := [column for column in wanted if column not in found]:
            raise ClicklensError(f"{name} has no column of numbers called {lacking[0]!r}.")
        places = slice(None) if wanted == found else [found.index(column) for column in wanted]
        axes = np.array([fitted[pc].to_numpy() for pc in fitted.column_names if pc[:2] == "pc"])
        scale = fitted["scale"].to_numpy() if "scale" in fitted.column_names else 1
        scores = project((_values(table)[:, places] - fitted["mean"].to_numpy()) / scale, axes)
        pq.write_table(
            pa.table(_rows(table) | _numbered("pc", scores.T)), folder / "projected.parquet"
        )

    return context.artifacts.produce(Recipe("projection", 1, {"pca": result, "rows": table}), write)


@step
def write_pca_report(context: Context, table: Artifact, result: Artifact, name: str) -> Artifact:
    def write(folder: Path) -> None:
        write_report(pca_page(result, name, TableSummary.read(table).notes), folder)

    return context.artifacts.produce(Recipe(PCA_KIND, 3, {"pca": result}, {"file": name}), write)


def summarise(result: Artifact, report: Artifact, projection: Artifact | None) -> PcaOutcome:
    return PcaOutcome(
        **dict(PcaSummary.read(result)),
        tables=result.path,
        report=report.path / HTML,
        projected=projection.file("projected.parquet") if projection else None,
    )


def _fit(context: Context, values: Array, asked: PcaRequest) -> tuple[PcaFit, PlainFit | None]:
    settings, rate = context.settings.pca, asked.learning_rate
    with progress_bar("Epochs") as progress:
        shared: dict[str, Any] = {"method": asked.method, "center": asked.center}
        shared.update(tolerance=settings.tolerance, seed=context.settings.seed, progress=progress)
        if rate is not None:
            shared.update(learning_rate=rate, epochs=asked.epochs or PLAIN_EPOCHS)
            plain = fit_plain_pca(values, asked.components, **shared)
            return plain.pca, plain
        shared.update(step_size=settings.step_size, max_epochs=asked.epochs or settings.max_epochs)
        try:
            return fit_pca(values, asked.components, **shared), None
        except DivergenceError as error:
            raise ClicklensError(f"{error} The setting is pca.step_size.") from None


def _write_tables(
    fit: PcaFit, plain: PlainFit | None, scale: Array | None, table: Artifact, folder: Path
) -> None:
    rows, columns = _rows(table), {"column": TableSummary.read(table).columns}
    units = {"mean": fit.mean} if scale is None else {"mean": fit.mean * scale, "scale": scale}
    tables: dict[str, dict[str, Any]] = {
        "components": columns | units | _numbered("pc", fit.components),
        "scores": rows | _numbered("pc", fit.scores.T),
        "explained_variance": {
            "component": np.arange(1, len(fit.components) + 1),
            "variance": fit.explained_variance,
            "ratio": fit.explained_variance_ratio,
        },
        "loss": {"epoch": np.arange(1, fit.epochs + 1), "loss": fit.loss_by_epoch},
    }
    if plain:
        curves = plain.losses_by_rate.items()
        points = [(rate, *point) for rate, curve in curves for point in enumerate(curve, start=1)]
        tables |= {
            "z": rows | _numbered("start", plain.start[0].T) | _numbered("z", plain.end[0].T),
            "v": columns | _numbered("start", plain.start[1]) | _numbered("v", plain.end[1]),
            "learning_rates": dict(
                zip(("learning_rate", "epoch", "loss"), zip(*points, strict=True), strict=True)
            ),
        }
    for name, content in tables.items():
        pq.write_table(pa.table(content), folder / f"{name}.parquet")


def _values(table: Artifact) -> Array:
    values: Array = np.load(table.file("values.npz"))["values"]
    return values


def _rows(table: Artifact) -> dict[str, Any]:
    return dict(pq.read_table(table.file("rows.parquet")).to_pydict())


def _numbered(prefix: str, columns: Array) -> dict[str, Any]:
    return {f"{prefix}{number}": column for number, column in enumerate(columns, start=1)}
