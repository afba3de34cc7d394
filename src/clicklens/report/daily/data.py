"""The night's data: the funnel of jobs, and what became of each row of the logs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.status.concerns import rejected_rows
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count
from clicklens.warehouse import FileAccount, Warehouse

_ROW_COUNTS = ("read", "loaded", "duplicate", "filtered", "rejected")
_UNCOUNTED = {
    "repeats": "repeated clicks on one view",
    "orphans": "clicks that match no view",
    "capped": "clicks in excess of a job's views",
    "restated": "rows of counts that a later file replaced",
    "overridden": "views of jobs whose totals are in a counts file",
    "flood_clicks": "clicks of users who flooded the site",
    "flood_views": "views of users who flooded the site",
    "blocked_clicks": "clicks of blocked users",
    "blocked_views": "views of blocked users",
}
_MOST_REJECT_ROWS = 20


@dataclass(frozen=True)
class Intake:
    """The warehouse's accounts of a window: counts and reasons, never the content of a row."""

    days: Sequence[date]
    totals: Sequence[Mapping[str, int]]
    files: Sequence[FileAccount]
    newly_rejected: int
    """The rejected rows of the last day's files. Earlier reports showed the others."""

    @classmethod
    def of(cls, warehouse: Warehouse, day: date, window_days: int) -> "Intake":
        first = day - timedelta(window_days - 1)
        days = [loaded for loaded in warehouse.days() if first <= loaded <= day]
        totals = [warehouse.totals(loaded).model_dump() for loaded in days]
        return cls(days, totals, warehouse.files(first, day), rejected_rows(warehouse, day))


def data_section(funnel: Funnel, rules: Mapping[str, int], intake: Intake) -> PageSection:
    blocks = [_funnel(funnel, rules), _accounts(intake), *_rejects(intake)]
    return PageSection("The logs that were used", blocks, is_folded=True)


def _funnel(funnel: Funnel, rules: Mapping[str, int]) -> Table:
    steps = {
        "Shown on these days": funnel.jobs_seen,
        _dropped(rules["min_views"], "view"): funnel.dropped_few_views,
        _dropped(rules["min_clicks"], "click"): funnel.dropped_few_clicks,
        "Kept for training": funnel.jobs_kept,
        "Still open, and so scored": funnel.jobs_active,
    }
    without_text = funnel.jobs_without_text
    note = f"No text is known for {count(without_text, 'job')}." if without_text else ""
    rows = [[step, jobs] for step, jobs in steps.items()]
    columns = [Column("Step"), Column("Jobs", ",", has_bars=True)]
    return Table("Funnel", columns, rows, note)


def _dropped(least: int, event: str) -> str:
    return f"Dropped: fewer than {least:,} {event}s" if least > 1 else f"Dropped: never {event}ed"


def _accounts(intake: Intake) -> Table:
    rows = []
    for kind in sorted({file.kind for file in intake.files}):
        files = [file for file in intake.files if file.kind == kind]
        sums = (sum(getattr(file, name) for file in files) for name in _ROW_COUNTS)
        rows.append([kind, len(files), *sums])
    note = "Filtered rows came from crawlers. Rejected rows could not be read."
    uncounted = {what: sum(day[key] for day in intake.totals) for key, what in _UNCOUNTED.items()}
    if listed := [f"{what} ({number:,})" for what, number in uncounted.items() if number]:
        note += f" Not counted: {', '.join(listed)}."
    if capped := sum(file.capped for file in intake.files):
        note += f" Clicks were capped at views in {count(capped, 'row')}."
    counts = (Column(name.capitalize(), ",") for name in ("files", *_ROW_COUNTS))
    return Table("Rows of the logs", [Column("Kind"), *counts], rows, note)


def _rejects(intake: Intake) -> Iterator[Block]:
    rejects: Counter[tuple[str, str]] = Counter()
    for file in intake.files:
        rejects.update({(Path(file.path).name, why): n for why, n in file.reasons.items()})
    if rejects:
        rows = [[*cause, number] for cause, number in rejects.most_common(_MOST_REJECT_ROWS)]
        note = "The commonest causes. " if len(rejects) > len(rows) else ""
        note += 'To see the rows, run `clicklens sql "select * from rejects"`.'
        yield Table("Rejects", [Column("File"), Column("Reason"), Column("Rows", ",")], rows, note)
