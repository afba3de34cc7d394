"""Take rows out of the count, and bring them back. The rows stay stored either way."""

import uuid

from clicklens.warehouse.overlap.pairs import Removal
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import DayRows


def remove(builder: Builder, removal: Removal) -> None:
    (loser, rows), (winner, standing) = removal.losing, removal.standing
    if not rows.counted:
        return
    remainder = None
    if removal.remainder:
        logged = [removal.losing, *([removal.standing] if standing.counted else [])]
        builder.show_keyed(rows.kind, logged, removal.keys)
        builder.set(losing=loser)
        builder.define(removal.remainder)
        kept = f"(select *, {rows.member} as member from {removal.remainder})"
        remainder = builder.write(kept, rows.kind, f"remainders/{uuid.uuid4().hex[:16]}")
    if (left := remainder.rows if remainder else 0) < rows.counted:
        rows.superseded, rows.remainder = rows.rows - left, remainder
        rows.superseded_by.append(winner)


def restore(catalog: Catalog, rows: DayRows) -> bool:
    """False if the rows are no longer stored, or their day can no longer be built."""
    built = catalog.days.get(rows.day)
    if rows.part is None or (built and built.is_expired):
        return False
    rows.superseded, rows.superseded_by, rows.remainder = 0, [], None
    return True


def restore_superseded_by(catalog: Catalog, orders: set[int]) -> set[int]:
    """Bring back the rows that these files superseded. Returns the files to judge again."""
    return {
        order
        for order, file in enumerate(catalog.files)
        for rows in file.logged
        if orders.intersection(rows.superseded_by) and restore(catalog, rows)
    }
