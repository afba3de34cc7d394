"""Change the warehouse all at once or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from clicklens.atomic import sync
from clicklens.context import Context
from clicklens.store.database import connect
from clicklens.store.workspace import Workspace
from clicklens.warehouse.days.day_tables import drop_outdated_tables
from clicklens.warehouse.relations import refresh_analyst_database
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog, folder_of
from clicklens.warehouse.storage.entries import FORMAT_VERSION
from clicklens.warehouse.upgrading import complete_upgrade


@contextmanager
def commit(context: Context) -> Iterator[tuple[Builder, Catalog]]:
    """A catalog to change, and a builder for its new parts. The caller holds the lock."""
    workspace = context.workspace
    catalog = Catalog.read(workspace, to_change=True)
    named_before = {part.file for part in catalog.parts()}
    folder = workspace.warehouse / folder_of(catalog.commit + 1)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        with connect(workspace, context.settings) as connection:
            builder = Builder(workspace, connection, folder)
            if catalog.format_version < FORMAT_VERSION:
                complete_upgrade(builder, catalog)
            catalog.format_version = FORMAT_VERSION
            yield builder, catalog
        if folder.exists():
            for written in [*folder.glob("**/"), workspace.warehouse]:
                sync(written)
            catalog.commit += 1
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    # A reader of the old catalog may still need these. `prune` leaves a touched file for a day.
    for file in named_before - {part.file for part in catalog.parts()}:
        with suppress(FileNotFoundError):
            os.utime(workspace.warehouse / file)
    catalog.write(workspace)
    finish_commit(workspace, catalog)


def finish_commit(workspace: Workspace, catalog: Catalog) -> None:
    """Do what follows from a catalog. If a kill prevents that, the next ingest does it."""
    if catalog.files:
        refresh_analyst_database(workspace, catalog)
    if catalog.needs_purge:
        _purge(workspace, catalog)
        catalog.model_copy(update={"needs_purge": False}).write(workspace)


def _purge(workspace: Workspace, catalog: Catalog) -> None:
    """Delete every file that does not count and may hold a user's id."""
    drop_outdated_tables(workspace, catalog)
    named = {workspace.warehouse / part.file for part in catalog.parts()}
    files = {path for path in workspace.warehouse.glob("[0-9]*/*/**/*") if path.is_file()}
    doomed = [path for path in files - named if path.parent.name != "days"]
    for path in [*doomed, *workspace.warehouse.glob(".*.tmp")]:
        path.unlink()
    for folder in sorted({path.parent for path in doomed}):
        sync(folder)
    for folder in {path.parent for path in doomed}:
        with suppress(OSError):  # it holds other files
            os.removedirs(folder)
