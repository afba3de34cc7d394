"""Ingest: load what is new, rebuild what that touches, and commit it."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from clicklens import __version__
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.settings import Settings
from clicklens.settings.loading import load_settings
from clicklens.sources import Delivery, fetching
from clicklens.store.artifacts import digest
from clicklens.store.faults import explaining_faults
from clicklens.threads import cores
from clicklens.warehouse.admission import Admission
from clicklens.warehouse.arrivals import (
    Arrival,
    find_arrivals,
    find_vanished,
    identify_all,
    with_delivery,
)
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.committing import commit, finish_commit
from clicklens.warehouse.context_columns import context_warnings, read_again_for_context
from clicklens.warehouse.days import rebuild_days
from clicklens.warehouse.entries import LoadedSource
from clicklens.warehouse.erasing import expire_events
from clicklens.warehouse.exports import regrouped_days
from clicklens.warehouse.jobs import JobStore, extend_history, rebuild_history, require_texts
from clicklens.warehouse.parsing import Parser
from clicklens.warehouse.parts import is_whole
from clicklens.warehouse.replacing import Replacer
from clicklens.warehouse.small_files import Group, grouped, parse_group
from clicklens.warehouse.summary import IngestSummary
from clicklens.warehouse.warehouse import Warehouse

LARGE_BYTES = 200_000_000
"""Larger files are parsed one at a time: each uses every core, and two would spill to disk."""
FILES_A_COMMIT = 1000
"""A long ingest commits as it goes, so that stopping it loses little."""


def ingest(
    context: Context,
    path: Path | None = None,
    reload: bool = False,
    progress: Progress | None = None,
    days: Collection[date] = (),
) -> IngestSummary:
    """Load the new files at `path`, or else those of the logs folder and of every source.

    The caller holds the lock. A refused file raises nothing: the others load, and the summary
    names it. `reload` parses known files again, with today's settings, and keeps their place in
    the load order. `days` are those being run, for which the sources are asked.
    """
    workspace = context.workspace
    fetch = nullcontext(Delivery()) if path else fetching(workspace, context.settings, days, reload)
    with explaining_faults(workspace), fetch as delivery:
        before = catalog = Catalog.read(workspace)
        finish_commit(workspace, before)
        if not reload:
            _check_timezone(context, before)
        arrivals = find_arrivals(workspace, before, path, context.settings.ignore)
        arrivals = with_delivery(workspace, before, arrivals, delivery)
        vanished, tried_with = find_vanished(workspace, before, arrivals), _reading_digest(context)
        for arrival in arrivals:
            arrival.is_read_again = reload
            arrival.recall(tried_with)
        settings = read_again_for_context(before, arrivals, context.settings)
        changed = [arrival for arrival in arrivals if arrival.status == "pending"]
        identify_all(changed)

        def report_progress(parsed: int) -> None:
            # One step more than there are files, for rebuilding the days afterwards.
            done = parsed + sum(arrival.status != "pending" for arrival in changed)
            (progress or no_progress)(done, len(changed) + 1)

        notes: list[str] = []
        if changed or vanished or reload or _has_new_flood_rules(before, context.settings):
            for share in [changed] if reload else _shares(before, changed):
                with commit(context) as (builder, catalog):
                    admission = Admission(catalog, share)
                    if reload:
                        admission.touched_days |= _drop_damaged(builder, catalog)
                    _parse_all(builder, catalog, admission, settings, report_progress)
                    notes += _settle(context, builder, catalog, admission, vanished)
                    if reload:
                        require_texts(builder, catalog)
        delivery.confirm({each.path for each in arrivals if each.status in ("refused", "growing")})
        catalog = expire_events(context, catalog)
        return IngestSummary.of(
            arrivals, before, catalog, [*delivery.warnings, *notes, *_warnings(context, catalog)]
        )


def _shares(catalog: Catalog, changed: list[Arrival]) -> list[list[Arrival]]:
    """The files of each commit. Known bytes go first: they may show that a log was only rotated."""
    known = {source.hash for source in catalog.sources}
    new = [arrival for arrival in changed if arrival.hash not in known]
    later = new[FILES_A_COMMIT:]
    postponed = {arrival.name for arrival in later}
    first = [arrival for arrival in changed if arrival.name not in postponed]
    return [
        first,
        *(later[at : at + FILES_A_COMMIT] for at in range(0, len(later), FILES_A_COMMIT)),
    ]


def _parse_all(
    builder: Builder,
    catalog: Catalog,
    admission: Admission,
    settings: Settings,
    report_progress: Callable[[int], None],
) -> None:
    """Parse on threads that share one database, and so one memory limit and one pool of cores."""
    one_at_a_time, jobs = threading.Lock(), JobStore(catalog)

    def parse(group: Group) -> dict[str, LoadedSource]:
        is_large = any(each.size > LARGE_BYTES for each in group)
        with one_at_a_time if is_large else nullcontext(), builder.connection.cursor() as cursor:
            parser = Parser(replace(builder, connection=cursor), jobs, settings, catalog.forgotten)
            return parse_group(parser, group)

    pool = ThreadPoolExecutor(cores())
    try:
        for batch in admission.batches():
            sources: dict[str, LoadedSource] = {}
            for parsed in pool.map(parse, grouped(batch)):
                sources |= parsed
                report_progress(len(sources))
            for arrival in batch:  # in path order, whichever file was parsed first
                if arrival.name in sources:
                    admission.admit(arrival, sources[arrival.name])
    finally:
        pool.shutdown(cancel_futures=True)


def _settle(
    context: Context, builder: Builder, catalog: Catalog, admission: Admission, vanished: list[str]
) -> list[str]:
    """Record the files, and bring all that depends on them up to date. Returns any warnings."""
    settings, tried_with = context.settings, _reading_digest(context)
    for arrival in admission.arrivals:
        if seen := arrival.as_seen(tried_with):
            catalog.files[arrival.name] = seen
    for name in vanished:
        catalog.files[name].is_gone = True
    _check_timezone(context, catalog, reloaded=admission.parsed)
    if not all(source.is_unloaded for source in catalog.sources):
        catalog.timezone = settings.timezone

    builder.connection.execute("set preserve_insertion_order = false")
    replacer = Replacer(builder, catalog)
    replacer.follow(admission.arrivals, vanished)
    touched = admission.touched_days | replacer.days | regrouped_days(catalog, admission.exports)
    if _has_new_flood_rules(catalog, settings):
        touched |= {rows.day for _, rows in catalog.active("views")}
    catalog.flood_rules = digest(settings.floods.model_dump())
    if admission.has_reread_jobs:
        rebuild_history(builder, catalog)
    else:
        extend_history(builder, catalog, admission.parsed)
    rebuild_days(builder, catalog, touched, settings.floods)
    return replacer.warnings


def _warnings(context: Context, catalog: Catalog) -> list[str]:
    warehouse = Warehouse(context, catalog)
    newest = warehouse.newest_day()
    since = newest - timedelta(context.settings.window_days - 1) if newest else date.min
    warnings = context_warnings(catalog, context.settings, since)
    # The first rows past midnight, in the file of the day before, are nothing to speak of.
    strays = [
        day
        for day in warehouse.stray_days()
        if newest
        and (
            day > newest + timedelta(1)
            or warehouse.catalog.active("counts", [day])
            or warehouse.kinds(day)
        )
    ]
    if strays:
        warnings.append(
            f"The newest day is {newest}. The few rows dated {', '.join(map(str, strays[:5]))} are "
            "taken for strays. If they are a whole day's, run it with --date."
        )
    return warnings


def _reading_digest(context: Context) -> str:
    """A digest of what decides whether a file is refused, apart from the file itself."""
    return digest([context.settings.reading_options(), __version__])


def _has_new_flood_rules(catalog: Catalog, settings: Settings) -> bool:
    """The days of format 1 were built with no such rules, and stay so under the default ones."""
    if not catalog.days:
        return False
    built_with = catalog.flood_rules or digest(load_settings().floods.model_dump())
    return built_with != digest(settings.floods.model_dump())


def _drop_damaged(builder: Builder, catalog: Catalog) -> set[date]:
    """Forget damaged texts and jobs, so that they are stored again, and return the damaged days."""
    workspace = builder.workspace
    catalog.texts = [part for part in catalog.texts if is_whole(workspace, part)]
    if catalog.job_history and not is_whole(workspace, catalog.job_history):
        catalog.job_history = None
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
    if catalog.expired_days():
        obstacle = " into a new workspace, as this one has days whose events have expired"
    elif reloaded is not None:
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
