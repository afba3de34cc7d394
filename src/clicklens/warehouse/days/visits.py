"""What each visitor in an experiment saw and clicked, day by day.

Every night reads the whole window, and joining a large day's clicks to its views takes seconds.
So each day's table is cached, under a digest of all that it is made from. It holds hashes of user
ids, so `forget` and the expiry of events delete it.
"""

import shutil
from contextlib import suppress
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.sql import query
from clicklens.store.artifacts import digest
from clicklens.warehouse.days.events import shifted
from clicklens.warehouse.warehouse import Warehouse


def days_with_variants(warehouse: Warehouse) -> set[date]:
    """The days that still have their views, and a file of them with a column `variant`."""
    catalog = warehouse.catalog
    views = catalog.active("views")
    return {rows.day for order, rows in views if catalog.files[order].has_variants}


def visits_on(warehouse: Warehouse, day: date, last: date) -> pa.Table:
    """The rows of sql/warehouse/visits.sql for one day, as things stood at the end of `last`."""
    folder = warehouse.context.workspace.visits / str(day)
    key = digest([_events_digest(warehouse, day), day == last, query("warehouse/visits")])
    path = folder / f"{key}.parquet"
    with suppress(OSError, pa.ArrowInvalid):
        return pq.read_table(path, page_checksum_verification=True)
    with warehouse.pages(day, last) as connection:
        visits = connection.sql(query("warehouse/visits")).to_arrow_table()
    with suppress(OSError):  # the workspace may be read-only
        shutil.rmtree(folder, ignore_errors=True)
        with replacing(path) as draft:
            pq.write_table(visits, draft, write_page_checksum=True)
    return visits


def _events_digest(warehouse: Warehouse, day: date) -> str:
    """It changes whenever the day's pages, their clicks or the bids on that day may have."""
    nearby = {day} | shifted([day], -1) | shifted([day], 1)
    parts = [
        (rows.counted_part.sha256, rows.member)
        for kind in ("views", "clicks")
        for _, rows in warehouse.catalog.active(kind, nearby)
        if rows.counted_part
    ]
    floods = warehouse.context.settings.floods.model_dump(mode="json")
    return digest([parts, floods, warehouse.job_changes_until(day)])
