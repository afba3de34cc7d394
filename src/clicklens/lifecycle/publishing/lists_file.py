"""recommendations/latest.parquet: each user's list. It is the one result with raw user ids in it.

Whoever changes it holds the lock.
"""

from contextlib import suppress
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.store.workspace import Workspace
from clicklens.warehouse import Warehouse

_SOURCE_KEY = b"clicklens.source"


def source_of_lists(workspace: Workspace) -> str | None:
    """What `write_lists` was told that they were made from."""
    with suppress(OSError, pa.ArrowInvalid, KeyError):
        return str((pq.read_metadata(workspace.latest_lists).metadata or {})[_SOURCE_KEY].decode())
    return None


def write_lists(workspace: Workspace, lists: pa.Table | None, source: str = "") -> None:
    """None deletes the file."""
    _delete_drafts(workspace)
    if lists is None:
        workspace.latest_lists.unlink(missing_ok=True)
        return
    with replacing(workspace.latest_lists) as draft:
        pq.write_table(lists.replace_schema_metadata({_SOURCE_KEY: source}), draft)


def forget_list(workspace: Workspace, user_id: str) -> None:
    _keep_only(workspace, pc.field("user_id") != user_id)


def expire_lists(context: Context, kept_days: int) -> None:
    """Take out the users whose last view is past `event_retention_days`."""
    if context.workspace.latest_lists.parent.exists():
        newest = Warehouse.open(context).newest_day()
        last = newest and newest - timedelta(min(kept_days, newest.toordinal() - 1))
        _keep_only(context.workspace, pc.field("last_seen") > pa.scalar(last, pa.date32()))


def _keep_only(workspace: Workspace, is_kept: pc.Expression) -> None:
    _delete_drafts(workspace)
    try:
        lists = pq.ParquetFile(workspace.latest_lists).read()
        kept = lists.filter(is_kept)
    except (OSError, pa.ArrowInvalid):  # there is none, or a damaged one that may hold any id
        write_lists(workspace, None)
        return
    if len(kept) < len(lists):
        write_lists(workspace, kept)


def _delete_drafts(workspace: Workspace) -> None:
    """Those that a kill has left."""
    for draft in workspace.latest_lists.parent.glob(f".{workspace.latest_lists.name}.*.tmp"):
        draft.unlink()
