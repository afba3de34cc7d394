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
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write the tables to this folder, as CSV."),
    ] = None,
) -> None:
    """Find the principal components of a table by gradient descent.

    Writes the components, the scores, the explained variance, the loss by epoch and a report.

    The settings pca.step_size, pca.max_epochs and pca.tolerance control the descent.
    """
    from clicklens.flows.runtime.launch import launch
    from clicklens.pca.results import PcaOutcome
    from clicklens.report.wording import count

    asked = {"components": components, "method": method, "center": center}
    result = PcaOutcome(**launch(call.context, "pca", file=file.resolve(), **asked))
    if output:
        _export(result.tables, output, source=file)
    call.emit(
        result.model_dump(),
        f"{count(components, 'component')} of {count(result.rows, 'row')} and "
        f"{count(result.columns, 'column')}: {result.explained:.1%} explained.",
        f"Loss {result.loss:,.6g} after {count(result.epochs, 'epoch')} of {method}.",
        f"Tables: {output or result.tables}",
        f"Report: {result.report}",
    )


def _export(tables: Path, output: Path, source: Path) -> None:
    import pyarrow.parquet as pq

    from clicklens.atomic import replacing
    from clicklens.report.csv_export import write_csv

    targets = {table: output / f"{table.stem}.csv" for table in tables.glob("*.parquet")}
    if any(target.exists() and target.samefile(source) for target in targets.values()):
        raise ClicklensError(f"--output {output} would overwrite {source}. Name another folder.")
    for table, target in targets.items():
        with replacing(target) as draft:
            write_csv(pq.read_table(table), draft)
