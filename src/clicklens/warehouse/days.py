"""Build each day's exposures from its active parts.

A day is always built whole, never patched, so the result cannot depend on how its events were
split over files or in which order they came. A click may name a view of the day before, so a day
depends on the day before and the day after, and on no other.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Any

from clicklens.sql import query
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import BuiltDay, Catalog, DayTotals, ParquetPart

BATCH_ROWS = 4_000_000
"""Small days are built together, up to this many rows, to save each query's fixed cost."""


def rebuild_days(builder: Builder, catalog: Catalog, touched: set[date]) -> None:
    """Bring `catalog.days` up to date with a change to the parts of the touched days."""
    rows: Counter[date] = Counter()
    for source in catalog.sources:
        rows.update({day: part.rows for day, part in source.days.items()})
    # The day before may gain late clicks, and the day after may lose orphans.
    has_clicks = {
        day for source in catalog.sources if source.kind == "clicks" for day in source.days
    }
    affected = touched | _shifted(touched & has_clicks, -1) | (_shifted(touched, 1) & has_clicks)
    affected |= {day for day in _shifted(touched, -1) if _late_clicks(catalog, day)}
    for day in affected:
        catalog.days.pop(day, None)
    for batch in _batches(sorted(affected & rows.keys()), rows):
        catalog.days.update(_build(builder, catalog, batch))
    catalog.days = dict(sorted(catalog.days.items()))


def _late_clicks(catalog: Catalog, day: date) -> int:
    return catalog.days[day].totals.late_clicks if day in catalog.days else 0


def _shifted(days: Iterable[date], by: int) -> set[date]:
    return {day + timedelta(by) for day in days}


def _batches(days: list[date], rows: Counter[date]) -> Iterator[list[date]]:
    batch: list[date] = []
    size = 0
    for day in days:
        if batch and size + rows[day] > BATCH_ROWS:
            yield batch
            batch, size = [], 0
        batch.append(day)
        size += rows[day]
    if batch:
        yield batch


def _build(builder: Builder, catalog: Catalog, days: list[date]) -> dict[date, BuiltDay]:
    def active(kind: str, *shifts: int) -> list[ParquetPart]:
        wanted = set(days).union(*(_shifted(days, by) for by in shifts))
        return [part for _, part in catalog.active(kind, wanted)]

    builder.show("logged_views", "views", active("views"), numbered=True)
    builder.show("nearby_views", "views", active("views", -1, 1))
    builder.show("logged_clicks", "clicks", active("clicks", 1))
    builder.show("logged_counts", "counts", active("counts"), numbered=True)
    builder.compute("duplicate_views", "matched_clicks", "loose_clicks")
    builder.define("counted_views")
    builder.compute("inferred_clicks")
    builder.define("day_exposures")
    exposures = builder.write_days("day_exposures", "exposures", "days", days)

    builder.show("built_exposures", "exposures", list(exposures.values()))
    totals, uncounted = _by_day(builder, "day_totals"), _by_day(builder, "uncounted_clicks")
    duplicates = _duplicates(builder, [order for order, _ in catalog.active("views", days)])
    built = {}
    for day in days:
        figures = totals.get(day, {}) | uncounted.get(day, {})
        by_source = duplicates.get(day, {})
        built[day] = BuiltDay(
            exposures=exposures.get(day),
            digest=figures.pop("digest", None),
            same_day_digest=figures.pop("same_day_digest", None),
            totals=DayTotals(**figures, duplicates=sum(by_source.values())),
            duplicates=by_source,
        )
    return built


def _by_day(builder: Builder, name: str) -> dict[date, dict[str, Any]]:
    result = builder.connection.execute(query(f"warehouse/{name}"))
    _, *columns = (column[0] for column in result.description)
    return {day: dict(zip(columns, values, strict=True)) for day, *values in result.fetchall()}


def _duplicates(builder: Builder, load_orders: list[int]) -> dict[date, dict[int, int]]:
    counts = "select day, part, count(*) from duplicate_views group by all order by all"
    duplicates: dict[date, dict[int, int]] = {}
    for day, part, count in builder.connection.execute(counts).fetchall():
        duplicates.setdefault(day, {})[load_orders[part]] = count
    return duplicates
