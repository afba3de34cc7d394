"""Files as people save them, into typed rows and rejects.

    path -> opening -> Source -> ColumnMap -> conversion -> rows, rejects and a Report

`opening` unpacks a file and picks its `Source`, which finds the header and gives each row as cells
of text. `kinds` and `mapping` say which cell is which field. `conversion` types the cells: plain
spellings in SQL, any others through `spellings`. The readers here add what is their kind's own.
"""

from clicklens.reading.jobs import jobs_from_frame, read_jobs
from clicklens.reading.kinds import plain_name
from clicklens.reading.logs import Log, read_log
from clicklens.reading.names import date_in_name, is_table, kind_in_name
from clicklens.reading.numbers import Numbers, read_numbers
from clicklens.reading.ratings import Ratings, ratings_files, read_ratings, read_scores
from clicklens.reading.refusal import StillWritten
from clicklens.reading.report import Report, Table
from clicklens.reading.unpacking import decompressed

__all__ = [
    "Log",
    "Numbers",
    "Ratings",
    "Report",
    "StillWritten",
    "Table",
    "date_in_name",
    "decompressed",
    "is_table",
    "jobs_from_frame",
    "kind_in_name",
    "plain_name",
    "ratings_files",
    "read_jobs",
    "read_log",
    "read_numbers",
    "read_ratings",
    "read_scores",
]
