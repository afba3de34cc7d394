"""Ingest: load what is new, rebuild what that touches, and commit it."""

from collections.abc import Collection
from contextlib import nullcontext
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
from clicklens.warehouse.admission import Admission
from clicklens.warehouse.arrivals import Arrival, identify_all
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.committing import commit, finish_commit
from clicklens.warehouse.context_columns import context_warnings, read_again_for_context
from clicklens.warehouse.days import rebuild_days
from clicklens.warehouse.dispatch import parse_all
from clicklens.warehouse.erasing import expire_events
from clicklens.warehouse.exports import regrouped_days
from clicklens.warehouse.finding import find_arrivals, find_vanished, with_delivery
from clicklens.warehouse.handover import Handover, WorkerMap
from clicklens.warehouse.jobs import extend_history, rebuild_history, require_texts
from clicklens.warehouse.parts import is_whole
from clicklens.warehouse.replacing import Replacer
from clicklens.warehouse.summary import IngestSummary
from clicklens.warehouse.warehouse import Warehouse

FILES_A_COMMIT = 1000
"""A long ingest commits as it goes, so that stopping it loses little."""


def ingest(
    context: Context,
    path: Path | None = None,
    reload: bool = False,
    progress: Progress | None = None,
    days: Collection[date] = (),
    on_workers: WorkerMap | None = None,
) -> IngestSummary:
    """Load the new files at `path`, or else those of the logs folder and of every source.

    The caller holds the lock. A refused file raises nothing: the others load, and the summary
    names it. `reload` parses known files again, with today's settings, and keeps their place in
    the load order. `days` are those being run, for which the sources are asked. With
    `on_workers`, other processes parse the files and build the days.
    """
    workspace = context.workspace
    fetch = nullcontext(Delivery()) if path else fetching(workspace, context.settings, days, reload)
    with explaining_faults(workspace), fetch as delivery:
        before = Catalog.read(workspace)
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
        notes: list[str] = []
        if changed or vanished or reload or _has_new_flood_rules(before, context.settings):
            handover = Handover(on_workers, context.settings) if on_workers else None
            notes = _load(
                context, settings, changed, vanished, reload, progress or no_progress, handover
            )
        else:
            finish_commit(workspace, before)
        delivery.confirm({each.path for each in arrivals if each.status in ("refused", "growing")})
        expire_events(context)
        after = Warehouse.open(context)
        notes = [*delivery.warnings, *notes, *_warnings(after, days)]
        return IngestSummary.of(arrivals, before, after.catalog, notes)


def _load(
    context: Context,
    reading: Settings,
    changed: list[Arrival],
    vanished: list[str],
    reload: bool,
    progress: Progress,
    handover: Handover | None,
) -> list[str]:
    """Returns any warnings. A reload is one commit, as it may change the time zone."""

    def report_progress(parsed: int) -> None:
        # One step more than there are files, for rebuilding the days afterwards.
        progress(parsed + sum(each.status != "pending" for each in changed), len(changed) + 1)

    identify_all(changed)
    warnings = []
    for share in [changed] if reload else _shares(Catalog.read(context.workspace), changed):
        with commit(context) as (builder, catalog):
            admission = Admission(context.workspace, catalog, share)
            if reload:
                admission.touched_days |= _drop_damaged(builder, catalog)
            parse_all(builder, catalog, admission, reading, report_progress, handover)
            warnings += _settle(context, builder, catalog, admission, vanished, handover)
            if reload:
                require_texts(builder, catalog)
    return warnings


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


def _settle(
    context: Context,
    builder: Builder,
    catalog: Catalog,
    admission: Admission,
    vanished: list[str],
    handover: Handover | None,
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
    rebuild_days(builder, catalog, touched, settings.floods, handover)
    return replacer.warnings


def _warnings(warehouse: Warehouse, days: Collection[date]) -> list[str]:
    """What is amiss with the windows that are about to be run."""
    settings, newest = warehouse.context.settings, warehouse.newest_day()
    if newest is None:
        return []
    since = min([newest, *days]) - timedelta(settings.window_days - 1)
    warnings = context_warnings(warehouse.catalog, settings, since)
    # The first events past midnight, in the file of the day before, are nothing to speak of.
    strays, next_day = warehouse.stray_days(), newest + timedelta(1)
    has_own_rows = warehouse.kinds(next_day) or warehouse.catalog.active("counts", [next_day])
    if strays and (strays != [next_day] or has_own_rows):
        warnings.append(
            f"The newest day is {newest}. The few rows dated {', '.join(map(str, strays[:5]))} are "
            "taken for strays. If they are a whole day's, run it with --day."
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
