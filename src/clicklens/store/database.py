"""In-memory DuckDB. No database file is ever held open, so no reader can block a run."""

import uuid

import duckdb

from clicklens.settings import Settings
from clicklens.store.workspace import Workspace
from clicklens.threads import cores


def connect(workspace: Workspace, settings: Settings) -> duckdb.DuckDBPyConnection:
    """A connection for one thread. Past `memory_limit` it spills into the workspace."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": settings.memory_limit,
            "temp_directory": str(workspace.scratch / f"spill-{uuid.uuid4().hex}"),
            "threads": cores(),
        }
    )
    connection.execute("set enable_progress_bar = false")
    connection.execute("set TimeZone = $zone", {"zone": settings.timezone})
    return connection
