"""Build each day's exposures from its active parts.

A day is always built whole, never patched, so the result cannot depend on how its events were
split over files or in which order they came. A click may name a view of the day before, so a day
depends on the day before and the day after, and on no other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from clicklens.settings.warehouse import FloodSettings
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.counts import judge_counts
from clicklens.warehouse.entries import BuiltDay, DayTotals
from clicklens.warehouse.events import judge_events, shifted
from clicklens.warehouse.handover import Handover
from clicklens.warehouse.parts import is_whole
from clicklens.warehouse.session import Session

BATCH_ROWS = 4_000_000
"""Small days are built together, up to this many rows, to save each query's fixed cost."""


def rebuild_days(
    builder: Builder,
    catalog: Catalog,
    touched: set[date],
    floods: FloodSettings,
    handover: Handover | None = None,
) -> None:
    """Bring `catalog.days` up to date with a change to the parts of the touched days."""
    sizes: Counter[date] = Counter()
    for source in catalog.sources:
        sizes.update(source.days)
    # The day before may gain late clicks, and the day after may lose orphans.
    has_clicks = {rows.day for _, rows in catalog.active("clicks")}
    affected = touched | shifted(touched & has_clicks, -1) | (shifted(touched, 1) & has_clicks)
    affected |= {day for day in shifted(touched, -1) if _late_clicks(catalog, day)}
    affected -= catalog.expired_days()
    for day in affected:
        catalog.days.pop(day, None)
    batches = _batches(sorted(affected & sizes.keys()), sizes)
    works = [partial(_build, batch, floods) for batch in batches]
    if handover:
        results = handover.run("Building days", builder, catalog, works)
    else:
        results = [work(builder, catalog) for work in works]
    for built in results:
        catalog.days.update(built)
    catalog.days = dict(sorted(catalog.days.items()))


def record_former_digests(session: Session, catalog: Catalog) -> None:
    """Note today's digests of the days of format 1, so that equal content keeps its old name."""
    whole = [part for part in catalog.exposures(catalog.days) if is_whole(session.workspace, part)]
    session.show("built_exposures", "exposures", whole)  # damage must not hinder `--reload`
    for day, digests in _digests(session).items():
        built = catalog.days[day]
        for digest, former in zip(
            digests[None], (built.digest, built.same_day_digest), strict=True
        ):
            assert former is not None
            catalog.former_digests[digest] = former


def _late_clicks(catalog: Catalog, day: date) -> int:
    return catalog.days[day].totals.late_clicks if day in catalog.days else 0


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


def _build(
    days: list[date], floods: FloodSettings, builder: Builder, catalog: Catalog
) -> dict[date, BuiltDay]:
    builder.connection.execute("set preserve_insertion_order = false")
    judge_events(builder, catalog, days, floods)
    judge_counts(builder, catalog, days)
    builder.define("day_exposures")
    exposures = builder.write_days("day_exposures", "exposures", "days", days)

    builder.show("built_exposures", "exposures", list(exposures.values()))
    totals = builder.fetch_by_day("day_totals", "uncounted_clicks", "ruled_out")
    duplicates = _count_by_source(builder, "duplicate_views")
    restated = _count_by_source(builder, "restated_counts")
    digests, built = _digests(builder), {}
    for day in days:
        whole, same_day = digests[day].pop(None, ("", ""))
        built[day] = BuiltDay(
            exposures=exposures.get(day),
            digest=catalog.former_digests.get(whole, whole) or None,
            same_day_digest=catalog.former_digests.get(same_day, same_day) or None,
            context_digests=digests[day],
            totals=DayTotals(
                **totals[day],
                duplicates=sum(duplicates[day].values()),
                restated=sum(restated[day].values()),
            ),
            duplicates=duplicates[day],
            restated=restated[day],
        )
    return built


def _digests(session: Session) -> dict[date, dict[Any, tuple[str, str]]]:
    """Each day's two digests for each context column, and under None for the rows themselves."""
    digests: dict[date, dict[Any, tuple[str, str]]] = defaultdict(dict)
    for day, column, whole, same_day in session.fetch("day_digests"):
        digests[day][column] = whole, same_day
    return digests


def _count_by_source(session: Session, table: str) -> dict[date, dict[int, int]]:
    counts: dict[date, dict[int, int]] = defaultdict(dict)
    by_source = f"select day, source, count(*) from {table} group by all order by all"
    for day, source, count in session.connection.execute(by_source).fetchall():
        counts[day][source] = count
    return counts
