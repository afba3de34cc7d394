"""Ingest: load what is new, rebuild what that touches, and commit all of it or none."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from clicklens import __version__
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.settings import Settings
from clicklens.store.artifacts import digest
from clicklens.store.database import connect
from clicklens.store.faults import explaining_faults
from clicklens.store.workspace import Workspace
from clicklens.threads import cores
from clicklens.warehouse.admission import Admission
from clicklens.warehouse.arrivals import Arrival, find_arrivals
from clicklens.warehouse.building import Builder, commit_folder
from clicklens.warehouse.catalog import Catalog, LoadedSource
from clicklens.warehouse.days import rebuild_days
from clicklens.warehouse.jobs import TextStore, extend_history, rebuild_history, require_texts
from clicklens.warehouse.parsing import parse
from clicklens.warehouse.parts import is_whole
from clicklens.warehouse.relations import refresh_analyst_database
from clicklens.warehouse.replacing import replace_earlier_copies
from clicklens.warehouse.summary import IngestSummary

LARGE_BYTES = 200_000_000
"""Larger files are parsed one at a time: each uses every core, and two would spill to disk."""


def ingest(
    context: Context,
    path: Path | None = None,
    reload: bool = False,
    progress: Progress | None = None,
) -> IngestSummary:
    """Load the new files at `path`, a folder or one file. The caller holds the lock.

    A refused file raises nothing: the others load, and the summary names it. `reload` parses
    known files again, with today's settings, and keeps their place in the load order.
    """
    workspace = context.workspace
    with explaining_faults(workspace):
        before = catalog = Catalog.read(workspace)
        arrivals = find_arrivals(workspace, before, path)
        if not reload:
            _check_timezone(context, before)
            for arrival in arrivals:
                arrival.recall(_reading_digest(context.settings))
        changed = [arrival for arrival in arrivals if arrival.status == "pending"]
        if changed or reload:
            catalog = Catalog.read(workspace)  # a copy to change
            admission = Admission(catalog.sources, changed, reload)
            with commit_folder(workspace, catalog) as folder:
                _load(context, catalog, admission, folder, progress or no_progress)
            catalog.commit += folder.exists()
            _mark_retired(workspace, before, catalog)
            catalog.write(workspace)
        if catalog.sources:
            refresh_analyst_database(workspace, catalog)
        return IngestSummary.of(arrivals, before, catalog)


def _load(
    context: Context, catalog: Catalog, admission: Admission, folder: Path, progress: Progress
) -> None:
    workspace, settings = context.workspace, context.settings
    if admission.is_reload:
        admission.touched_days |= _drop_damaged(workspace, catalog)
    with connect(workspace, settings) as connection:
        builder = Builder(workspace, connection, folder)
        _parse_all(builder, TextStore(catalog.texts), admission, settings, progress)
        for arrival in admission.arrivals:
            if seen := arrival.as_seen(_reading_digest(settings)):
                catalog.files[arrival.name] = seen
        _check_timezone(context, catalog, reloaded=admission.parsed)
        if catalog.sources:
            catalog.timezone = settings.timezone
        _rebuild(builder, catalog, admission)


def _parse_all(
    builder: Builder, texts: TextStore, admission: Admission, settings: Settings, progress: Progress
) -> None:
    """Parse on threads that share one database, and so one memory limit and one pool of cores."""
    one_at_a_time = threading.Lock()

    def parse_one(arrival: Arrival) -> LoadedSource | None:
        is_large = arrival.stamp is not None and arrival.stamp.size > LARGE_BYTES
        with one_at_a_time if is_large else nullcontext(), builder.connection.cursor() as cursor:
            return parse(replace(builder, connection=cursor), texts, arrival, settings)

    arrivals, pool = admission.arrivals, ThreadPoolExecutor(cores())
    try:
        list(pool.map(Arrival.identify, arrivals))
        for batch in admission.batches():
            # map keeps the path order, whichever file is parsed first.
            for arrival, source in zip(batch, pool.map(parse_one, batch), strict=True):
                if source:
                    admission.admit(arrival, source)
                # One step more than there are files, for rebuilding the days afterwards.
                progress(sum(each.status != "pending" for each in arrivals), len(arrivals) + 1)
    finally:
        pool.shutdown(cancel_futures=True)


def _rebuild(builder: Builder, catalog: Catalog, admission: Admission) -> None:
    builder.connection.execute("set preserve_insertion_order = false")
    touched = admission.touched_days
    for arrival in admission.arrivals:
        if arrival.holds_other_bytes:
            touched |= replace_earlier_copies(builder, catalog, arrival)
    if admission.is_reload:
        rebuild_history(builder, catalog)
        require_texts(builder, catalog)
    elif jobs := [part for n in sorted(admission.parsed) if (part := catalog.sources[n].jobs)]:
        extend_history(builder, catalog, jobs)
    rebuild_days(builder, catalog, touched)


def _reading_digest(settings: Settings) -> str:
    """A digest of what decides whether a file is refused, apart from the file itself."""
    return digest([settings.reading_options(), settings.timezone, __version__])


def _drop_damaged(workspace: Workspace, catalog: Catalog) -> set[date]:
    """Forget damaged texts, so that they are stored again, and return the damaged days."""
    catalog.texts = [part for part in catalog.texts if is_whole(workspace, part)]
    return {
        day
        for day, built in catalog.days.items()
        if built.exposures and not is_whole(workspace, built.exposures)
    }


def _check_timezone(context: Context, catalog: Catalog, reloaded: set[int] | None = None) -> None:
    """The zone may change only if every log is read again, or days of two zones would mix."""
    if catalog.timezone in (None, context.settings.timezone):
        return
    obstacle = ""
    if reloaded is not None:
        others = (source for n, source in enumerate(catalog.sources) if n not in reloaded)
        unread = next((source for source in others if source.days or source.jobs), None)
        if unread is None:
            return
        obstacle = f", and {unread.paths[0]} could not be read again"
    raise ClicklensError(
        f"The days of {context.workspace.root} are cut in {catalog.timezone}, but `timezone` is "
        f"{context.settings.timezone}. Put `timezone: {catalog.timezone}` in "
        f"{context.workspace.settings_file}. Another zone takes `clicklens ingest --reload` of "
        f"every log ever loaded{obstacle}."
    )


def _mark_retired(workspace: Workspace, before: Catalog, after: Catalog) -> None:
    """Touch the parts that no longer count, so that `prune` leaves them for a while.

    A reader that opened the old catalog may still need them.
    """
    for file in {part.file for part in before.parts()} - {part.file for part in after.parts()}:
        with suppress(FileNotFoundError):
            os.utime(workspace.warehouse / file)
