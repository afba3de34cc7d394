"""The night's data: the funnel of jobs, and what became of each row of the logs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.status.concerns import rejected_rows
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count
from clicklens.warehouse import FileAccount, Warehouse

_ROW_COUNTS = ("read", "loaded", "duplicate", "filtered", "rejected")
_UNCOUNTED = {
    "repeats": "further clicks on a clicked view",
    "orphans": "clicks that match no view",
    "capped": "clicks beyond their job's views",
    "restated": "rows of counts that later ones restate",
    "overridden": "logged views of jobs that have counts",
    "flood_clicks": "clicks of floods",
    "flood_views": "views of floods",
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
    blocks = [_funnel(funnel, rules), *_clicks_by_day(intake), _accounts(intake), *_rejects(intake)]
    return PageSection("Data", blocks)


def _funnel(funnel: Funnel, rules: Mapping[str, int]) -> Table:
    steps = {
        "Seen in the window": funnel.jobs_seen,
        f"Dropped: fewer than {count(rules['min_views'], 'view')}": funnel.dropped_few_views,
        f"Dropped: fewer than {count(rules['min_clicks'], 'click')}": funnel.dropped_few_clicks,
        "Kept by the filter": funnel.jobs_kept,
        "Active, to be scored": funnel.jobs_active,
    }
    note = f"The window has {count(funnel.views, 'view')} and {count(funnel.clicks, 'click')}."
    if funnel.jobs_without_text:
        note += f" No text is known for {count(funnel.jobs_without_text, 'job')}."
    rows = [[step, jobs] for step, jobs in steps.items()]
    columns = [Column("Step"), Column("Jobs", ",", has_bars=True)]
    return Table("Funnel", columns, rows, note, is_half_width=True)


def _clicks_by_day(intake: Intake) -> Iterator[Block]:
    if len(intake.days) > 1:
        clicks = [totals["clicks"] for totals in intake.totals]
        series = Series("", intake.days, clicks, style="bars" if len(clicks) <= 60 else "line")
        yield Plot("Clicks by day", [series], y_label="clicks")


def _accounts(intake: Intake) -> Table:
    rows = []
    for kind in sorted({file.kind for file in intake.files}):
        files = [file for file in intake.files if file.kind == kind]
        sums = (sum(getattr(file, name) for file in files) for name in _ROW_COUNTS)
        rows.append([kind, len(files), *sums])
    note = "The files that reach into the window. Filtered rows come from crawlers."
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
        note += 'To see the rows: clicklens sql "select * from rejects"'
        yield Table("Rejects", [Column("File"), Column("Reason"), Column("Rows", ",")], rows, note)
