"""The front page's lists: what each night did, and the links to every report."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.staleness import spans
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.status.summary import Status
from clicklens.report.files import HTML, ReportSummary
from clicklens.report.nights import what_happened
from clicklens.report.page import Block, Callout, PageSection
from clicklens.report.tables import Column, Link, Table
from clicklens.report.wording import NO_PROMISES, WHAT_MATTERS, count
from clicklens.store.artifacts import Artifact

DAILY_KIND, RECSYS_KIND, PCA_KIND = "report", "recsys-report", "pca-report"
_RECENT_NIGHTS = 14


def report_section(context: Context, state: State) -> Iterator[PageSection]:
    """The findings of the newest report that describes the live model, or else any model."""
    nights = [night for night in state.nights_in_order() if night.model or night.live]
    nights.sort(key=lambda night: (night.model or night.live) == state.live)
    for night in reversed(nights):
        report = context.artifacts.at(DAILY_KIND, night.report) if night.report else None
        if report and (report.path / HTML).exists():
            link = _link(f"Read the report of {night.day}", report)
            yield PageSection("What makes an ad get clicked?", [*_findings(report), link])
            return


def _findings(report: Artifact) -> Iterator[Callout]:
    """The report's main findings, and how far to trust them."""
    with suppress(ClicklensError, FileNotFoundError):  # damaged, or being pruned
        verdict = ReportSummary.read(report).verdict
        trust = next((one for one in verdict if NO_PROMISES in one.details), None)
        if trust and (found := verdict[0]).text.startswith(WHAT_MATTERS):
            yield replace(found, tone=trust.tone, details=[*found.details, trust.text])


def nights_section(context: Context, state: State, status: Status) -> Iterator[PageSection]:
    nights = state.nights_in_order()[::-1]
    trials = [state.trials[day] for day in sorted(state.trials, reverse=True)]
    marks = dict.fromkeys(state.rolled_back(), " (rolled back)") | {str(state.live): " (live now)"}
    promoted: dict[date | None, list[str | None]] = {}
    for decision in state.decisions:
        if decision.action == "promoted":
            promoted.setdefault(decision.day, []).append(decision.model)
    reports = {report.version: report for report in _reports(context, DAILY_KIND)}

    def models_of(night: Night) -> str | None:
        """The night's own model, and any that went live after an earlier run of its day."""
        earlier = [] if night.is_trial else promoted.get(night.day, [])
        versions = dict.fromkeys(filter(None, [night.model, *earlier]))
        return ", ".join(version + marks.get(version, "") for version in versions) or None

    def table(title: str, some: list[Night], is_folded: bool = True) -> Table:
        rows = [
            [*_night_cells(one, reports.get(one.report or ""), status), models_of(one)]
            for one in some
        ]
        outcome = Column("What the run did", is_prose=True)
        columns = [Column("Report of"), outcome, Column("New model")]
        return Table(title, columns, rows, is_folded=is_folded)

    linked = {night.report for night in (*nights, *trials)}
    replaced = [
        [_link(report.manifest["settings"]["day"], report), _written(report)]
        for version, report in reports.items()
        if version not in linked
    ]
    alerts = [[alert.dated_message] for alert in reversed(status.alerts)]
    written = [Column("Report of"), Column("Written (UTC)")]
    tables = [
        table("The latest runs", nights[:_RECENT_NIGHTS], is_folded=False),
        table("Earlier runs", nights[_RECENT_NIGHTS:]),
        table("Trial runs, which published nothing", trials),
        Table("All recent alerts", [Column("Alert", is_prose=True)], alerts, is_folded=True),
        Table("Reports of days that were run again", written, replaced, is_folded=True),
    ]
    blocks: list[Block] = [*_days(status), *(one for one in tables if one.rows)]
    if blocks:
        yield PageSection("Nightly runs", blocks)


def other_sections(context: Context) -> Iterator[PageSection]:
    titles = {RECSYS_KIND: "Recommender evaluations", PCA_KIND: "Principal components"}
    for kind, title in titles.items():
        rows = [
            [
                _link(f"The report of {_written(report)} UTC", report),
                f"{summary.subtitle.rstrip('.')}. "
                + " ".join(callout.text for callout in summary.verdict),
            ]
            for report, summary in _reports(context, kind).items()
        ]
        if rows:
            columns = [Column("Report"), Column("Result", is_prose=True)]
            yield PageSection(title, [Table("The latest first", columns, rows)])


def _days(status: Status) -> Iterator[str]:
    if not (days := status.days):
        return
    sentences = [f"Logs loaded: {count(len(days), 'day')}, from {days[0]} to {days[-1]}."]
    lists = {
        "Days without logs": status.gaps,
        "Kept out of training": [one.day for one in status.excluded],
        "Still coming in": [status.unfinished_day] if status.unfinished_day else [],
        "Days with only a few rows, probably misdated": status.stray_days,
    }
    yield " ".join(sentences + [f"{name}: {spans(some)}." for name, some in lists.items() if some])


def _night_cells(night: Night, report: Artifact | None, status: Status) -> list[object]:
    """The report of an old night may have been pruned."""
    remarks = [count(len(night.alerts), "alert")] if night.alerts else []
    if night.decision and night.decision.is_weak:
        remarks.append("the model is weak")
    if night.day in status.stale and not night.is_trial:
        remarks.append("its logs have changed since")
    return [
        _link(str(night.day), report) if report else night.day,
        "; ".join([what_happened(night), *remarks]),
    ]


def _reports(context: Context, kind: str) -> dict[Artifact, ReportSummary]:
    """The readable reports of one kind, the last one used first."""
    found = []
    for report in context.artifacts.of_kind(kind):
        with suppress(ClicklensError, FileNotFoundError):  # damaged, or being pruned
            found.append((report.path.stat().st_mtime, report, ReportSummary.read(report)))
    return {report: summary for _, report, summary in sorted(found, key=lambda one: -one[0])}


def _link(text: str, report: Artifact) -> Link:
    return Link(text, f"artifacts/{report.kind}/{report.version}/{HTML}")


def _written(report: Artifact) -> str:
    return str(report.manifest["created_at"])[:16].replace("T", " ")
