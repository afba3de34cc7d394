"""What each row of a counts file is a count of, beside its day, job, position and query."""

import re

from clicklens.reading import Log, Report, plain_name
from clicklens.settings import Settings
from clicklens.store.artifacts import digest
from clicklens.warehouse.loading.context_columns import named_context
from clicklens.warehouse.storage.session import Session


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(f"(?:^|_)({'|'.join(words.split())})(?=_|$)")


_SEGMENT = _any_word(
    "device platform os browser hour hr hh country network channel campaign placement source "
    "medium gender age"
)
_MEASURE = _any_word(
    "rate share ctr cost avg average per pct percent views clicks impressions days"
)
# These describe the export or the job. They may change while the rows count the same thing.
_INCIDENTAL = _any_word(
    "at date time timestamp sync export extract batch run load file version revision uuid raw row "
    "airbyte fivetran sdc dlt title status description url note notes comment"
)
_CODE = _any_word("id code zip")


def define_counts(session: Session, log: Log, settings: Settings) -> str:
    """Define `count_part` from the rows just read, and return a digest of their split columns."""
    others = sorted({plain_name(header) for header in log.report.other_columns})
    labels = []
    if settings.split_columns is None:
        lasting = [name for name in others if not _INCIDENTAL.search(name)]
        known = [name for name in lasting if _SEGMENT.search(name) and not _MEASURE.search(name)]
        segments = sorted({*known, *named_context(settings)}.intersection(others))
        labels = [name for name in lasting if name not in segments]
    else:
        segments = sorted({*map(plain_name, settings.split_columns)}.intersection(others))
    session.set(
        segment_columns=segments,
        label_columns=labels,
        code_columns=[name for name in labels if _CODE.search(name)],
    )
    session.view("log_counts", f"from {log.rows}")
    session.run("md5_64")
    session.define("count_part")
    return digest(segments) if segments else ""


def extraction_warnings(session: Session, report: Report) -> list[str]:
    """Warn if `count_part` looks like several syncs whose time of extraction was not recognised."""
    if "extracted_at" in report.columns or not report.other_columns:
        return []
    return [
        f"Some rows differ only in the time in the column {name}, and were added up. If it says "
        f"when they were fetched, set `columns.extracted_at` to {name}."
        for (name,) in session.fetch("unknown_extraction")
    ]
