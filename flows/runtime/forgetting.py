"""Erase a user's id from Prefect's history.

A command records no id, but the form of `recsys` does: Prefect stores its field `top` before the
run starts. So did the command of release 0.1.0.
"""

import json
import mmap
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from clicklens.errors import ClicklensError
from clicklens.flows.runtime.connection import configured_api, prefect_api
from clicklens.flows.runtime.environment import prefect_environment, prefect_setting
from clicklens.flows.server.process import served_api
from clicklens.store.workspace import Workspace


def forget_runs_of(workspace: Workspace, user: str) -> int:
    """Delete the runs that listed this user's items, and return their number."""
    with prefect_environment(workspace):
        database = Path(os.environ["PREFECT_HOME"]) / "prefect.db"
        is_held = any(_holds(file, user) for file in database.parent.glob(f"{database.name}*"))
        other_database = prefect_setting("PREFECT_SERVER_DATABASE_CONNECTION_URL")
        if not (is_held or other_database or served_api(workspace) or configured_api()):
            return 0  # without starting a server
    with prefect_api(workspace):
        from clicklens.flows.runtime.run_history import delete_runs_with_top

        deleted = delete_runs_with_top(workspace, user)
    if is_held:
        _compact(database)
    return deleted


def _holds(file: Path, user: str) -> bool:
    """Whether the file has the id, as text or as JSON writes it."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as source, mmap.mmap(source.fileno(), 0, prot=mmap.PROT_READ) as content:
        return any(content.find(text.encode()) >= 0 for text in (user, json.dumps(user)[1:-1]))


def _compact(database: Path) -> None:
    """SQLite leaves deleted rows in the file's free pages and in its journal."""
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.execute("vacuum")
            [(is_busy, _, _)] = connection.execute("pragma wal_checkpoint(truncate)")
        if is_busy:
            raise sqlite3.OperationalError("it is in use")
    except sqlite3.Error as error:
        raise ClicklensError(f"{database} could not be compacted: {error}.") from None
