"""Parquet parts: their columns, and how they are checked and shown to SQL."""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from clicklens.atomic import is_intact
from clicklens.errors import ClicklensError
from clicklens.sql import query
from clicklens.store.workspace import Workspace
from clicklens.warehouse.storage.catalog import Logged
from clicklens.warehouse.storage.entries import FORMAT_VERSION, DayRows, ParquetPart

Shape = dict[str, str]
"""The names and SQL types of a part's columns."""

_JOB = {"day": "date", "job_id": "varchar"}
# Context is the text of a JSON object with sorted keys, which groups much faster than a map.
_PLACEMENT = {"position": "integer", "query": "varchar", "context": "varchar"}
_COUNTS = {"views": "bigint", "clicks": "bigint"}
_MEMBER = {"member": "integer"}
_IDS = {"view_id": "varchar", "search_id": "varchar", "user_id": "varchar"}
_EVENT = {**_JOB, "timestamp": "timestamptz", **_IDS, **_MEMBER}
_ACTION = {**_EVENT, "retry_id": "varchar"}
_FLAGS = {"clicked": "boolean", "applied": "boolean"}
_CLICK = {**_JOB, **_PLACEMENT, "left_out": "varchar", "click": "bigint", "applications": "bigint"}
_SPLIT = {
    "period": "integer",
    "segment": "ubigint",
    "labels": "ubigint",
    "extracted_at": "timestamptz",
}
_DATES = {"day": "date", "snapshot_day": "date", "updated_at": "timestamptz"}
_VERSION = {
    "job_id": "varchar",
    "text_id": "ubigint",
    "industry": "varchar",
    "state": "varchar",
    "employer": "varchar",
    "posted_at": "date",
    "closed_at": "date",
    "bid": "double",
    "extras": "map(varchar, varchar)",
    "fingerprint": "ubigint",
}
SHAPES: dict[str, Shape] = {
    "views": {**_EVENT, **_PLACEMENT, **_FLAGS, "variant": "varchar", "is_listed": "boolean"},
    "clicks": _ACTION,
    "applications": {**_ACTION, "has_user": "boolean", "latest_click": "timestamptz"},
    "counts": {**_JOB, **_PLACEMENT, **_COUNTS, "applications": "bigint", **_SPLIT, **_MEMBER},
    "jobs": {**_VERSION, **_DATES, "line": "bigint"},
    "texts": {"text_id": "ubigint", "title": "varchar", "description": "varchar"},
    "rejects": {"file": "varchar", "line": "bigint", "reason": "varchar", "text": "varchar"},
    "exposures": {
        **_JOB,
        **_PLACEMENT,
        **_COUNTS,
        "same_day_clicks": "bigint",
        "left_out": "varchar",
    },
    "day_clicks": {
        **_CLICK,
        **_IDS,
        "timestamp": "timestamptz",
        "actor": "varchar",
        "click_day": "date",
        "clicked_at": "timestamptz",
        "clicks": "bigint",
    },
    # `day` is the application's. With `view_day`, `click` names a row of day_clicks.
    "credits": {**_CLICK, "view_day": "date", "applied_at": "timestamptz"},
    "stand_ins": {"kind": "varchar", "key": "varchar", "stand_in": "varchar"},
    "job_history": {**_VERSION, "valid_from": "date", "valid_to": "date", "last_seen": "date"},
}


class DamagedPartError(ClicklensError):
    """A file that the catalog names is missing, or differs from its checksum."""


def is_whole(workspace: Workspace, part: ParquetPart) -> bool:
    return is_intact(workspace.warehouse / part.file, part.sha256)


def verify(workspace: Workspace, parts: Iterable[ParquetPart]) -> None:
    """Check the parts' SHA-256. DuckDB would read a flipped bit as just another count."""
    for part in parts:
        if not is_whole(workspace, part):
            raise DamagedPartError(
                f"{workspace.warehouse / part.file} is missing or damaged. Restore it from a "
                "backup, or run `clicklens ingest --reload` on the logs that it came from."
            )


def scan(
    workspace: Workspace, shape: str, parts: Iterable[ParquetPart], *, numbered: bool = False
) -> str:
    """A query for the parts' rows. `numbered` adds each row's part, as its place in the list."""
    columns = SHAPES[shape] | ({"part": "bigint", "part_row": "bigint"} if numbered else {})
    nulls = ", ".join(f'null::{sql_type} as "{name}"' for name, sql_type in columns.items())
    by_format: dict[int, dict[int, str]] = defaultdict(dict)
    for place, part in enumerate(parts):
        by_format[part.format_version][place] = path_literal(workspace.warehouse / part.file)
    scans = [] if by_format.keys() == {FORMAT_VERSION} else [f"select {nulls} where false"]
    for files in by_format.values():
        places = f"{list(files)}[file_index::bigint + 1]::bigint"
        numbers = f", {places} as part, file_row_number as part_row" if numbered else ""
        listed = ", ".join(files.values())
        scans.append(f"select *{numbers} from read_parquet([{listed}], hive_partitioning = false)")
    return " union all by name ".join(scans)


def scan_logged(workspace: Workspace, kind: str, logged: Logged) -> str:
    """A query for just those rows, although their parts may hold other files' rows too."""
    members: dict[ParquetPart, list[int]] = defaultdict(list)
    wanted: Counter[ParquetPart] = Counter()
    for _, rows in logged:
        assert rows.counted_part is not None
        members[rows.counted_part].append(rows.member)
        wanted[rows.counted_part] += rows.counted
    scans = [scan(workspace, kind, [part for part in members if wanted[part] == part.rows])]
    scans += [
        f"select * from ({scan(workspace, kind, [part])}) where member in {members[part]}"
        for part in members
        if wanted[part] < part.rows
    ]
    return aligned(" union all by name ".join(scans), logged)


def aligned(scanned: str, logged: Logged) -> str:
    """The query `scanned`, with places in lists moved to the positions that other views state."""
    if not 0 < sum(rows.listed for _, rows in logged) < sum(rows.rows for _, rows in logged):
        return scanned
    return f"with scanned as not materialized ({scanned}) from ({query('warehouse/aligned_views')})"


def days_with_user_ids(workspace: Workspace, logged: Logged) -> set[date]:
    """The days on which any of the rows came with a user's id."""

    def has_users(rows: DayRows) -> bool:
        if rows.has_users is not None or rows.counted_part is None:
            return bool(rows.has_users)
        import pyarrow.parquet as pq

        verify(workspace, [rows.counted_part])
        with pq.ParquetFile(workspace.warehouse / rows.counted_part.file) as part:
            batches = part.iter_batches(columns=["user_id"])
            return any(batch["user_id"].null_count < len(batch) for batch in batches)

    return {rows.day for _, rows in logged if has_users(rows)}


def path_literal(path: Path) -> str:
    """A path as SQL that names that one file. A view cannot hold a bound parameter."""
    return "'" + glob.escape(str(path)).replace("'", "''") + "'"
