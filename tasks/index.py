"""Where people find a report: on the workspace's index page, and in Prefect's UI."""

from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from clicklens.context import Context
from clicklens.report.files import HTML, ReportSummary, standalone_markdown
from clicklens.report.index import write_index
from clicklens.report.markdown import escape
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step


@step
def update_index(context: Context) -> Path:
    """List every report in index.html, which is replaced atomically."""
    return write_index(context.workspace)


@step
def show_report(report: Artifact) -> None:
    """Attach the report, with its tables and charts, to the running flow."""
    create_markdown_artifact(
        f"{standalone_markdown(report)}\nAs one page: {escape(str(report.path / HTML))}\n",
        key=report.kind,
        description=escape(ReportSummary.read(report).title),
    )
