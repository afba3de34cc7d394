"""`clicklens sql`."""

from __future__ import annotations

import math
from datetime import date, time
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.tables import plain_table

if TYPE_CHECKING:
    from clicklens.warehouse.querying import Answer

ROWS_SHOWN = 1000


@command
def sql(
    call: Invocation,
    query: Annotated[
        str,
        typer.Argument(
            help="One SELECT on jobs, job_days, views, clicks, applications, rejects or monitoring."
        ),
    ],
) -> None:
    """Run read-only SQL on the warehouse."""
    from clicklens.console import note
    from clicklens.warehouse import Warehouse
    from clicklens.warehouse.querying import answer

    warehouse = Warehouse.open(call.context)
    if not warehouse.catalog.files:
        note(f"Nothing is loaded in {call.context.workspace.root} yet. See `clicklens ingest`.")
    if call.as_json:
        call.emit(_records(answer(warehouse, query)))
        return
    result = answer(warehouse, query, ROWS_SHOWN + 1)
    call.emit(None, _table(result))
    if len(result.rows) > ROWS_SHOWN:
        note(f"These are the first {ROWS_SHOWN:,} rows. --json gives them all.")


def _records(result: Answer) -> list[dict[str, Any]]:
    keys: list[str] = []
    for name in result.columns:  # a join may give two columns one name
        key, copy = name, 0
        while key in keys:
            copy += 1
            key = f"{name}_{copy}"
        keys.append(key)
    return [dict(zip(keys, map(_plain, row), strict=True)) for row in result.rows]


def _plain(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return None
        case Decimal():
            return float(value)
        case date() | time():
            return value.isoformat()
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
    return value


def _table(result: Answer) -> Table:
    rows = result.rows[:ROWS_SHOWN]
    numbers = [
        name
        for index, name in enumerate(result.columns)
        if any(isinstance(row[index], int | float | Decimal) for row in rows)
    ]
    cells = (["NULL" if value is None else value for value in row] for row in rows)
    return plain_table(result.columns, cells, numbers)
