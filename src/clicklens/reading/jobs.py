"""A file of jobs to score."""

from dataclasses import replace
from pathlib import Path

from clicklens.reading.connection import temporary_connection
from clicklens.reading.logs import read_log
from clicklens.reading.report import LoadedTable, rows
from clicklens.reading.schema.kinds import JOBS, TITLE
from clicklens.settings import Settings
from clicklens.sql import query

_TO_SCORE = replace(JOBS, required=(TITLE,), optional=(JOBS.required[0], *JOBS.optional))


def read_jobs(path: Path, settings: Settings) -> LoadedTable:
    """The latest row of each job. Rows without an id are drafts, and are all kept."""
    with temporary_connection(settings) as connection:
        log = read_log(connection, path, settings, _TO_SCORE)
        jobs = connection.sql(query("reading/latest_jobs")).to_arrow_table()
    report = log.report.deduplicated(jobs.num_rows, "job")
    if drafts := jobs["job_id"].null_count:
        report = report.with_note(
            f"Scored {rows(drafts)} without an id as new ads. "
            "If a column holds their ids, set `columns.job_id`."
        )
    return LoadedTable(jobs, report)
