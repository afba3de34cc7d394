"""Reads files as people save them, and gives typed rows and rejected rows.

    path -> RawTable -> ColumnMap -> typed rows, rejects and a Report
            formats/    schema/      values/

`formats` finds the header and gives each row as cells of text. `schema` says which cell holds which
field. `values` gives the cells their types. `streams` first splits a file of events into one
table for each kind. The readers at this level put these together.
"""

from clicklens.reading.as_it_is import load_as_it_is
from clicklens.reading.formats.unpacking import decompressed
from clicklens.reading.frames import jobs_from_frame
from clicklens.reading.jobs import read_jobs
from clicklens.reading.logs import Log, read_log
from clicklens.reading.numbers import read_numbers
from clicklens.reading.ratings import ratings_files, read_pairs, read_ratings, read_scores
from clicklens.reading.report import Report
from clicklens.reading.schema.context import USUAL_CONTEXT, find_context, usual_context_name
from clicklens.reading.schema.headers import PARTITION, names_of_columns, plain_name
from clicklens.reading.schema.kinds import EVENT_KINDS
from clicklens.reading.schema.names import (
    date_in_name,
    is_ignored,
    is_table,
    kind_in_name,
    partitions_of,
)

__all__ = [
    "EVENT_KINDS",
    "PARTITION",
    "USUAL_CONTEXT",
    "Log",
    "Report",
    "date_in_name",
    "decompressed",
    "find_context",
    "is_ignored",
    "is_table",
    "jobs_from_frame",
    "kind_in_name",
    "load_as_it_is",
    "names_of_columns",
    "partitions_of",
    "plain_name",
    "ratings_files",
    "read_jobs",
    "read_log",
    "read_numbers",
    "read_pairs",
    "read_ratings",
    "read_scores",
    "usual_context_name",
]
