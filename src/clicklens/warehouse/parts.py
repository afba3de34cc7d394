"""Parquet parts: their columns, and how they are checked and shown to SQL."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.atomic import is_intact
from clicklens.errors import ClicklensError
from clicklens.sql import query
from clicklens.store.workspace import Workspace
from clicklens.warehouse.catalog import ParquetPart

Shape = dict[str, str]
"""The names and SQL types of a part's columns."""

_JOB = {"day": "date", "job_id": "varchar"}
_PLACEMENT = {"position": "integer", "query": "varchar"}
_COUNTS = {"views": "bigint", "clicks": "bigint"}
_EVENT = {**_JOB, "timestamp": "timestamptz", "view_id": "varchar", "user_id": "varchar"}
_VERSION = {
    "job_id": "varchar",
    "text_id": "ubigint",
    "industry": "varchar",
    "state": "varchar",
    "employer": "varchar",
    "posted_at": "date",
    "closed_at": "date",
    "bid": "double",
    "extras": "map(varchar, varchar)",
    "fingerprint": "ubigint",
}
SHAPES: dict[str, Shape] = {
    "views": {**_EVENT, **_PLACEMENT, "clicked": "boolean"},
    "clicks": _EVENT,
    "counts": {**_JOB, **_PLACEMENT, **_COUNTS},
    "jobs": {**_VERSION, "day": "date", "updated_at": "timestamptz", "line": "bigint"},
    "texts": {"text_id": "ubigint", "title": "varchar", "description": "varchar"},
    "rejects": {"file": "varchar", "line": "bigint", "reason": "varchar", "text": "varchar"},
    "exposures": {**_JOB, **_PLACEMENT, **_COUNTS, "same_day_clicks": "bigint"},
    "job_history": {**_VERSION, "valid_from": "date", "valid_to": "date", "last_seen": "date"},
}


class DamagedPartError(ClicklensError):
    """A file that the catalog names is missing, or differs from its checksum."""


def is_whole(workspace: Workspace, part: ParquetPart) -> bool:
    return is_intact(workspace.warehouse / part.file, part.sha256)


def verify(workspace: Workspace, parts: Iterable[ParquetPart]) -> None:
    """Check the parts' SHA-256. DuckDB would read a flipped bit as just another count."""
    for part in parts:
        if not is_whole(workspace, part):
            raise DamagedPartError(
                f"{workspace.warehouse / part.file} is missing or damaged. Restore it from a "
                "backup, or run `clicklens ingest --reload` on the logs that it came from."
            )


def scan(
    workspace: Workspace, shape: str, parts: Iterable[ParquetPart], *, numbered: bool = False
) -> str:
    """A query for the parts' rows. `numbered` adds each row's place in the list and its part."""
    files = [path_literal(workspace.warehouse / part.file) for part in parts]
    if not files:
        columns = SHAPES[shape] | ({"part": "bigint", "part_row": "bigint"} if numbered else {})
        nulls = ", ".join(f'null::{sql_type} as "{name}"' for name, sql_type in columns.items())
        return f"select {nulls} where false"
    numbers = ", file_index::bigint as part, file_row_number as part_row" if numbered else ""
    return f"select *{numbers} from read_parquet([{', '.join(files)}], hive_partitioning = false)"


def path_literal(path: Path) -> str:
    """A path as SQL that names that one file. A view cannot hold a bound parameter."""
    return "'" + glob.escape(str(path)).replace("'", "''") + "'"


@dataclass(frozen=True)
class Session:
    """A connection with short ways to run the queries of sql/warehouse.

    `show` makes parts visible under a name. `define` makes a query a view, and `compute` a table,
    both named after its file.
    """

    workspace: Workspace
    connection: DuckDBPyConnection

    def show(
        self, name: str, shape: str, parts: list[ParquetPart], *, numbered: bool = False
    ) -> None:
        self._verify(parts)
        rows = scan(self.workspace, shape, parts, numbered=numbered)
        self.connection.execute(f"create or replace temp view {name} as {rows}")

    def define(self, *names: str) -> None:
        for name in names:
            self.connection.execute(f"create or replace temp view {name} as {_sql(name)}")

    def compute(self, *names: str) -> None:
        for name in names:
            self.connection.execute(f"create or replace temp table {name} as {_sql(name)}")

    def fetch(self, name: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(_sql(name)).fetchall()

    def _verify(self, parts: list[ParquetPart]) -> None:
        verify(self.workspace, parts)


def _sql(name: str) -> str:
    return query(f"warehouse/{name}")
