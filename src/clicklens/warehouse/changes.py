"""What has happened on the board since a night's window ended."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
from duckdb import DuckDBPyConnection

from clicklens.sql import query
from clicklens.warehouse.days.users import user_views
from clicklens.warehouse.storage.parts import path_literal
from clicklens.warehouse.storage.session import Session
from clicklens.warehouse.warehouse import Warehouse


@dataclass(frozen=True)
class JobChanges:
    changed: pa.Table
    """The rows of sql/warehouse/changed_jobs.sql."""
    to_rate: pa.Table
    """Those of jobs_to_rate.sql."""


def board_day(warehouse: Warehouse, night: date) -> date:
    """Today, or the newest day of any view or change to a job if that is earlier."""
    catalog, today = warehouse.catalog, datetime.now(ZoneInfo(warehouse.timezone)).date()
    files = [file for _, file in catalog.counting() if file.jobs]
    named = (file.file_day for file in files if file.file_day)
    logged = max([night, *(day for day in (*warehouse.days(), *named) if day <= today)])
    is_undated = any(not file.file_day and file.delivery > files[0].delivery for file in files)
    with warehouse.session(night, today) as session:
        session.show("job_history", "job_history", catalog.history())
        session.set(today=today, logged_day=logged, has_undated_files=is_undated)
        day: date = session.fetch("board_day")[0][0]
    return max(day, night)


def job_changes(
    warehouse: Warehouse, window: DuckDBPyConnection, night_jobs: Path, first_posted: date
) -> JobChanges:
    """`window` is that of the days since the night, and `night_jobs` a file of filtered jobs.

    A job that was posted before `first_posted` is active only once it is viewed.
    """
    session = Session(warehouse.context.workspace, window)
    stored = f"from read_parquet({path_literal(night_jobs)}, hive_partitioning = false)"
    later_columns = "select null::date as posted_at where false"  # format 1 had no such column
    session.view("night_jobs", f"{stored} union all by name {later_columns}")
    session.set(first_posted=first_posted)
    session.compute("changed_jobs")
    to_rate = window.sql(query("warehouse/jobs_to_rate")).to_arrow_table()
    return JobChanges(window.table("changed_jobs").to_arrow_table(), to_rate)


@contextmanager
def user_views_since(
    warehouse: Warehouse, night: date, days: Collection[date], last: date
) -> Iterator[DuckDBPyConnection]:
    """`user_views` of these days, and the views up to the `night` that were applied to after it."""
    catalog = warehouse.catalog
    later = [own for day, own in catalog.credited.items() if night < day <= last]
    earlier = sorted({day for own in later for day in own.by_view_day if day <= night})
    with user_views(warehouse, days, last) as connection:
        session = Session(warehouse.context.workspace, connection)
        session.show("later_credits", "credits", [own.credits for own in later if own.credits])
        session.show("earlier_clicks", "day_clicks", catalog.clicked(earlier))
        session.set(shared_ids=list(warehouse.context.settings.floods.shared_ids))
        session.run("is_shared")
        session.define("views_applied_to_later")
        connection.execute("alter view user_views rename to later_views")
        session.view("user_views", "from later_views union all by name from views_applied_to_later")
        yield connection
