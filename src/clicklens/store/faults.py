"""A full disk, a read-only folder and a lack of memory, as messages that say what to do."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from clicklens.errors import ClicklensError
from clicklens.store.workspace import Workspace

_REMEDIES = {
    errno.ENOSPC: "Free some space (`clicklens artifacts prune` may help)",
    errno.EDQUOT: "Free some space (`clicklens artifacts prune` may help)",
    errno.EFBIG: "Raise the limit on the size of a file",
    errno.EROFS: "Make the folder writable, or choose another with --workspace",
    errno.EACCES: "Mend the permissions, or choose another folder with --workspace",
}


@contextmanager
def explaining_faults(workspace: Workspace) -> Iterator[None]:
    """Turn what Python, Arrow and DuckDB raise for such faults into a `ClicklensError`."""
    try:
        yield
    except ClicklensError:
        raise
    except Exception as error:
        if message := _explain(workspace, error):
            raise ClicklensError(message) from error
        raise


def _explain(workspace: Workspace, error: Exception) -> str | None:
    import duckdb

    if isinstance(error, duckdb.OutOfMemoryException):
        return (
            f"DuckDB ran out of memory, or of room to spill in {workspace.scratch}. Nothing was "
            "lost. Raise `memory_limit`, lower `threads` or free some space, and run it again."
        )
    if not isinstance(error, OSError | duckdb.OperationalError | duckdb.FatalException):
        return None
    for code, remedy in _REMEDIES.items():
        # DuckDB passes on the system's words, but not its error number.
        cause = os.strerror(code)
        if getattr(error, "errno", None) == code or cause in str(error):
            where = getattr(error, "filename", None) or workspace.root
            return f"{where}: {cause}. Nothing was lost. {remedy}, and run it again."
    return None
