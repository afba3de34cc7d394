"""index.html, the board's front page: is it working, what has it won, and what needs me.

It shows the `Status` that `clicklens status` prints, and figures that the runs have stored. It
computes none of its own, so any command can afford to rewrite it.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from clicklens import __version__
from clicklens.atomic import replacing
from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError, explain
from clicklens.lifecycle.publishing.commit import restore_derived_files
from clicklens.lifecycle.publishing.history import recent_history
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.status.reading import read_status
from clicklens.report.charts import Chart
from clicklens.report.html import page_html
from clicklens.report.index.answers import answers
from clicklens.report.index.runs import (
    DAILY_KIND,
    PCA_KIND,
    RECSYS_KIND,
    nights_section,
    other_sections,
    report_section,
)
from clicklens.report.page import Callout, Page, PageSection
from clicklens.report.trends import board_trends
from clicklens.store.artifacts import digest

__all__ = ["DAILY_KIND", "PCA_KIND", "RECSYS_KIND", "refresh_index", "write_index"]

_SIMULATED = Callout("This board is simulated: its data is made up, and no visitor is real.")
_DAYS_SHOWN = "The charts show only the days that had a nightly run, not every day of logs."


def refresh_index(context: Context) -> None:
    """Bring the page, and the other files that derive from the record of state, up to date.

    This is for the end of a command or a flow, which must not fail because of those files.
    """
    workspace = context.workspace
    if not (workspace.catalog.exists() or workspace.artifacts.exists()):
        return
    for update in (restore_derived_files, write_index):
        try:
            update(context)
        except (ClicklensError, OSError) as error:
            warn(f"The front page or the scores file may be out of date. {explain(error)}")


def write_index(context: Context) -> Path:
    """Replace the page. Its links are relative, so the workspace can move."""
    workspace = context.workspace
    folder = workspace.cache / "front-page"
    folder.mkdir(parents=True, exist_ok=True)
    # Writers take turns, so that a slow one cannot put an older page over a newer one.
    with FileLock(folder / ".lock"):
        page = front_page(context)
        charts = (block for block in page.blocks() if isinstance(block, Chart))
        html = page_html(page, _images(charts, folder))
        with replacing(workspace.index_page) as draft:
            draft.write_text(html, encoding="utf-8")
    return workspace.index_page


def front_page(context: Context) -> Page:
    title = f"Job board: {context.workspace.root.name}"
    subtitle = f"As of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
    others = list(other_sections(context))
    try:
        state = read_state(context.workspace)
        status = read_status(context, state)
    except ClicklensError as error:
        unknown = Callout("The state of the workspace cannot be read.", "warning", [str(error)])
        return Page(title, subtitle, [unknown], [], others, context.workspace.root)
    measured = [night.day for night in state.nights_in_order() if night.monitoring]
    history = recent_history(context, state, measured[-1]) if measured else []
    trends = board_trends(history)
    sections = [
        *answers(state, status, history),
        *report_section(context, state),
        *([PageSection("Day by day", [_DAYS_SHOWN, *trends])] if trends else []),
        *nights_section(context, state, status),
        *others,
    ]
    verdict = [_SIMULATED] if status.is_simulated else []
    return Page(title, subtitle, verdict, [], sections, context.workspace.root)


def _images(charts: Iterable[Chart], folder: Path) -> dict[Chart, bytes]:
    """Drawing takes a second or two, and most commands change no chart, so the images are kept."""
    paths = {chart: folder / f"{digest([__version__, repr(chart)])}.svg" for chart in charts}
    for outdated in {*folder.glob("*.svg")} - {*paths.values()}:
        outdated.unlink()
    for chart, path in paths.items():
        if not path.exists():
            from clicklens.report.drawing import draw

            with replacing(path) as draft:
                draft.write_bytes(draw(chart))
    return {chart: path.read_bytes() for chart, path in paths.items()}
