"""Run the queries of sql/warehouse over stored parts."""

import builtins
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import compress
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.sql import query
from clicklens.store.workspace import Workspace
from clicklens.warehouse.storage.catalog import Logged
from clicklens.warehouse.storage.entries import ParquetPart
from clicklens.warehouse.storage.parts import SHAPES, aligned, scan, verify


@dataclass(frozen=True)
class Session:
    """A connection with short ways to run those queries.

    `show` makes parts visible under a name. `define` makes a query a view, and `compute` a table,
    both named after its file.
    """

    workspace: Workspace
    connection: DuckDBPyConnection

    def show(
        self, name: str, shape: str, parts: list[ParquetPart], *, numbered: bool = False
    ) -> None:
        self._verify(parts)
        self.view(name, scan(self.workspace, shape, parts, numbered=numbered))

    def show_logged(self, name: str, kind: str, logged: Logged) -> None:
        """Adds `file`, the load order. With `day` and `part_row` it identifies a row."""
        own = [part for _, rows in logged if (part := rows.counted_part)]
        parts = list(dict.fromkeys(own))
        places = {part: place for place, part in enumerate(parts)}
        members = [
            (places[part], rows.member, order)
            for part, (order, rows) in zip(own, logged, strict=True)
        ]
        self._verify(parts)
        stored = scan(self.workspace, kind, parts, numbered=True)
        if [part.rows for part in parts] == [rows.counted for _, rows in logged]:
            # Each part is all of one file's, as for any large file. That needs no join.
            file = f"{[order for order, _ in logged]}::bigint[]"
            shown = f"select * exclude (part, member), ({file})[part + 1] as file from ({stored})"
        else:
            self.numbers(f"{name}_members", ["part", "member", "file"], members)
            shown = f"""select stored.* exclude (part, member), members.file
                from ({stored}) as stored
                join {name}_members as members
                    on members.part = stored.part and members.member = coalesce(stored.member, 0)"""
        self.view(name, aligned(shown, logged))

    def show_keyed(self, kind: str, logged: Logged, keys: str) -> None:
        """Define `keyed_rows`: the rows with `file`, and with the columns that `keys` selects."""
        self.show_logged("unkeyed_rows", kind, logged)
        self.view("keyed_rows", f"select *, {keys} from unkeyed_rows")

    def filled_columns(
        self, kind: str, logged: Logged, names: Iterable[str]
    ) -> dict[int, builtins.set[str]]:
        """For each file's load order, those of the columns that have any value."""
        present = [name for name in names if name in SHAPES[kind]]
        self.show_logged("unkeyed_rows", kind, logged)
        counts = ", ".join(f"count({name})" for name in present)
        found = self.connection.execute(f"select file, {counts} from unkeyed_rows group by file")
        return {order: set(compress(present, filled)) for order, *filled in found.fetchall()}

    def numbers(self, name: str, columns: list[str], rows: Iterable[Iterable[int]]) -> None:
        """Make a small table of integers. One JSON text is bound much faster than a long list."""
        select = ", ".join(f"cells[{at}] as {column}" for at, column in enumerate(columns, start=1))
        self.connection.execute(
            f"""create or replace temp table {name} as
            select {select} from unnest($rows::json::bigint[][]) as listed(cells)""",
            {"rows": json.dumps([list(row) for row in rows])},
        )

    def set(self, **variables: object) -> None:
        """Values for `getvariable`, since a view cannot hold a bound parameter."""
        for name, value in variables.items():
            self.connection.execute(f"set variable {name} = $value", {"value": value})

    def view(self, name: str, rows: str) -> None:
        kind = "view" if "." in name else "temp view"  # a temporary one can have no schema
        self.connection.execute(f"create or replace {kind} {name} as {rows}")

    def define(self, *names: str) -> None:
        for name in names:
            self.view(name, _sql(name))

    def compute(self, *names: str, only_if: object = True) -> None:
        """`only_if` says whether there can be any rows. If not, the work is spared."""
        for name in names:
            rows = _sql(name) if only_if else f"from ({_sql(name)}) limit 0"
            self.connection.execute(f"create or replace temp table {name} as {rows}")

    def has_rows(self, name: str) -> bool:
        return bool(self.connection.execute(f"select 1 from {name} limit 1").fetchall())

    def run(self, name: str) -> None:
        self.connection.execute(_sql(name))

    def fetch(self, name: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(_sql(name)).fetchall()

    def fetch_by_day(self, *names: str) -> dict[date, dict[str, Any]]:
        """The named values of queries that have one row per day."""
        days: dict[date, dict[str, Any]] = defaultdict(dict)
        for name in names:
            result = self.connection.execute(_sql(name))
            _, *columns = (column[0] for column in result.description)
            for day, *values in result.fetchall():
                days[day].update(zip(columns, values, strict=True))
        return days

    def _verify(self, parts: list[ParquetPart]) -> None:
        verify(self.workspace, parts)


def _sql(name: str) -> str:
    return query(f"warehouse/{name}")
