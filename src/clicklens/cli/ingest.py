"""`clicklens ingest`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from rich.console import RenderableType

ACCOUNTING = ("read", "loaded", "duplicate", "filtered", "rejected", "capped")
FILES_SHOWN = 20


@command
def ingest(
    call: Invocation,
    logs: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder or one file.", show_default="WORKSPACE/logs"),
    ] = None,
    reload: Annotated[
        bool, typer.Option("--reload", help="Read known files again, with the present settings.")
    ] = False,
) -> None:
    """Load new log files into the warehouse."""
    from clicklens import warehouse
    from clicklens.console import progress_bar, warn

    with call.context.workspace.lock(), progress_bar("Loading logs") as progress:
        summary = warehouse.ingest(call.context, logs, reload, progress)
    for warning in warehouse.warnings_of(summary):
        warn(warning)
    if summary["files"]:
        call.emit(summary, *_tables(summary), *_sentences(summary))
    else:
        call.emit(
            summary,
            f"There are no log files in {logs or call.context.workspace.logs}. Put views, clicks, "
            "counts or jobs files there, or name another folder with --logs.",
        )
    if summary["refused"]:
        raise ClicklensError("\n".join(summary["refused"]))


def _tables(summary: dict[str, Any]) -> list[RenderableType]:
    from rich.table import Column, Table

    loaded = [file for file in summary["files"] if file["status"] == "loaded"]
    if not loaded:
        return []
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
    of_kind = Counter(file["kind"] for file in loaded)
    for file in loaded:
        name = file["path"] if len(loaded) <= FILES_SHOWN else f"{of_kind[file['kind']]} files"
        groups.setdefault((name, file["kind"]), []).append(file)
    numbers = (Column(name, justify="right") for name in ACCOUNTING)
    table = Table(Column("file", overflow="fold"), "kind", *numbers, box=None, pad_edge=False)
    for labels, files in groups.items():
        table.add_row(*labels, *(f"{sum(file[name] for file in files):,}" for name in ACCOUNTING))
    return [table, ""]


def _sentences(summary: dict[str, Any]) -> list[str]:
    statuses = Counter(file["status"] for file in summary["files"])
    words = {"alias": "known under another name", "growing": "still being written"}
    lines = ["Files: " + ", ".join(f"{n:,} {words.get(s, s)}" for s, n in statuses.items()) + "."]
    days, totals = summary["days"], summary["totals"]
    if days:
        span = days[0] if len(days) == 1 else f"{len(days):,} days, {days[0]} to {days[-1]}"
        lines.append(f"Updated {span}: {totals['views']:,} views, {totals['clicks']:,} clicks.")
    causes = {
        "duplicates": "duplicate views",
        "repeats": "repeat clicks",
        "orphans": "orphan clicks",
        "capped": "rows capped at their views",
    }
    if uncounted := [f"{cause}: {totals[key]:,}" for key, cause in causes.items() if totals[key]]:
        lines.append("; ".join(uncounted).capitalize() + ".")
    return lines
