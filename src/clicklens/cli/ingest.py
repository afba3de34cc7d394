"""`clicklens ingest`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import RenderableType

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import LogsOption
from clicklens.cli.tables import plain_table
from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from clicklens.warehouse import FileAccount, IngestSummary

ACCOUNTING = ("read", "loaded", "duplicate", "filtered", "rejected", "capped")
FILES_SHOWN = 20


@command
def ingest(
    call: Invocation,
    logs: LogsOption = None,
    reload: Annotated[
        bool,
        typer.Option(
            "--reload",
            help="Also read the files that are already loaded, with the current settings.",
        ),
    ] = False,
) -> None:
    """Load new log files into the warehouse."""
    from clicklens import warehouse
    from clicklens.console import progress_bar, warn

    if not (logs or call.context.settings.sources):
        call.context.workspace.require()
    with call.context.workspace.lock(), progress_bar("Loading logs") as progress:
        summary = warehouse.ingest(call.context, logs, reload, progress)
        if call.context.settings.event_retention_days is not None:  # the import takes a second
            from clicklens.lifecycle.upkeep.forgetting import expire_histories

            expire_histories(call.context)
    for warning in summary.warnings:
        warn(warning)
    if summary.files:
        call.emit(summary.to_json(), *_tables(summary), *_sentences(summary))
    elif call.context.settings.sources and not logs:
        call.emit(summary.to_json(), "The sources have nothing new.")
    else:
        call.emit(
            summary.to_json(),
            f"There are no log files in {logs or call.context.workspace.logs}. Put views, clicks, "
            "counts or jobs files there, or name another folder with --logs.",
        )
    if summary.refused:
        raise ClicklensError("\n".join(summary.refused))


def _tables(summary: IngestSummary) -> list[RenderableType]:
    loaded = summary.loaded
    if not loaded:
        return []
    groups: dict[tuple[str, str], list[FileAccount]] = {}
    of_kind = Counter(file.kind for file in loaded)
    for file in loaded:
        name = file.path if len(loaded) <= FILES_SHOWN else f"{of_kind[file.kind]} files"
        groups.setdefault((name, file.kind), []).append(file)
    rows = (
        [*labels, *(f"{sum(getattr(file, name) for file in files):,}" for name in ACCOUNTING)]
        for labels, files in groups.items()
    )
    return [plain_table(["file", "kind", *ACCOUNTING], rows, ACCOUNTING), ""]


def _sentences(summary: IngestSummary) -> list[str]:
    statuses = Counter(file.status for file in summary.files)
    words = {
        "alias": "known under another name",
        "growing": "still being written",
        "held": "held back",
    }
    lines = ["Files: " + ", ".join(f"{n:,} {words.get(s, s)}" for s, n in statuses.items()) + "."]
    days, totals = summary.days, summary.totals
    if days:
        span = days[0] if len(days) == 1 else f"{len(days):,} days, {days[0]} to {days[-1]}"
        lines.append(f"Updated {span}: {totals.views:,} views, {totals.clicks:,} clicks.")
    if credited := summary.applications["credited"]:
        lines.append(f"Applications credited to their clicks: {credited:,}.")
    causes = {
        "duplicate views": totals.duplicates,
        "repeat clicks": totals.repeats,
        "orphan clicks": totals.orphans,
        "repeat applications": summary.applications["repeats"],
        "applications without a click": summary.applications["uncredited"],
        "rows capped at their views": totals.capped,
        "clicks moved to their view's day": totals.late_clicks,
        "restated rows": totals.restated,
        "views replaced by counts": totals.overridden,
        "clicks of floods": totals.flood_clicks,
        "clicks of blocked users": totals.blocked_clicks,
    }
    if uncounted := [f"{cause}: {number:,}" for cause, number in causes.items() if number]:
        lines.append("; ".join(uncounted).capitalize() + ".")
    return lines
