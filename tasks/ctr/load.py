"""Load what is new in the logs, and wait for a day's files."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from clicklens.console import note, progress_bar, warn
from clicklens.context import Context
from clicklens.lifecycle.days.runs import refused_on
from clicklens.lifecycle.days.trials import RunOptions, loading_context
from clicklens.lifecycle.state.obstacles import mend_refused
from clicklens.lifecycle.upkeep.forgetting import expire_histories
from clicklens.sources import SourceUnavailableError
from clicklens.tasks.step import TransientError, step
from clicklens.warehouse import Warehouse, ingest


@step
def ingest_logs(
    context: Context,
    logs: Path | None,
    options: RunOptions,
    days: Sequence[date] = (),
) -> list[str]:
    """Returns the messages of the files that have been refused for the first time."""
    with context.workspace.lock(), progress_bar("Loading logs") as progress:
        loading = loading_context(context, options)
        summary = ingest(loading, logs, progress=progress, days=days)
        expire_histories(loading)
    if loaded := summary.loaded:
        rows = sum(file.loaded for file in loaded)
        note(f"Loaded {rows:,} rows from {len(loaded):,} file{'s' * (len(loaded) > 1)}.")
    if summary.read_again:
        note(f"{summary.read_again:,} of them were read again, because the settings have changed.")
    refused = summary.newly_refused
    for warning in [*summary.warnings, *(m for m in summary.refused if m not in refused)]:
        warn(warning)
    return refused


@step
def await_day(
    context: Context,
    options: RunOptions,
    day: date,
    logs: Path | None,
    on_refusal: Callable[[str], None],
) -> None:
    """Fails, in a way that Prefect retries, until each usual kind of file has arrived."""
    try:
        for message in ingest_logs(context, logs, options, [day]):
            on_refusal(message)
    except SourceUnavailableError as error:
        raise TransientError(f"{day} is not ready. {error}") from None
    warehouse = Warehouse.open(context)
    if missing := warehouse.missing_kinds(day):
        if remedy := mend_refused(refused_on(warehouse, day)):
            kinds = " or ".join(sorted(missing))
            raise TransientError(f"{day} is not ready: no {kinds} were loaded. {remedy}")
        sources = " or from the sources" * bool(context.settings.sources and not logs)
        raise TransientError(
            f"{day} is not ready: its {' and '.join(sorted(missing))} have not arrived in "
            f"{logs or context.workspace.logs}{sources}. "
            "The next scheduled run will catch up on it."
        )
