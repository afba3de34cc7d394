"""The server's own process: Prefect's app on a socket that the parent has opened.

It starts in a fraction of Prefect's usual time, as it collects no garbage while it imports, and
migrates a database only when Prefect's version has changed. A new workspace gets a copy of an
empty database that is kept in the user's cache folder.
"""

import gc
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from starlette.types import ASGIApp

from clicklens.atomic import replacing
from clicklens.origins import SameOrigin


def main(descriptor: int, is_temporary: bool, hosts: list[str]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    os.environ.pop("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL")  # here the console is server.log

    import uvicorn
    from prefect import settings
    from prefect.server.api.server import create_app
    from prefect.server.database.dependencies import set_database_config

    from clicklens.flows.server.database import WaitingSqlite

    if (url := _database_url()).startswith("sqlite"):
        set_database_config(WaitingSqlite(url))
    if database := own_database():
        _prepare(database)
    migrates = not database and settings.get_current_settings().server.database.migrate_on_start
    with settings.temporary_settings({settings.PREFECT_SERVER_DATABASE_MIGRATE_ON_START: migrates}):
        app: ASGIApp = create_app(ephemeral=is_temporary)  # ephemeral: no UI or schedule
        if not is_temporary:
            from clicklens.flows.server.schedule_guard import ScheduleGuard

            app = ScheduleGuard(app)
        config = uvicorn.Config(SameOrigin(app, hosts), log_level="warning", lifespan="on")
        gc.freeze()
        gc.enable()
        uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


def own_database() -> Path | None:
    """The workspace's SQLite file, or None if Prefect's settings name another database."""
    from prefect.settings import get_current_settings

    database = get_current_settings().home / "prefect.db"
    return database if _database_url() == f"sqlite+aiosqlite:///{database}" else None


def _database_url() -> str:
    from prefect.settings import get_current_settings

    url = get_current_settings().server.database.connection_url
    return url.get_secret_value() if url else ""


def _end_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes however the parent ends."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)  # the group includes any migration that is running


def _prepare(database: Path) -> None:
    """Give the SQLite database the tables of this version of Prefect."""
    stamp, current = database.with_suffix(".version"), version("prefect")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    empty = cache / "clicklens" / f"prefect-{current}.db"
    with FileLock(database.with_name("migration.lock")):
        if database.exists():
            if stamp.exists() and stamp.read_text() == current:
                return
            _migrate()
        elif os.access(empty, os.R_OK):
            for journal in database.parent.glob(f"{database.name}-*"):  # left by a deleted database
                journal.unlink()
            with replacing(database) as draft:
                shutil.copyfile(empty, draft)
        else:
            _migrate()
            with suppress(OSError, sqlite3.Error), replacing(empty) as draft:
                _copy_database(database, draft)
        stamp.write_text(current)


def _migrate() -> None:
    command = [sys.executable, "-P", "-m", "prefect", "server", "database", "upgrade", "--yes"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)


def _copy_database(original: Path, copy: Path) -> None:
    with closing(sqlite3.connect(original)) as old, closing(sqlite3.connect(copy)) as new:
        old.backup(new)


if __name__ == "__main__":
    main(int(sys.argv[1]), is_temporary=sys.argv[2] == "temporary", hosts=sys.argv[3:])
