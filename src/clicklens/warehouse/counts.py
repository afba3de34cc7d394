"""Which rows of counts add up, and which restate others.

Rows for one day and job add up if they are of one export, or are told apart by what they count: a
position, a query, a device, an hour. Otherwise the later export stands.
"""

import re
from collections.abc import Collection
from datetime import date
from pathlib import Path

from clicklens.reading import Log, Report, plain_name
from clicklens.settings import Settings
from clicklens.store.artifacts import digest
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.context_columns import context_names
from clicklens.warehouse.exports import exports_of
from clicklens.warehouse.session import Session


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(f"(?:^|_)({'|'.join(words.split())})(?=_|$)")


_SEGMENT = _any_word("device platform os browser hour hr hh country network channel gender age")
_MEASURE = _any_word(
    "rate share ctr cost avg average per pct percent views clicks impressions days"
)
# These describe the export or the job. They may change while the rows count the same thing.
_INCIDENTAL = _any_word(
    "at date time timestamp sync export extract batch run load file version revision uuid raw row "
    "airbyte fivetran sdc dlt title status description url note notes comment"
)
_CODE = _any_word("id code zip")
_DEVICE = _any_word("desktop mobile tablet ios android")


def define_counts(session: Session, log: Log, path: Path, settings: Settings) -> str:
    """Define `count_part` from the rows just read, and return a digest of their breakdown."""
    others = sorted({plain_name(header) for header in log.report.other_columns})
    labels = []
    if settings.split_columns is None:
        known = [name for name in others if _SEGMENT.search(name) and not _MEASURE.search(name)]
        segments = sorted({*known, *context_names(settings)}.intersection(others))
        labels = [name for name in others if name not in segments and not _INCIDENTAL.search(name)]
    else:
        segments = sorted({*map(plain_name, settings.split_columns)}.intersection(others))
    devices = _DEVICE.findall(plain_name(f"{path.parent.name} {path.name}"))
    session.set(
        segment_columns=segments,
        label_columns=labels,
        code_columns=[name for name in labels if _CODE.search(name)],
        named_devices=" ".join(devices),
    )
    session.view("log_counts", f"from {log.rows}")
    session.run("md5_64")
    session.define("count_part")
    return digest([sorted(log.report.columns), segments, labels, bool(devices)])


def extraction_warnings(session: Session, report: Report) -> list[str]:
    """Warn if `count_part` looks like several syncs whose time of extraction was not recognised."""
    if "extracted_at" in report.columns or not report.other_columns:
        return []
    return [
        f"Some rows differ only in the time in the column {name}, and were added up. If it says "
        f"when they were fetched, set `columns.extracted_at` to {name} and ingest with --reload."
        for (name,) in session.fetch("unknown_extraction")
    ]


def judge_counts(session: Session, catalog: Catalog, days: Collection[date]) -> None:
    """Define `standing_counts` for these days, and `restated_counts`."""
    logged = catalog.active("counts", days)
    exports, breakdowns = exports_of(catalog), dict[str, int]()
    files = [
        (order, exports[order], breakdowns.setdefault(catalog.sources[order].breakdown, order))
        for order in {order for order, _ in logged}
    ]
    session.numbers("count_files", ["source", "export", "breakdown"], files)
    session.show_logged("logged_counts", "counts", logged)
    session.compute("restated_counts", only_if=logged)
    session.define("standing_counts")
