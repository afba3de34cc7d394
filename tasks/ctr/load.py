"""Load what is new in the logs, and say whether a day is fit to be run."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from clicklens.console import note, progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import lacks_clicks
from clicklens.lifecycle.nights import Night
from clicklens.tasks.step import TransientError, step
from clicklens.warehouse import Warehouse, ingest


@step
def ingest_logs(context: Context, logs: Path | None) -> list[str]:
    """Returns the messages of the files that have been refused for the first time."""
    with context.workspace.lock(), progress_bar("Loading logs") as progress:
        summary = ingest(context, logs, progress=progress)
    if loaded := summary.loaded:
        rows = sum(file.loaded for file in loaded)
        note(f"Loaded {rows:,} rows from {len(loaded):,} file{'s' * (len(loaded) > 1)}.")
    refused = summary.newly_refused
    for warning in [*summary.warnings, *(m for m in summary.refused if m not in refused)]:
        warn(warning)
    return refused


@step
def await_day(
    context: Context, day: date, logs: Path | None, on_refusal: Callable[[str], None]
) -> None:
    """Fails, in a way that Prefect retries, until each kind of file that is usual has come."""
    for message in ingest_logs.fn(context, logs):
        on_refusal(message)
    if missing := Warehouse.open(context).missing_kinds(day):
        raise TransientError(
            f"{day} is not ready: its {' and '.join(sorted(missing))} have not arrived in "
            f"{logs or context.workspace.logs}. The next scheduled run will catch up on it."
        )


def obstacle(context: Context, day: date) -> Night | None:
    """The record of a day that cannot be run; None for one that can."""
    warehouse = Warehouse.open(context)
    days = warehouse.days()
    if day not in days:
        loaded = f" The days loaded run from {days[0]} to {days[-1]}." if days else ""
        return Night(day=day, outcome="empty", reason=f"{day} has no views or counts.{loaded}")
    if lacks_clicks(warehouse, day):
        reason = (
            f"{day} has views, but its clicks have not arrived. Add the clicks file; if there "
            f"were no clicks, add a clicks-{day}.csv that holds only the header."
        )
        return Night(day=day, outcome="not ready", reason=reason)
    return None


def require_accepted(refused: list[str]) -> None:
    if refused:
        raise ClicklensError("\n".join(refused))
