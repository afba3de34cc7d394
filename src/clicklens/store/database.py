"""In-memory DuckDB. No database file is ever held open, so no reader can block a run."""

import os
import tempfile
import uuid
from pathlib import Path

import duckdb

from clicklens.settings import Settings
from clicklens.store.workspace import Workspace
from clicklens.threads import cores


def connect(workspace: Workspace, settings: Settings) -> duckdb.DuckDBPyConnection:
    """A connection for one thread. Past `memory_limit` it spills into the workspace."""
    # A reader must not create folders. Until a writer has made tmp/, it spills to the system's.
    folder = workspace.scratch if os.access(workspace.scratch, os.W_OK) else tempfile.gettempdir()
    return connect_spilling_to(Path(folder), settings)


def connect_spilling_to(folder: Path, settings: Settings) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": settings.memory_limit,
            "temp_directory": f"{folder}/spill-{uuid.uuid4().hex}",
            "threads": min(cores(), settings.threads or cores()),
        }
    )
    connection.execute("set enable_progress_bar = false")
    connection.execute("set TimeZone = $zone", {"zone": settings.timezone})
    return connection


def confine(connection: duckdb.DuckDBPyConnection, **allowed: object) -> None:
    """Apply these settings, and then shut out for good any other file, network or extension."""
    closed = ("autoload_known_extensions", "python_enable_replacements", "enable_external_access")
    for name, value in (allowed | dict.fromkeys(closed, False)).items():
        connection.execute(f"set {name} = $value", {"value": value})
    connection.execute("set lock_configuration = true")
