"""New bytes at a known path replace that path's rows on the days that they cover, and no others.

Two cases look like a replacement and are not. A rotated log lives on under another name. And a
file that is overwritten each night may spill a few events into a day that the night before
delivered whole.
"""

from datetime import date

from clicklens.store.workspace import Workspace
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Catalog, LoadedSource
from clicklens.warehouse.parts import Session


def replace_earlier_copies(session: Session, catalog: Catalog, arrival: Arrival) -> set[date]:
    """Retire the parts that this file replaces, and return their days."""
    assert arrival.source is not None
    newer, stem = catalog.sources[arrival.source], _stem(arrival.name)
    replaced: set[date] = set()
    for older in catalog.sources:
        if older is newer or older.kind != newer.kind or stem not in map(_stem, older.paths):
            continue
        lives_on = older.hash != newer.hash and _lives_on(session.workspace, catalog, older)
        may_be_rotation = lives_on or arrival.status == "alias"
        shared = older.days.keys() & newer.days.keys()
        days = {day for day in shared if _covers(session, older, newer, day, may_be_rotation)}
        older.days = {day: part for day, part in older.days.items() if day not in days}
        older.replaced_days = sorted([*older.replaced_days, *days])
        replaced |= days
        if not older.days:
            older.rejects = None
        if lives_on and not days:  # its rows now belong to its other name
            older.paths = [name for name in older.paths if _stem(name) != stem] or older.paths
    return replaced


def _lives_on(workspace: Workspace, catalog: Catalog, source: LoadedSource) -> bool:
    return any(
        catalog.files[name].hash == source.hash and (workspace.root / name).exists()
        for name in source.paths
    )


def _covers(
    session: Session, older: LoadedSource, newer: LoadedSource, day: date, may_be_rotation: bool
) -> bool:
    if newer.kind == "counts":  # the later file restates the jobs that both have, either way
        return not may_be_rotation
    last_day = max(older.delivered_days)
    later_rows = sum(part.rows for each, part in newer.days.items() if each > last_day)
    if not later_rows and not may_be_rotation:
        return True
    session.show("older_copy", older.kind, [older.days[day]])
    session.show("newer_copy", newer.kind, [newer.days[day]])
    [(is_retold, is_sequel)] = session.fetch("overlap")
    is_spill = is_sequel or newer.days[day].rows < later_rows
    return bool(is_retold or not (may_be_rotation or is_spill))


def _stem(name: str) -> str:
    """A log keeps its identity when it is compressed."""
    return name.removesuffix(".gz").removesuffix(".zst")
