"""The server's own process: Prefect's app on a socket that the parent has opened.

It starts in a fraction of Prefect's usual time, as it collects no garbage while it imports, and
migrates a database only when Prefect's version has changed. A new workspace gets a copy of an
empty database that is kept in the user's cache folder.
"""

import asyncio
import gc
import os
import shutil
import socket
import sqlite3
import sys
import threading
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from clicklens.store.atomic import replacing

_DATABASE_SETTINGS = ("PREFECT_SERVER_DATABASE_", "PREFECT_API_DATABASE_")


def main(descriptor: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    os.environ.pop("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL")  # our console is a log file
    if not any(name.startswith(_DATABASE_SETTINGS) for name in os.environ):
        os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
        _prepare_database(Path(os.environ["PREFECT_HOME"]).expanduser())

    import uvicorn
    from prefect.server.api.server import create_app

    gc.freeze()
    config = uvicorn.Config(create_app(), log_level="warning", lifespan="on")
    gc.freeze()
    gc.enable()
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


def _end_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)


def _prepare_database(home: Path) -> None:
    database, stamp, current = home / "prefect.db", home / "prefect.version", version("prefect")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    empty = cache / "clicklens" / f"prefect-{current}.db"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "migration.lock"):
        if database.exists():
            if stamp.exists() and stamp.read_text() == current:
                return
            _migrate()
        elif os.access(empty, os.R_OK):
            with replacing(database) as draft:
                shutil.copyfile(empty, draft)
        else:
            _migrate()
            with suppress(OSError, sqlite3.Error), replacing(empty) as draft:
                _copy_database(database, draft)
        stamp.write_text(current)


def _migrate() -> None:
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())


def _copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


if __name__ == "__main__":
    main(int(sys.argv[1]))
