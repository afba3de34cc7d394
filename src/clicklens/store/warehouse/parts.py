"""Parquet parts: their columns, and how they are written, checked and shown to SQL."""

import glob
import itertools
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.errors import ClicklensError
from clicklens.sql import query
from clicklens.store.atomic import checksum, is_intact, sync
from clicklens.store.warehouse.catalog import Catalog, Part, folder_of
from clicklens.store.workspace import Workspace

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


def is_whole(workspace: Workspace, part: Part) -> bool:
    return is_intact(workspace.warehouse / part.file, part.sha256)


def verify(workspace: Workspace, parts: Iterable[Part]) -> None:
    """Parquet has no checksums of its own here: a flipped bit would be read as another count."""
    for part in parts:
        if not is_whole(workspace, part):
            raise DamagedPartError(
                f"{workspace.warehouse / part.file} is missing or damaged. Restore it from a "
                "backup, or run `clicklens ingest --reload` on the logs that it came from."
            )


def scan(workspace: Workspace, shape: str, parts: Iterable[Part], *, numbered: bool = False) -> str:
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
    """A connection on which parts and the queries of sql/warehouse are known by name."""

    workspace: Workspace
    connection: DuckDBPyConnection

    def show(self, name: str, shape: str, parts: list[Part], *, numbered: bool = False) -> None:
        verify(self.workspace, parts)
        rows = scan(self.workspace, shape, parts, numbered=numbered)
        self.connection.execute(f"create or replace temp view {name} as {rows}")

    def define(self, *names: str) -> None:
        for name in names:
            self.connection.execute(f"create or replace temp view {name} as {_sql(name)}")

    def compute(self, *names: str) -> None:
        for name in names:
            self.connection.execute(f"create or replace temp table {name} as {_sql(name)}")


@dataclass(frozen=True)
class Commit:
    """The folder for one commit's parts. They count once a catalog names them."""

    workspace: Workspace
    folder: Path

    @classmethod
    @contextmanager
    def after(cls, workspace: Workspace, catalog: Catalog) -> Iterator["Commit"]:
        """Start the next commit. What a killed or failed attempt leaves is removed."""
        folder = workspace.warehouse / folder_of(catalog.commit + 1)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            yield cls(workspace, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def folder_for(self, content_hash: str) -> str:
        """A new folder for a source's parts. Equal bytes are never parsed at the same time."""
        names = (f"{content_hash[:16]}-{copy}" for copy in itertools.count(1))
        return next(name for name in names if not (self.folder / name).exists())

    def write(
        self, connection: DuckDBPyConnection, rows: str, shape: str, name: str
    ) -> Part | None:
        """Store a relation as one part, unless it is empty."""
        path = self.folder / f"{name}.parquet"
        [(_, count, *_)] = _copy(connection, rows, shape, path)
        if not count:
            path.unlink()
            return None
        return self._seal(path, count)

    def write_days(
        self, connection: DuckDBPyConnection, rows: str, shape: str, name: str, days: list[date]
    ) -> dict[date, Part]:
        """Store a relation as one part for each of its days, which are among `days`."""
        if len(days) == 1:  # streams, where a partitioned copy buffers
            part = self.write(connection, rows, shape, f"{name}/{days[0]}")
            return {days[0]: part} if part else {}
        staging, parts = self.folder / name / "staging", {}
        by_day = ", partition_by (day), write_partition_columns true"
        for written, count, _, _, _, keys, *_ in _copy(connection, rows, shape, staging, by_day):
            day = date.fromisoformat(keys["day"])
            parts[day] = self._seal(
                Path(written).rename(staging.with_name(f"{day}.parquet")), count
            )
        shutil.rmtree(staging, ignore_errors=True)
        return dict(sorted(parts.items()))

    def sync_folders(self) -> None:
        for folder in [*self.folder.glob("**/"), self.workspace.warehouse]:
            if folder.is_dir():
                sync(folder)

    def _seal(self, path: Path, rows: int) -> Part:
        sync(path)
        file = path.relative_to(self.workspace.warehouse).as_posix()
        return Part(file=file, rows=rows, sha256=checksum(path))


def _copy(
    connection: DuckDBPyConnection, rows: str, shape: str, path: Path, options: str = ""
) -> list[tuple[Any, ...]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = ", ".join(
        f'"{name}"::{sql_type} as "{name}"' for name, sql_type in SHAPES[shape].items()
    )
    return connection.execute(
        f"copy (select {columns} from {rows}) to $path (format parquet, return_stats{options})",
        {"path": str(path)},
    ).fetchall()


def _sql(name: str) -> str:
    return query(f"warehouse/{name}")
