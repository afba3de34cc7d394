"""`clicklens score`."""

from pathlib import Path
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import ModelOption
from clicklens.errors import UsageError

_FORMATS = (".csv", ".parquet")


@command
def score(
    call: Invocation,
    jobs: Annotated[Path, typer.Argument(help="A file of job ads. Drafts need only a title.")],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")
    ],
    model: ModelOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say what raises and lowers each job's CTR.")
    ] = False,
) -> None:
    """Predict the click-through rate of each job in a file."""
    import pyarrow.parquet as pq

    from clicklens.atomic import replacing
    from clicklens.console import warn
    from clicklens.report.csv_export import write_csv
    from clicklens.serving.files import score_file

    _check_output(output, jobs)
    call.warn_of_training_settings()
    scored = score_file(call.context, jobs, model, warn, with_reasons=explain)
    with replacing(output) as draft:
        (write_csv if output.suffix.lower() == ".csv" else pq.write_table)(scored.scores, draft)
    count = len(scored.scores)
    call.emit(
        {"jobs": count, "rejected": scored.rejected, "model": scored.model, "output": output},
        f"Scored {count:,} jobs with model {scored.model}: {output}",
        "Its column ctr is the click rate at the top position.",
    )


def _check_output(output: Path, jobs: Path) -> None:
    if output.suffix.lower() not in _FORMATS or output.is_dir():
        raise UsageError(f"--output must name a .csv or .parquet file, not {output}.")
    if output.exists() and jobs.exists() and output.samefile(jobs):
        raise UsageError(f"--output would overwrite the jobs in {jobs}. Choose another name.")
