"""The record of state on disk: one JSON file, which a rename replaces whole.

Readers take no lock and write nothing. The file begins with a random revision, so a reader can tell
from its first bytes that it is unchanged, even where file times are coarse or cached.
"""

import json
import os
import shutil
import uuid
from contextlib import suppress
from functools import lru_cache

from clicklens.atomic import replacing
from clicklens.errors import ClicklensError
from clicklens.lifecycle.state.record import State
from clicklens.store.workspace import Workspace
from clicklens.upgrade.state import in_todays_format, last_changes, superseded_paths

FORMAT_VERSION = 3

_START = f'{{"format_version": {FORMAT_VERSION}, "revision": "'
_REVISION_LENGTH = 32
_Identity = tuple[bytes, int, int]


def read_state(workspace: Workspace) -> State:
    """This is cheap while the record is unchanged. An absent record is an empty state."""
    identity = _identity(workspace)
    old_files = None if _is_current(identity) else last_changes(workspace.root)
    return _parse(workspace, (identity, old_files))


def write_state(workspace: Workspace, state: State) -> None:
    """The caller holds the lock, and has read the state since it took the lock."""
    if state != read_state(workspace):
        body = state.model_dump_json(exclude_none=True)
        with replacing(workspace.state) as draft:
            draft.write_text(f'{_START}{uuid.uuid4().hex}", "state": {body}}}\n', encoding="utf-8")
    if _is_current(_identity(workspace)):
        for path in superseded_paths(workspace.root):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()


def _identity(workspace: Workspace) -> _Identity | None:
    """The file's first bytes, size and time. It is opened, so that NFS checks with its server."""
    with suppress(FileNotFoundError), workspace.state.open("rb") as file:
        status = os.fstat(file.fileno())
        return file.read(len(_START) + _REVISION_LENGTH), status.st_size, status.st_mtime_ns
    return None


def _is_current(identity: _Identity | None) -> bool:
    return identity is not None and identity[0].startswith(_START.encode())


@lru_cache(maxsize=4)
def _parse(workspace: Workspace, cache_key: object) -> State:
    path = workspace.state
    try:
        document = json.loads(path.read_bytes()) if path.exists() else None
        if document is None or document["format_version"] < FORMAT_VERSION:
            return State.model_validate(in_todays_format(workspace.root, document))
        if document["format_version"] > FORMAT_VERSION:
            raise ClicklensError(f"A newer clicklens wrote {path}. Upgrade.")
        return State.model_validate(document["state"])
    except (ValueError, KeyError, TypeError):
        raise ClicklensError(
            f"{path} is damaged. Restore it. Or move it away, choose the live model with "
            "`clicklens models promote VERSION`, and record the days again with a backfill."
        ) from None
