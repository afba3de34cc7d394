"""What each visitor in an experiment saw, clicked and applied to, day by day."""

from collections.abc import Collection
from datetime import date
from functools import partial

import pyarrow as pa

from clicklens.sql import query
from clicklens.warehouse.days.applications import find_applied_views
from clicklens.warehouse.days.day_tables import show_day_tables
from clicklens.warehouse.warehouse import Warehouse


def days_with_variants(warehouse: Warehouse) -> set[date]:
    """The days that still have their views, and a file of them with a column `variant`."""
    catalog = warehouse.catalog
    views = catalog.active("views")
    return {rows.day for order, rows in views if catalog.files[order].has_variants}


def visits_on(warehouse: Warehouse, days: Collection[date], last: date) -> pa.Table:
    """The rows of sql/warehouse/visits.sql, as things stood at the end of `last`."""
    catalog, floods = warehouse.catalog, warehouse.context.settings.floods.model_dump(mode="json")
    keys = {day: [floods, day == last, warehouse.job_changes_until(day)] for day in days}
    with warehouse.session(min(days), last) as session:
        show_day_tables(session, catalog, "day_visits", keys, partial(warehouse.pages, last=last))
        find_applied_views(session, catalog, days, last)
        return session.connection.sql(query("warehouse/visits")).to_arrow_table()
