"""`clicklens unload`."""

from pathlib import Path
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import ClicklensError


@command
def unload(
    call: Invocation,
    file: Annotated[
        Path, typer.Argument(help="A loaded or refused log file. It need not exist any more.")
    ],
) -> None:
    """Take a file's rows out of the warehouse. It stays out until its bytes change."""
    from clicklens import warehouse
    from clicklens.console import warn
    from clicklens.lifecycle.days.staleness import spans, stale_days

    with call.context.workspace.lock():
        result = warehouse.unload(call.context, file)
    for warning in result.warnings:
        warn(warning)
    stale = stale_days(warehouse.Warehouse.open(call.context))
    rows = f"{result.rows:,} row{'s' * (result.rows != 1)}"
    lines = [f"Unloaded {rows} of {result.path}. It stays out until it changes."]
    if result.days:
        lines.append(f"Changed: {spans(result.days)}.")
    if stale:
        lines.append(
            f"Stale: {spans(stale)}. To make their models and scores again, run "
            f"`clicklens backfill --start {stale[0]} --end {stale[-1]}`."
        )
    document = {"path": result.path, "rows": result.rows, "days": result.days, "stale": stale}
    call.emit(document, *lines)
    if result.held:
        raise ClicklensError("\n".join(result.held))
