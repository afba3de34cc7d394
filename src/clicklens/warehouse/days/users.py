"""What each user saw, clicked and applied to."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial

from duckdb import DuckDBPyConnection

from clicklens import __version__
from clicklens.store.artifacts import digest
from clicklens.warehouse.days.applications import find_applied_views
from clicklens.warehouse.days.day_tables import show_day_tables
from clicklens.warehouse.loading.context_columns import context_names
from clicklens.warehouse.storage.parts import days_with_user_ids
from clicklens.warehouse.warehouse import Warehouse

_NO_DAY = date(1970, 1, 1)
"""No log can have it, so its table has the right columns and no row."""


def days_with_users(warehouse: Warehouse) -> set[date]:
    """The days that still have their views, of which some came with a user's id."""
    return days_with_user_ids(warehouse.context.workspace, warehouse.catalog.active("views"))


def users_digest(warehouse: Warehouse, days: Collection[date], last: date) -> str:
    """It changes whenever `user_views` may, and not with rows that are dated after `last`.

    It names the files and not their parts, which depend on which files were loaded together.
    """
    catalog, settings = warehouse.catalog, warehouse.context.settings
    files = sorted(
        digest([file.hash, file.read_with, file.partitions, rows.kind, rows.day, rows.counted])
        for _, file in catalog.counting()
        for rows in file.logged
        if rows.counted_part and rows.day <= last
    )
    forgotten = catalog.forgotten and catalog.forgotten.model_dump(mode="json")
    has_credits = bool(catalog.credits(days, last))
    rules = settings.floods.model_dump(mode="json"), has_credits and catalog.application_days
    return digest(
        [sorted(days), last, files, forgotten, rules, context_names(settings), __version__]
    )


@contextmanager
def user_views(
    warehouse: Warehouse, days: Collection[date], last: date, *, with_floods: bool = True
) -> Iterator[DuckDBPyConnection]:
    """The view `user_views` of sql/warehouse, for these days as at the end of `last`.

    No weight may learn from a flood. It does belong in its user's past, which moves no one else.
    """
    catalog, floods = warehouse.catalog, warehouse.context.settings.floods.model_dump(mode="json")
    days = sorted(day for day in days if day <= last)
    keys = dict.fromkeys(days or [_NO_DAY], floods)
    with warehouse.session(min(keys), last) as session:
        show_day_tables(
            session, catalog, "day_user_views", keys, partial(warehouse.pages, last=last)
        )
        find_applied_views(session, catalog, days, last)
        session.set(with_floods=with_floods)
        session.define("user_views")
        yield session.connection
