"""A run's results, as artifacts in Prefect's UI."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from prefect.artifacts import create_markdown_artifact

from clicklens.lifecycle.days.backfills import RangeResult
from clicklens.lifecycle.state.nights import Night
from clicklens.recsys.results import ListedItem
from clicklens.report.files import HTML, ReportSummary, standalone_markdown
from clicklens.report.markdown import escape, table_markdown
from clicklens.report.nights import what_happened
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count
from clicklens.store.artifacts import Artifact
from clicklens.tasks.run_log import log_result
from clicklens.tasks.step import step


@step
def show_report(report: Artifact) -> None:
    """Attach the report, with its tables and charts, to the running flow."""
    create_markdown_artifact(
        f"{standalone_markdown(report)}\nAs one page: {escape(str(report.path / HTML))}\n",
        key=report.kind,
        description=escape(ReportSummary.read(report).title),
    )
    log_result(f"The report is under Artifacts, and in {report.path / HTML}")


@step
def show_backfill(result: RangeResult) -> None:
    """A row for each day: what this backfill did with it, and the day's alerts."""

    def row(night: Night) -> list[object]:
        done = what_happened(night)
        if night.day in result.up_to_date:
            done = "Skipped: up to date from an earlier run"
        alerts = " ".join(alert.message for alert in night.alerts)
        return [night.day, done, night.model, alerts or None, night.reason]

    title = f"Backfill, {result.nights[0].day} to {result.nights[-1].day}"
    columns = [Column(name) for name in ("Day", "Result", "Model", "Alerts", "Why")]
    _show_tables("backfill", title, [Table(title, columns, [row(n) for n in result.nights])])
    days = Counter(str(row(night)[1]) for night in result.nights)
    log_result(*(f"{done} ({count(number, 'day')})" for done, number in days.items()))


@step
def show_top_items(lists: Mapping[str, Sequence[ListedItem]]) -> None:
    """The user is not named, so that Prefect does not keep the id."""
    columns = [Column("Item"), Column("Title"), Column("Score", ".4g")]
    tables = (
        Table(f"Best by {model}", columns, [[i.item, i.title, i.score] for i in top])
        for model, top in lists.items()
    )
    _show_tables("top-items", "The best items for the chosen user", tables)


def _show_tables(key: str, title: str, tables: Iterable[Table]) -> None:
    text = "\n\n".join(map(table_markdown, tables))
    create_markdown_artifact(text, key=key, description=escape(title))
