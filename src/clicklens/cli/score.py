"""`clicklens score`."""

from pathlib import Path
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import UsageError

_FORMATS = (".csv", ".parquet")


@command
def score(
    call: Invocation,
    jobs: Annotated[Path, typer.Argument(help="A file of job ads, with job_id and title columns.")],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION", help="The version of a stored model. Default: the live one."
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say what raises and lowers each job's CTR.")
    ] = False,
) -> None:
    """Predict the click-through rate of each job in a file."""
    import pyarrow.parquet as pq

    from clicklens.atomic import replacing
    from clicklens.console import warn
    from clicklens.reading import read_jobs
    from clicklens.report.csv_export import write_csv
    from clicklens.serving.scoring import find_model, score_table

    _check_output(output, jobs)
    artifact = find_model(call.context, model)
    read = read_jobs(jobs, call.context.settings)
    for note in read.report.notes:
        warn(f"{jobs}: {note}")
    scores = score_table(call.context, artifact, read.rows, warn, with_reasons=explain)
    with replacing(output) as draft:
        (write_csv if output.suffix.lower() == ".csv" else pq.write_table)(scores, draft)
    call.emit(
        {
            "jobs": len(scores),
            "rejected": read.report.rejected,
            "model": artifact.version,
            "output": output,
        },
        f"Scored {len(scores):,} jobs with model {artifact.version}: {output}",
    )


def _check_output(output: Path, jobs: Path) -> None:
    if output.suffix.lower() not in _FORMATS or output.is_dir():
        raise UsageError(f"--output must name a .csv or .parquet file, not {output}.")
    if output.exists() and jobs.exists() and output.samefile(jobs):
        raise UsageError(f"--output would overwrite the jobs in {jobs}. Choose another name.")
