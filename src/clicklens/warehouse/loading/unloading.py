"""Take a file's rows out again, and bring back those that it had replaced."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.settings import Settings
from clicklens.store.faults import explaining_faults
from clicklens.warehouse.committing import commit
from clicklens.warehouse.days.rebuilding import counted_parts, rebuild_days
from clicklens.warehouse.job_history import job_files, update_history
from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.loading.finding import names_of
from clicklens.warehouse.loading.summary import changed_days
from clicklens.warehouse.overlap.held import held_files
from clicklens.warehouse.overlap.removing import restore_superseded_by
from clicklens.warehouse.overlap.settling import settle
from clicklens.warehouse.storage.accounts import file_accounts
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog


@dataclass(frozen=True)
class Unloaded:
    path: str
    rows: int
    """Those of its rows that counted. 0 for a file that was refused, or already unloaded."""
    days: list[date]
    """The days whose content changed."""
    warnings: list[str]
    held: list[str]
    """The message of each file that is held back without it."""


def unload(context: Context, file: Path) -> Unloaded:
    """The file stays out, under any name, until its bytes change. The caller holds the lock."""
    with explaining_faults(context.workspace):
        before = Catalog.read(context.workspace)
        name, orders = _find(context, before, file)
        accounts = file_accounts(before)
        rows = sum(
            accounts[o].loaded
            for o, file in before.counting()
            if o in orders and not file.is_unloaded
        )
        with commit(context) as (builder, catalog):
            for each, seen in catalog.paths.items():
                if (seen.order in orders and not seen.refusal) or (each == name and not orders):
                    seen.is_unloaded, seen.refusal = True, None
            warnings = _take_out(builder, catalog, orders, context.settings)
        held = held_files(catalog, context.settings.ignore).items()
        newly_held = [message for order, message in held if not before.files[order].conflict]
        return Unloaded(name, rows, changed_days(before, catalog), warnings, newly_held)


def _find(context: Context, catalog: Catalog, file: Path) -> tuple[str, list[int]]:
    """The file's name in the catalog and its load orders, of which a refused file has none.

    It may be given by its path, by the name that `ingest` prints, or by a copy of its bytes.
    """
    workspace, file = context.workspace, file.expanduser()
    paths = [folder / file for folder in (Path.cwd(), workspace.root, workspace.logs)]
    names = names_of(workspace, [path.parent.resolve() / path.name for path in paths])
    if name := next((name for name in names if name in catalog.paths), None):
        seen, held = catalog.paths[name], held_files(catalog, ())
        if held_here := [order for order in held if name in catalog.files[order].paths]:
            return name, held_here[:1]  # even if the path now has other bytes
        is_loaded = seen.order is not None and catalog.files[seen.order].hash == seen.hash
        if seen.order is None or not is_loaded:
            return name, []
        # The same bytes may have been loaded at this path before, and overwritten in between.
        files = enumerate(catalog.files)
        return name, [o for o, file in files if file.hash == seen.hash and name in file.paths]
    if file.is_file():
        copy = Arrival(paths[0], names[0], None)
        copy.identify()
        if orders := [o for o, file in enumerate(catalog.files) if copy.is_copy_of(file)]:
            return catalog.files[orders[-1]].paths[0], orders
    if len(alike := [name for name in catalog.paths if name.endswith(f"/{file}")]) == 1:
        return _find(context, catalog, workspace.root / alike[0])
    hint = f"It could be {' or '.join(alike[:5])}." if alike else "Give the path of one log file."
    raise ClicklensError(f"{file} is not a file that {workspace.root} has loaded. {hint}")


def _take_out(
    builder: Builder, catalog: Catalog, orders: list[int], settings: Settings
) -> list[str]:
    """Withdraw the files, and rebuild all that they bore on. Returns any warnings."""
    rows_before, jobs_before = counted_parts(catalog), job_files(catalog)
    restored = restore_superseded_by(catalog, set(orders)).difference(orders)
    warnings = [warning for order in orders for warning in _withdraw(catalog, order)]
    settle(builder, catalog, settings, restored)
    update_history(builder, jobs_before, catalog)
    rebuild_days(builder, catalog, rows_before, settings)
    if all(file.is_unloaded for file in catalog.files):
        catalog.timezone = None
    return warnings


def _withdraw(catalog: Catalog, order: int) -> list[str]:
    """Drop a file's rows, and return warnings of what cannot be undone."""
    file, warnings = catalog.files[order], []
    expired = file.days.keys() & catalog.expired_days()
    if expired:
        warnings.append(
            f"Its views and clicks stay in the daily counts from {min(expired)} to {max(expired)}: "
            "the events of those days have expired, so they cannot be counted again."
        )
    for earlier in catalog.files:
        replaced = {rows.day for rows in earlier.logged if order in rows.superseded_by}
        if earlier is not file and (lost := (replaced & file.days.keys()) - expired):
            warnings.append(
                f"It had replaced rows of {earlier.paths[0]} from {min(lost)} to {max(lost)}, "
                "which are no longer stored. To have them back, put that copy back and ingest it."
            )
    file.logged, file.delivered_days, file.is_unloaded = [], [], True
    file.jobs = file.rejects = file.latest_text = file.conflict = None
    return warnings
