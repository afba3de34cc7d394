"""`clicklens check`: how a file would be read."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.tables import one_line, plain_table

if TYPE_CHECKING:
    from clicklens.reading import Report

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces"}
_MOST_COLUMNS = 12
_MOST_LETTERS = 40
Kind = Literal["views", "clicks", "applications", "counts", "jobs", "ratings", "scores", "numbers"]


@command
def check(
    call: Invocation,
    file: Annotated[
        Path, typer.Argument(help="Any input: a log, jobs, ratings, scores or a table for PCA.")
    ],
    kind: Annotated[
        Kind | None, typer.Option(help="Read it as this kind of file. Default: detect the kind.")
    ] = None,
    rows: Annotated[int, typer.Option(min=0, help="How many rows to show.")] = 5,
) -> None:
    """Say how a file would be read, and show its first rows. Writes nothing."""
    from clicklens.reading.inspection import inspect_file

    found = inspect_file(file, call.context.settings, kind, rows)
    report = found.report
    parts: list[Table | str] = [_facts(file, report)]
    for name, first in groupby(found.rows, lambda row: report.events and row.get("kind")):
        parts += ["", f"First {name or 'rows'}", _table(list(first))]
    if report.rejected:
        parts += ["", "First rejects", _table([one.model_dump() for one in report.examples])]
    if report.notes:
        parts += ["", *report.notes]
    call.emit({"file": str(file), **report.model_dump(mode="json"), "rows": found.rows}, *parts)


def _facts(file: Path, report: Report) -> Table:
    columns = [
        field if field == header else f"{field} = {header!r}"
        for field, header in report.columns.items()
    ]
    has_no_header = report.header_line is None and report.format in ("csv", "xlsx")
    facts = {
        "File": file,
        "Kind": report.kind,
        "Format": " in ".join(filter(None, (report.format, report.compression))),
        "Encoding": report.encoding,
        "Separator": _SEPARATORS.get(report.separator or "", report.separator),
        "Header": "none" if has_no_header else report.header_line and f"line {report.header_line}",
        "Columns": _some(columns),
        "Other columns": _some(report.other_columns),
        "Events": ", ".join(
            f"{event.name} = {event.kind or 'left out'} ({event.count:,})"
            for event in report.events
        ),
        "Dates": ", ".join(report.date_formats),
        "Decimal mark": {".": "point", ",": "comma"}.get(report.decimal_mark or ""),
        "Rows": f"{report.read:,} read = {report.loaded:,} loaded + {report.duplicate:,} duplicate"
        f" + {report.filtered:,} filtered + {report.rejected:,} rejected",
    }
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold")
    grid.add_column(overflow="fold")
    for name, value in facts.items():
        if value:
            grid.add_row(name, one_line(str(value)))
    return grid


def _table(rows: list[dict[str, Any]]) -> Table:
    names = list(rows[0])[:_MOST_COLUMNS]
    cells = ([_cell(row[name], is_whole=name == "reason") for name in names] for row in rows)
    return plain_table(names, cells)


def _cell(value: object, *, is_whole: bool) -> str:
    text = "" if value is None else one_line(str(value))
    return text if is_whole or len(text) <= _MOST_LETTERS else f"{text[: _MOST_LETTERS - 3]}..."


def _some(names: list[str]) -> str:
    more = len(names) - 2 * _MOST_COLUMNS
    return ", ".join(names[: 2 * _MOST_COLUMNS]) + (f" and {more:,} more" if more > 0 else "")
