"""Jobs to score, from a file or a data frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from clicklens.errors import ClicklensError
from clicklens.reading.formats.columnar import FrameTable
from clicklens.reading.logs import ROWS, define_rows, read_log
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import LoadedTable, rows
from clicklens.reading.rules import Rules, own_connection
from clicklens.reading.schema.kinds import JOBS, TITLE, FieldType
from clicklens.reading.schema.mapping import ColumnMap
from clicklens.reading.values.conversion import convert
from clicklens.settings import Settings
from clicklens.sql import query

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_TO_SCORE = replace(JOBS, required=(TITLE,), optional=(JOBS.required[0], *JOBS.optional))
# A frame's rows are told apart by their order, so any id will do, or none.
_FRAME = replace(
    JOBS,
    required=(TITLE,),
    optional=(replace(JOBS.required[0], type=FieldType.TEXT), *JOBS.optional),
)


def read_jobs(path: Path, settings: Settings) -> LoadedTable:
    """One row per job id: its latest. A row without an id is a draft, and stays."""
    with own_connection(settings) as connection:
        log = read_log(connection, path, settings, _TO_SCORE)
        jobs = connection.sql(query("reading/latest_jobs")).to_arrow_table()
    report = log.report.keeping(jobs.num_rows, "job")
    if drafts := jobs["job_id"].null_count:
        report = report.noting(
            f"Scored {rows(drafts)} without an id as new ads. "
            "If a column holds their ids, set `columns.job_id`."
        )
    return LoadedTable(jobs, report)


def jobs_from_frame(
    frame: pd.DataFrame | pa.Table,
    columns: Mapping[str, str],
    timezone: str = "UTC",
    date_format: str | None = None,
) -> pa.Table:
    """A row for each row of the frame, in its order. A value that cannot be read is an error."""
    rules = Rules(timezone, date_format)
    with own_connection() as connection:
        rules.prepare(connection)
        try:
            raw = FrameTable(_with_index(frame), connection)
            convert(connection, raw, ColumnMap.of(_FRAME, raw, columns), rules)
        except UnreadableFile as refusal:
            raise ClicklensError(f"The data frame: {refusal}") from None
        define_rows(connection, JOBS, Path())
        kept = "* exclude (line, day, snapshot_day, timestamp, closed_at)"
        return connection.sql(f"select {kept} from {ROWS} order by line").to_arrow_table()


def _with_index(frame: pd.DataFrame | pa.Table) -> pd.DataFrame | pa.Table:
    if hasattr(frame, "column_names"):
        return frame
    if not hasattr(frame, "reset_index"):
        raise ClicklensError(f"Jobs come as a pandas DataFrame, not as {type(frame).__name__}.")
    is_named = frame.index.name is not None and frame.index.name not in frame.columns
    return frame.reset_index(drop=not is_named)
