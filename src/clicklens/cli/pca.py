"""`clicklens pca`: the principal components of a table."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import ClicklensError


@command
def pca(
    call: Invocation,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of numbers.")],
    components: Annotated[
        int, typer.Option(min=1, metavar="K", help="The number of components.")
    ] = 2,
    method: Annotated[
        Literal["sgd", "gd"], typer.Option(help="Stochastic or full gradient descent.")
    ] = "gd",
    center: Annotated[bool, typer.Option(help="Subtract each column's mean first.")] = True,
    scale: Annotated[
        bool | None,
        typer.Option(
            help="Divide each column by its standard deviation, so that units do not matter.",
            show_default="pca.scale",
        ),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(metavar="ETA", help="Run plain gradient descent at this fixed rate."),
    ] = None,
    epochs: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="E", help="With --learning-rate exactly so many (100); else at most."
        ),
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also project the rows of this table on the components."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write the tables to this folder, as CSV."),
    ] = None,
) -> None:
    """Find the principal components of a table by gradient descent.

    Writes the components, the scores, the explained variance, the loss by epoch and a report.

    Without --learning-rate, the settings pca.step_size, pca.max_epochs and pca.tolerance control
    the descent. The method sgd also fits rows with missing cells.
    """
    from clicklens.flows.runtime.launch import launch
    from clicklens.pca.results import PcaOutcome
    from clicklens.report.pca import headline
    from clicklens.report.wording import count

    asked = {"components": components, "method": method, "center": center, "scale": scale}
    plain = {"learning_rate": learning_rate, "epochs": epochs}
    files = {"file": file.resolve(), "project": project and project.resolve()}
    result = PcaOutcome(**launch(call.context, "pca", **files, **asked, **plain))
    if output:
        tables = [*result.tables.glob("*.parquet"), *filter(None, [result.projected])]
        _export(tables, output, sources=list(filter(None, [file, project])))
    verdict = headline(result)
    call.emit(
        result.model_dump(),
        verdict.text,
        *verdict.details,
        f"{count(result.rows, 'row')} and {count(result.columns, 'column')}. "
        f"Loss {result.loss:,.6g} after {count(result.epochs, 'epoch')} of {method}.",
        f"Tables: {output or result.tables}",
        *([f"Projected rows: {result.projected}"] if project and not output else []),
        f"Report: {result.report}",
    )


def _export(tables: list[Path], output: Path, sources: list[Path]) -> None:
    import pyarrow.parquet as pq

    from clicklens.atomic import replacing
    from clicklens.report.csv_export import write_csv

    targets = {table: output / f"{table.stem}.csv" for table in tables}
    for source in sources:
        if any(target.exists() and target.samefile(source) for target in targets.values()):
            raise ClicklensError(
                f"--output {output} would overwrite {source}. Name another folder."
            )
    for table, target in targets.items():
        with replacing(target) as draft:
            write_csv(pq.read_table(table), draft)
