"""Build each day's exposures from its active parts.

A day is always built whole, never patched, so the result cannot depend on how its events were
split over files or in which order they came. A click may name a view of the day before, so a day
depends on the day before and the day after, and on no other. Applications come much later, and are
credited apart from that: see applications.py.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from clicklens.settings import Settings
from clicklens.settings.warehouse import FloodSettings
from clicklens.warehouse.days.applications import credit_applications, days_lacking_clicked
from clicklens.warehouse.days.events import batches_of_days, judge_events, shifted
from clicklens.warehouse.days.late_clicks import reaches_day_before
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import BuiltDay, DayTotals, ParquetPart
from clicklens.warehouse.storage.session import Session

CountedParts = set[tuple[date, str, int, ParquetPart | None, bool]]
"""The day, the kind, the load order, the part, and whether it holds counts declared to add up."""


def rebuild_days(
    builder: Builder,
    catalog: Catalog,
    before: CountedParts,
    settings: Settings,
    also: Collection[date] = (),
) -> None:
    """Bring up to date the days on which other rows count than `before`, and those in `also`."""
    now = counted_parts(catalog)
    changed = {(day, kind) for day, kind, *_ in before ^ now}
    touched = {day for day, kind in changed if kind != "applications"}.union(also)
    sizes: Counter[date] = Counter()
    for rows in (rows for _, file in catalog.counting() for rows in file.logged):
        if rows.counted and rows.kind != "applications":
            sizes[rows.day] += rows.counted
    # The day before may gain late clicks, and the day after may lose orphans.
    has_clicks = {rows.day for _, rows in catalog.active("clicks")}
    affected = touched | (shifted(touched, 1) & has_clicks)
    has_lost_rows = {day for day, *_ in before - now}.union(also)
    for day in touched:
        earlier = day - timedelta(1)
        if earlier not in affected and (day in has_clicks or _late_clicks(catalog, earlier)):
            new_files = {order for own, _, order, *_ in now - before if own == day}
            if day in has_lost_rows or reaches_day_before(builder, catalog, day, new_files):
                affected.add(earlier)
    affected -= catalog.expired_days()
    for day in affected:
        catalog.days.pop(day, None)
    for batch in batches_of_days(sorted(affected & sizes.keys()), sizes):
        catalog.days.update(_build(builder, catalog, batch, settings.floods))
    catalog.days = dict(sorted(catalog.days.items()))

    window_days = settings.applications.window_days
    for batch in batches_of_days(days_lacking_clicked(catalog, window_days), sizes):
        _judge(builder, catalog, batch, settings.floods)
        for day, part in _store_clicked(builder, batch).items():
            catalog.days[day].clicked = part
    since = min(affected.union(day for day, _ in changed), default=date.max)
    credit_applications(builder, catalog, since, settings)


def counted_parts(catalog: Catalog) -> CountedParts:
    return {
        (
            rows.day,
            rows.kind,
            order,
            rows.counted_part,
            rows.kind == "counts" and file.declared == "add",
        )
        for order, file in catalog.counting()
        for rows in file.logged
        if rows.counted
    }


def _late_clicks(catalog: Catalog, day: date) -> int:
    return catalog.days[day].totals.late_clicks if day in catalog.days else 0


def _judge(builder: Builder, catalog: Catalog, days: list[date], floods: FloodSettings) -> None:
    judge_events(builder, catalog, days, floods)
    counts = catalog.active("counts", days)
    builder.show_logged("logged_counts", "counts", counts)
    builder.set(added_files=[o for o, _ in counts if catalog.files[o].declared == "add"])
    builder.compute("restated_counts", only_if=counts)
    builder.define("standing_counts")


def _store_clicked(builder: Builder, days: list[date]) -> dict[date, ParquetPart]:
    builder.define("day_clicks")
    return builder.write_days("day_clicks", "day_clicks", "clicked", days)


def _build(
    builder: Builder, catalog: Catalog, days: list[date], floods: FloodSettings
) -> dict[date, BuiltDay]:
    _judge(builder, catalog, days, floods)
    clicked = _store_clicked(builder, days) if catalog.has_applications() else {}
    builder.define("day_exposures")
    exposures = builder.write_days("day_exposures", "exposures", "days", days)

    builder.show("built_exposures", "exposures", list(exposures.values()))
    totals = builder.fetch_by_day("day_totals", "uncounted_clicks", "ruled_out")
    duplicates = _count_by_file(builder, "duplicate_views")
    restated = _count_by_file(builder, "restated_counts")
    superseded: Counter[date] = Counter()
    for rows in (rows for _, file in catalog.counting() for rows in file.logged):
        superseded[rows.day] += rows.superseded * (rows.kind == "counts")
    digests, built = day_digests(builder), {}
    for day in days:
        whole, same_day = digests[day].pop(None, ("", ""))
        built[day] = BuiltDay(
            exposures=exposures.get(day),
            clicked=clicked.get(day),
            digest=catalog.former_digests.get(whole, whole) or None,
            same_day_digest=catalog.former_digests.get(same_day, same_day) or None,
            context_digests=digests[day],
            totals=DayTotals(
                **totals[day],
                duplicates=sum(duplicates[day].values()),
                restated=sum(restated[day].values()) + superseded[day],
            ),
            duplicates=duplicates[day],
            restated=restated[day],
        )
    return built


def day_digests(session: Session) -> dict[date, dict[Any, tuple[str, str]]]:
    """Each day's two digests for each context column, and under None for the rows themselves."""
    digests: dict[date, dict[Any, tuple[str, str]]] = defaultdict(dict)
    for day, column, whole, same_day in session.fetch("day_digests"):
        digests[day][column] = whole, same_day
    return digests


def _count_by_file(session: Session, table: str) -> dict[date, dict[int, int]]:
    counts: dict[date, dict[int, int]] = defaultdict(dict)
    by_file = f"select day, file, count(*) from {table} group by all order by all"
    for day, file, count in session.connection.execute(by_file).fetchall():
        counts[day][file] = count
    return counts
