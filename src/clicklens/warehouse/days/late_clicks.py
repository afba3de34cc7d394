"""Whether the files that a day has gained change the day before.

Each hour's files would otherwise have all of yesterday built again, which is most of a refresh.
"""

from collections.abc import Collection
from datetime import date, timedelta

from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.session import Session


def reaches_day_before(
    session: Session, catalog: Catalog, day: date, new_files: Collection[int]
) -> bool:
    """`new_files` are load orders. The day must have lost no row."""
    session.show_logged("earlier_views", "views", catalog.active("views", [day - timedelta(1)]))
    session.show_logged("later_views", "views", catalog.active("views", [day]))
    session.show_logged("later_clicks", "clicks", catalog.active("clicks", [day]))
    session.set(new_files=sorted(new_files))
    return bool(session.fetch("reaches_day_before")[0][0])
