"""Tables that are made from one day's judged views, and kept in the cache.

Every night reads the whole window, and joining a large day's clicks to its views takes seconds.
A table's name starts with a digest of the events that it was made from, and ends with its checksum.
It may hold users' ids, so `forget` and the expiry of events delete those whose events have changed.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import date
from pathlib import Path

import duckdb

from clicklens import __version__
from clicklens.atomic import checksum, is_intact, replacing
from clicklens.sql import query
from clicklens.store.artifacts import digest
from clicklens.store.workspace import Workspace
from clicklens.warehouse.days.events import batches_of_days, shifted
from clicklens.warehouse.storage.building import PARQUET_OPTIONS
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.parts import path_literal
from clicklens.warehouse.storage.session import Session

_PARQUET = ", ".join([*PARQUET_OPTIONS, "preserve_order false"])

Judge = Callable[[list[date]], AbstractContextManager[duckdb.DuckDBPyConnection]]
"""Gives a connection on which some days' rows of a table can be selected."""


def show_day_tables(
    session: Session, catalog: Catalog, name: str, keys: Mapping[date, object], judge: Judge
) -> None:
    """Define `name` as that query's rows on each day. A key holds what else they depend on."""
    workspace, sql = session.workspace, query(f"warehouse/{name}")
    # Another release may judge events in another way, and another DuckDB may hash in another.
    code = sql, __version__, duckdb.__version__
    stems = {day: f"{_events_digest(catalog, day)}-{digest([code, keys[day]])}" for day in keys}
    paths = {day: _find(workspace.day_tables / str(day), stem) for day, stem in stems.items()}
    sizes = Counter({day: built.totals.views for day, built in catalog.days.items()})
    for batch in batches_of_days([day for day in paths if not paths[day]], sizes):
        with judge(batch) as connection:
            made = "view" if len(batch) == 1 else "table"  # a large day is never held in memory
            connection.execute(f"create temp {made} batch as {sql}")
            for day in batch:
                rows = connection.sql(f"from batch where day = '{day}'")
                paths[day] = _keep(rows, workspace, day, stems[day])
                if not paths[day]:
                    unkept = session.connection.from_arrow(rows.to_arrow_reader())
                    unkept.create(f"{name}_{day:%Y%m%d}")
    tables = (
        f"read_parquet({path_literal(path)}, hive_partitioning = false)"
        if path
        else f"{name}_{day:%Y%m%d}"
        for day, path in paths.items()
    )
    session.view(name, " union all ".join(f"from {one}" for one in tables))


def drop_outdated_tables(workspace: Workspace, catalog: Catalog, days: str = "????-??-??") -> None:
    """Delete the tables that were made from other events than the catalog has."""
    for folder in workspace.day_tables.glob(days):
        current = _events_digest(catalog, date.fromisoformat(folder.name))
        for path in folder.iterdir():
            if not path.name.lstrip(".").startswith(current):
                path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds other tables
            folder.rmdir()


def _find(folder: Path, stem: str) -> Path | None:
    for path in folder.glob(f"{stem}-*.parquet"):
        if is_intact(path, path.stem.removeprefix(f"{stem}-")):
            with suppress(OSError):
                folder.touch()  # `prune` leaves what is in use
            return path
    return None


def _keep(rows: duckdb.DuckDBPyRelation, workspace: Workspace, day: date, stem: str) -> Path | None:
    """None if the workspace is read-only, or the day's events have changed meanwhile."""
    folder = workspace.day_tables / str(day)
    with suppress(OSError, duckdb.IOException):
        with replacing(written := folder / f"{stem}.parquet") as draft:
            rows.query("kept", f"copy kept to {path_literal(draft)} ({_PARQUET})")
        path = written.rename(folder / f"{stem}-{checksum(written)}.parquet")
        drop_outdated_tables(workspace, Catalog.read(workspace), str(day))
        return path if path.exists() else None
    return None


def _events_digest(catalog: Catalog, day: date) -> str:
    """It changes whenever the day's views or their clicks may have."""
    nearby = {day} | shifted([day], -1) | shifted([day], 1)
    logged = [*catalog.active("views", nearby), *catalog.active("clicks", nearby)]
    return digest(
        [(rows.counted_part.sha256, rows.member) for _, rows in logged if rows.counted_part]
    )
