"""Take a file's rows out again, and bring back those that it had replaced."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.settings.warehouse import FloodSettings
from clicklens.store.faults import explaining_faults
from clicklens.warehouse.accounts import file_accounts
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.committing import commit
from clicklens.warehouse.days import rebuild_days
from clicklens.warehouse.exports import exports_of, regrouped_days
from clicklens.warehouse.finding import names_of
from clicklens.warehouse.jobs import rebuild_history
from clicklens.warehouse.replacing import Replacer
from clicklens.warehouse.summary import changed_days


@dataclass(frozen=True)
class Unloaded:
    path: str
    rows: int
    """Those of its rows that counted. 0 for a file that was refused, or already unloaded."""
    days: list[date]
    """The days whose content changed."""
    warnings: list[str]


def unload(context: Context, file: Path) -> Unloaded:
    """The file stays out, under any name, until its bytes change. The caller holds the lock."""
    with explaining_faults(context.workspace):
        before = Catalog.read(context.workspace)
        name, orders = _find(context, before, file)
        accounts = file_accounts(before)
        rows = sum(accounts[o].loaded for o in orders if not before.sources[o].is_unloaded)
        with commit(context) as (builder, catalog):
            for each, seen in catalog.files.items():
                if (seen.source in orders and not seen.refusal) or (each == name and not orders):
                    seen.is_unloaded, seen.refusal = True, None
            warnings = _take_out(builder, catalog, orders, context.settings.floods)
        return Unloaded(name, rows, changed_days(before, catalog), warnings)


def _find(context: Context, catalog: Catalog, file: Path) -> tuple[str, list[int]]:
    """The file's name in the catalog and its sources, of which a refused file has none.

    It may be given by its path, by the name that `ingest` prints, or by a copy of its bytes.
    """
    workspace, file = context.workspace, file.expanduser()
    paths = [folder / file for folder in (Path.cwd(), workspace.root, workspace.logs)]
    names = names_of(workspace, [path.parent.resolve() / path.name for path in paths])
    if name := next((name for name in names if name in catalog.files), None):
        seen = catalog.files[name]
        is_loaded = seen.source is not None and catalog.sources[seen.source].hash == seen.hash
        if seen.source is None or not is_loaded:
            return name, []
        # The same bytes may have been loaded at this path before, and overwritten in between.
        sources = enumerate(catalog.sources)
        return name, [
            o for o, source in sources if source.hash == seen.hash and name in source.paths
        ]
    if file.is_file():
        copy = Arrival(paths[0], names[0], None)
        copy.identify()
        if orders := [o for o, source in enumerate(catalog.sources) if copy.is_copy_of(source)]:
            return catalog.sources[orders[-1]].paths[0], orders
    if len(alike := [name for name in catalog.files if name.endswith(f"/{file}")]) == 1:
        return _find(context, catalog, workspace.root / alike[0])
    hint = f"It could be {' or '.join(alike[:5])}." if alike else "Give the path of one log file."
    raise ClicklensError(f"{file} is not a file that {workspace.root} has loaded. {hint}")


def _take_out(
    builder: Builder, catalog: Catalog, orders: list[int], floods: FloodSettings
) -> list[str]:
    """Withdraw the sources, and rebuild all that they bore on. Returns any warnings."""
    sources = [catalog.sources[order] for order in orders]
    exports, has_jobs = exports_of(catalog), any(source.jobs for source in sources)
    days = {day for source in sources for day in source.days}
    warnings = [warning for order in orders for warning in _withdraw(catalog, order)]
    # The rest of a rewritten partition may replace the rows that have just come back.
    replacer = Replacer(builder, catalog)
    replacer.mind_folders([each.paths[0] for each in catalog.sources if days & each.days.keys()])
    if has_jobs:
        rebuild_history(builder, catalog)
    rebuild_days(builder, catalog, days | replacer.days | regrouped_days(catalog, exports), floods)
    if all(source.is_unloaded for source in catalog.sources):
        catalog.timezone = None
    return warnings


def _withdraw(catalog: Catalog, order: int) -> list[str]:
    """Drop a source's rows, and return warnings of what cannot be undone."""
    source, warnings = catalog.sources[order], []
    own_days, passed_on = source.days.keys(), source.replaced_days
    if expired := sorted(own_days & catalog.expired_days()):
        warnings.append(
            f"Its views and clicks stay in the daily counts from {expired[0]} to {expired[-1]}: "
            "the events of those days have expired, so they cannot be counted again."
        )
    for other, earlier in enumerate(catalog.sources):
        lost = set()
        for rows in earlier.logged:
            is_unrecorded = rows.replaced_by == other and set(earlier.paths) & set(source.paths)
            if rows.replaced_by == order and rows.day in passed_on:
                rows.replaced_by = passed_on[rows.day]
            elif rows.replaced_by == order and rows.part:
                rows.replaced_by = None
            elif (rows.replaced_by == order or is_unrecorded) and rows.day in own_days:
                lost.add(rows.day)
        if lost := lost.difference(expired):
            warnings.append(
                f"It had replaced rows of {earlier.paths[0]} from {min(lost)} to {max(lost)}, "
                "which are no longer stored. To have them back, put that copy back and ingest it."
            )
    source.logged, source.delivered_days, source.is_unloaded = [], [], True
    source.jobs = source.rejects = source.latest_text = None
    return warnings
