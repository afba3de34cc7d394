"""What analysts see: the warehouse's relations as views, for `sql` and in warehouse.duckdb.

A DuckDB file admits one writer and then no reader, so warehouse.duckdb holds no data and is never
opened to be changed. A new file replaces it, and an open notebook keeps reading the old one.
"""

import json
from contextlib import suppress

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.atomic import replacing, write_json
from clicklens.reading import EVENT_KINDS
from clicklens.sql import query
from clicklens.store.artifacts import digest
from clicklens.store.workspace import Workspace
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.parts import path_literal, scan, scan_logged, verify

RELATIONS = ("jobs", "job_days", "views", "clicks", "applications", "rejects")


def _stored(workspace: Workspace, catalog: Catalog) -> dict[str, str]:
    """The queries behind the relations, by shape."""
    parts = {
        "job_history": catalog.history(),
        "texts": catalog.texts,
        "exposures": catalog.exposures(catalog.days),
        "day_clicks": catalog.clicked(catalog.days),
        "credits": catalog.credits(catalog.days),
        "rejects": [f.rejects for _, f in catalog.counting() if f.rejects and not f.is_superseded],
    }
    return {shape: scan(workspace, shape, own) for shape, own in parts.items()} | {
        kind: scan_logged(workspace, kind, catalog.active(kind)) for kind in EVENT_KINDS
    }


def create_relations(
    connection: DuckDBPyConnection, workspace: Workspace, catalog: Catalog
) -> None:
    try:
        for statement in _definitions(workspace, catalog):
            connection.execute(statement)
    except duckdb.Error:
        verify(workspace, catalog.parts())  # the likely cause, with its remedy
        raise


def refresh_analyst_database(workspace: Workspace, catalog: Catalog) -> None:
    """Replace warehouse.duckdb, unless it shows this catalog at this location already."""
    version = digest(_definitions(workspace, catalog))
    if version == _written_version(workspace):
        return
    options: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "storage_compatibility_version": "v1.0.0",
    }
    with (
        replacing(workspace.analyst_database) as draft,
        duckdb.connect(draft, config=options) as connection,
    ):
        connection.execute("begin")
        create_relations(connection, workspace, catalog)
        connection.execute("commit")
        connection.execute("checkpoint")
    write_json(workspace.cache / "published.json", [version, _identity(workspace)])


def _definitions(workspace: Workspace, catalog: Catalog) -> list[str]:
    views = {f"stored.{shape}": rows for shape, rows in _stored(workspace, catalog).items()}
    views["stored.applied_views"] = query("warehouse/applied_views")
    views |= {name: query(f"warehouse/{name}") for name in RELATIONS}
    if workspace.monitoring.is_file():
        views["monitoring"] = f"select * from read_parquet({path_literal(workspace.monitoring)})"
    return [
        "create schema stored",
        *(f"create view {name} as {sql}" for name, sql in views.items()),
    ]


def _written_version(workspace: Workspace) -> str | None:
    """The version is kept in cache/, since an analyst's connection may have locked the file."""
    with suppress(OSError, ValueError):
        version, identity = json.loads((workspace.cache / "published.json").read_bytes())
        if identity == _identity(workspace):
            return str(version)
    return None


def _identity(workspace: Workspace) -> int:
    return workspace.analyst_database.stat().st_mtime_ns
