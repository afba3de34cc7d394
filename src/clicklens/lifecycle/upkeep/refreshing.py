"""A refresh: load what is new, and publish the live model on the board as it stands."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from clicklens.console import progress_bar, warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.publishing.commit import commit
from clicklens.lifecycle.publishing.publication import on_published_window, publish_again
from clicklens.lifecycle.publishing.rankers import is_usable
from clicklens.lifecycle.publishing.refreshed import refreshed, uncounted_days
from clicklens.lifecycle.state.record import Publication
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.upkeep.forgetting import expire_histories
from clicklens.lifecycle.upkeep.pruning import drop_replaced_parts
from clicklens.store.workspace import Workspace
from clicklens.warehouse import Warehouse, ingest


@dataclass(frozen=True)
class RefreshResult:
    outcome: Literal["published", "unchanged", "skipped"]
    published: Publication | None = None
    files: int = 0
    """How many were loaded."""
    refused: list[str] = field(default_factory=list)
    """The messages of the files that have been refused for the first time."""

    def __str__(self) -> str:
        if self.published is None:
            return "Skipped: another refresh is waiting for its turn, and will load what is new."
        served, since = self.published, self.published.refresh
        start = "Published" if self.outcome == "published" else "Nothing is new. Still serving"
        text = f"{start} model {served.model} on the {served.served.jobs:,} open jobs"
        if since is None:
            return f"{text} of {served.day}."
        return (
            f"{text} of {since.day}. Since the run for {served.day}: {since.new:,} new, "
            f"{since.edited:,} edited and {since.closed:,} closed; {since.views:,} views and "
            f"{since.clicks:,} clicks."
        )


def refresh_board(context: Context, logs: Path | None = None) -> RefreshResult:
    """A file that is refused stops nothing here: the result names it."""
    workspace, store = context.workspace, context.artifacts
    with _turn(workspace) as has_turn:
        if not has_turn:
            return RefreshResult("skipped")
        before = read_state(workspace)
        if before.live is None:
            raise ClicklensError(
                f"There is no live model in {workspace.root}. Train one with `clicklens run`."
            )
        with progress_bar("Loading logs") as progress, ThreadPoolExecutor(1) as beside:
            if before.published:  # a large ranker's checksums take a second, and are remembered
                beside.submit(is_usable, store.at("ranker", str(before.published.ranker)))
            today = datetime.now(ZoneInfo(context.settings.timezone)).date()
            summary = ingest(context, logs, progress=progress, days=[today])
        for warning in summary.warnings if summary.loaded else ():
            warn(warning)
        expire_histories(context)
        if context.settings.upkeep.enabled:
            drop_replaced_parts(context)

        state = read_state(workspace)
        published = on_published_window(context, state)
        jobs_before = published.served.jobs
        if not is_usable(store.at("ranker", str(published.ranker))):
            published = publish_again(context, published, store.get("model", published.model))
        published = refreshed(context, published, jobs_before)
        commit(context, state.having(published=published))

        if published != before.published:
            last = published.served.day
            for day, why in uncounted_days(Warehouse.open(context), published.day, last).items():
                warn(f"The views of {day} do not count for now: {why}.")
    return RefreshResult(
        "unchanged" if published == before.published else "published",
        published,
        len(summary.loaded),
        summary.newly_refused,
    )


@contextmanager
def _turn(workspace: Workspace) -> Iterator[bool]:
    """Take the workspace's lock, unless another refresh waits for it: that one will do the work."""
    with ExitStack() as stack:
        if not (has_turn := stack.enter_context(workspace.lock_if_free())):
            with suppress(Timeout), FileLock(workspace.refresh_queue, blocking=False):
                stack.enter_context(workspace.lock())
                has_turn = True
        yield has_turn
