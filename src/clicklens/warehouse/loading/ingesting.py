"""Ingest: load what is new, settle what overlaps, rebuild what that touches, and commit it."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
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
from clicklens.warehouse.committing import commit, finish_commit
from clicklens.warehouse.days.late_floods import note_late_floods
from clicklens.warehouse.days.rebuilding import counted_parts, rebuild_days
from clicklens.warehouse.erasing import expire_events
from clicklens.warehouse.job_history import job_files, require_texts, update_history
from clicklens.warehouse.loading.admission import Admission
from clicklens.warehouse.loading.arrivals import Arrival, identify_all
from clicklens.warehouse.loading.context_columns import context_warnings
from clicklens.warehouse.loading.dispatch import parse_all
from clicklens.warehouse.loading.finding import find_arrivals, find_vanished, with_delivery
from clicklens.warehouse.loading.rereading import (
    keep_unreadable,
    keeping_context,
    mark_outdated,
    reading_digest,
)
from clicklens.warehouse.loading.summary import IngestSummary
from clicklens.warehouse.overlap.declarations import changed_declarations
from clicklens.warehouse.overlap.held import held_files
from clicklens.warehouse.overlap.settling import settle
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.parts import is_whole
from clicklens.warehouse.warehouse import Warehouse

FILES_A_COMMIT = 1000
"""A long ingest commits as it goes, so that stopping it loses little."""


@dataclass(frozen=True)
class Changes:
    """What an ingest has found to do."""

    arrivals: list[Arrival]
    """The files that are new, changed, or to be read again."""
    outdated: list[Arrival]
    """Those of them that were last read with other settings."""
    vanished: list[str]
    is_reload: bool
    is_complete: bool
    """Whether it looked at the logs folder and every source, and not at one path."""


def ingest(
    context: Context,
    path: Path | None = None,
    reload: bool = False,
    progress: Progress | None = None,
    days: Collection[date] = (),
) -> IngestSummary:
    """Load the new files at `path`, or else those of the logs folder and of every source.

    The caller holds the lock. A file that is refused or held back raises nothing: the others load,
    and the summary names it. `reload` parses known files again, and keeps their place in the load
    order. `days` are those being run, for which the sources are asked.
    """
    workspace, settings = context.workspace, context.settings
    before, read_with = Catalog.read(workspace), reading_digest(settings)
    if not reload:
        _check_timezone(context, before)
    has_new_settings = path is None and before.read_with not in (None, read_with)
    fetch = fetching(workspace, settings, days, reload or has_new_settings)
    with explaining_faults(workspace), nullcontext(Delivery()) if path else fetch as delivery:
        arrivals = find_arrivals(workspace, before, path, settings.ignore)
        arrivals = with_delivery(workspace, before, arrivals, delivery)
        tried_with = _refusal_digest(settings)
        for arrival in arrivals:
            arrival.is_read_again = reload
            arrival.recall(tried_with)
        outdated = [] if reload else mark_outdated(before, arrivals, settings)
        pending = [arrival for arrival in arrivals if arrival.status == "pending"]
        vanished = find_vanished(workspace, before, arrivals)
        notes: list[str] = []
        if pending or vanished or reload or has_new_settings or _needs_judging(before, settings):
            changes = Changes(pending, outdated, vanished, reload, is_complete=path is None)
            notes = _load(context, changes, progress or no_progress)
        else:
            finish_commit(workspace, before)
        delivery.confirm({each.path for each in arrivals if each.status in ("refused", "growing")})
        expire_events(context)
        after = Warehouse.open(context)
        notes = [*delivery.warnings, *notes, *_warnings(after, days)]
        held = held_files(after.catalog, settings.ignore)
        return IngestSummary.of(arrivals, before, after.catalog, held, notes)


def _needs_judging(catalog: Catalog, settings: Settings) -> bool:
    """Whether other rows may count now, although no file has changed."""
    return bool(
        _has_new_flood_rules(catalog, settings)
        or catalog.application_days not in (None, settings.applications.window_days)
        or changed_declarations(catalog, settings)
        or held_files(catalog, ())
        or any(file.read_with is None for file in catalog.files)
    )


def _load(context: Context, changes: Changes, progress: Progress) -> list[str]:
    """Returns any warnings. A reload is one commit, as it may change the time zone."""
    arrivals, first = changes.arrivals, Catalog.read(context.workspace)

    def report_progress(parsed: int) -> None:
        # One step more than there are files, for rebuilding the days afterwards.
        progress(parsed + sum(each.status != "pending" for each in arrivals), len(arrivals) + 1)

    identify_all(arrivals)
    reading = keeping_context(first, changes.outdated, context.settings)
    delivery, warnings = 1 + max((file.delivery for file in first.files), default=0), []
    for share in [arrivals] if changes.is_reload else _shares(first, arrivals):
        with commit(context) as (builder, catalog):
            rows_before, jobs_before = counted_parts(catalog), job_files(catalog)
            admission = Admission(catalog, share, delivery)
            touched = _drop_damaged(builder, catalog) if changes.is_reload else set()
            of_forgotten = parse_all(builder, catalog, admission, reading, report_progress)
            warnings += keep_unreadable(catalog, changes.outdated)
            _record(context, catalog, admission, changes)

            builder.connection.execute("set preserve_insertion_order = false")
            settle(builder, catalog, context.settings, admission.newcomers())
            update_history(builder, jobs_before, catalog)
            if _has_new_flood_rules(catalog, context.settings):
                touched |= {rows.day for _, rows in catalog.active("views")}
            catalog.flood_rules = digest(context.settings.floods.model_dump())
            touched |= note_late_floods(builder, catalog, of_forgotten, context.settings.floods)
            rebuild_days(builder, catalog, rows_before, context.settings, touched)
            if changes.is_reload:
                require_texts(builder, catalog)
    return warnings


def _shares(catalog: Catalog, changed: list[Arrival]) -> list[list[Arrival]]:
    """The files of each commit. Known bytes go first, so that all are read again in one commit."""
    known = {file.hash for file in catalog.files}
    new = [arrival for arrival in changed if arrival.hash not in known]
    later = new[FILES_A_COMMIT:]
    postponed = {arrival.name for arrival in later}
    first = [arrival for arrival in changed if arrival.name not in postponed]
    return [
        first,
        *(later[at : at + FILES_A_COMMIT] for at in range(0, len(later), FILES_A_COMMIT)),
    ]


def _record(context: Context, catalog: Catalog, admission: Admission, changes: Changes) -> None:
    """Note what each path holds now, and the settings that the files were read with."""
    settings, tried_with = context.settings, _refusal_digest(context.settings)
    for arrival in admission.arrivals:
        if seen := arrival.as_seen(tried_with):
            catalog.paths[arrival.name] = seen
    for name in changes.vanished:
        catalog.paths[name].is_gone = True
    _check_timezone(context, catalog, reloaded=admission.parsed)
    if not all(file.is_unloaded for file in catalog.files):
        catalog.timezone = settings.timezone
    read_with = reading_digest(settings)
    for file in catalog.files:
        file.read_with = file.read_with or read_with
    if changes.is_complete or catalog.read_with is None:
        catalog.read_with = read_with


def _warnings(warehouse: Warehouse, days: Collection[date]) -> list[str]:
    """What is wrong with the windows that are about to be run."""
    settings, newest = warehouse.context.settings, warehouse.newest_day()
    if newest is None:
        return []
    since = min([newest, *days]) - timedelta(settings.window_days - 1)
    warnings = context_warnings(warehouse.catalog, settings, since)
    # The first events past midnight, in the file of the day before, need no warning.
    strays, next_day = warehouse.stray_days(), newest + timedelta(1)
    has_own_rows = warehouse.kinds(next_day) or warehouse.catalog.active("counts", [next_day])
    if strays and (strays != [next_day] or has_own_rows):
        warnings.append(
            f"The newest day is {newest}. The few rows dated {', '.join(map(str, strays[:5]))} are "
            "taken for strays. If they are a whole day's, run it with --day."
        )
    return warnings


def _refusal_digest(settings: Settings) -> str:
    """A digest of what decides whether a file is refused, apart from the file itself."""
    return digest([settings.reading_options(), __version__])


def _has_new_flood_rules(catalog: Catalog, settings: Settings) -> bool:
    """Days that were built with no such rules stay so under the default ones."""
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
    parts = [(day, own.credits) for day, own in catalog.credited.items()]
    parts += [(day, p) for day, own in catalog.days.items() for p in (own.exposures, own.clicked)]
    return {day for day, part in parts if part and not is_whole(workspace, part)}


def _check_timezone(context: Context, catalog: Catalog, reloaded: set[int] | None = None) -> None:
    """The zone may change only if every log is read again, or days of two zones would mix."""
    if catalog.timezone in (None, context.settings.timezone):
        return
    obstacle = ""
    if catalog.expired_days():
        obstacle = " into a new workspace, as this one has days whose events have expired"
    elif reloaded is not None:
        others = (file for n, file in enumerate(catalog.files) if n not in reloaded)
        unread = next((file for file in others if file.days or file.jobs), None)
        if unread is None:
            return
        obstacle = f", and {unread.paths[0]} could not be read again"
    raise ClicklensError(
        f"The days of {context.workspace.root} are cut in {catalog.timezone}, but `timezone` is "
        f"{context.settings.timezone}. Put `timezone: {catalog.timezone}` in "
        f"{context.workspace.settings_file}. Another zone takes `clicklens ingest --reload` of "
        f"every log ever loaded{obstacle}."
    )
