"""New bytes at a known path replace that path's rows on the days that they cover, and no others.

Two cases look like a replacement and are not. A rotated log lives on under another name. And a
file that is overwritten each night may spill a few events into a day that the night before
delivered whole.
"""

import re
from datetime import date

from clicklens.store.warehouse.arrivals import Arrival
from clicklens.store.warehouse.catalog import Catalog, Source
from clicklens.store.warehouse.parts import Session
from clicklens.store.workspace import Workspace


def replace_earlier_copies(session: Session, catalog: Catalog, arrival: Arrival) -> set[date]:
    """Retire the parts that this file replaces, and return their days."""
    assert arrival.source is not None
    newer, replaced = catalog.sources[arrival.source], set()
    for older in catalog.sources:
        elsewhere = [name for name in older.paths if _stem(name) != _stem(arrival.name)]
        if older is newer or older.kind != newer.kind or elsewhere == older.paths:
            continue
        if older.hash != newer.hash and _lives_on(session.workspace, catalog, older):
            older.paths = elsewhere or older.paths
            continue
        for day in older.days.keys() & newer.days.keys():
            if _covers(session, arrival, older, newer, day):
                del older.days[day]
                older.replaced_days = sorted([*older.replaced_days, day])
                replaced.add(day)
        if not older.days:
            older.rejects = None
    return replaced


def _lives_on(workspace: Workspace, catalog: Catalog, source: Source) -> bool:
    return any(
        catalog.files[name].hash == source.hash and (workspace.root / name).exists()
        for name in source.paths
    )


def _covers(session: Session, arrival: Arrival, older: Source, newer: Source, day: date) -> bool:
    if newer.kind == "counts":
        return True
    last_day = max([*older.days, *older.replaced_days])
    later_rows = sum(part.rows for each, part in newer.days.items() if each > last_day)
    if arrival.status == "loaded" and not later_rows:
        return True
    session.show("older_copy", older.kind, [older.days[day]])
    session.show("newer_copy", newer.kind, [newer.days[day]])
    [(has_shared_event, is_sequel)] = session.fetch("overlap")
    if has_shared_event or arrival.status == "alias":  # rotation moves known bytes to known names
        return bool(has_shared_event)
    return not is_sequel and newer.days[day].rows >= later_rows


def _stem(name: str) -> str:
    """A log keeps its identity when it is compressed."""
    return re.sub(r"\.(gz|zst)$", "", name)
