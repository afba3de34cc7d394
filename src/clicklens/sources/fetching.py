"""Fetch what is new from every source, or nothing at all."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from zoneinfo import ZoneInfo

from clicklens.settings import Settings
from clicklens.sources.fetched import Delivery, Inbox
from clicklens.store.workspace import Workspace


@contextmanager
def fetching(
    workspace: Workspace, settings: Settings, days: Collection[date], is_reloading: bool
) -> Iterator[Delivery]:
    """The files last until the block ends. The caller holds the lock, and confirms what it loads.

    `days` are those being run. `is_reloading` also fetches what has been fetched before.
    """
    today = datetime.now(ZoneInfo(settings.timezone)).date()
    delivery = Delivery()
    try:
        for source in settings.sources:
            inbox = Inbox(workspace, settings, source, days, today, is_reloading)
            # Imported here, since SQLAlchemy and fsspec would slow every command's start.
            if source.database:
                from clicklens.sources.database import fetch_rows

                fetch_rows(inbox, delivery)
            else:
                from clicklens.sources.files import fetch_files

                fetch_files(inbox, delivery)
        delivery.announce()
        yield delivery
    finally:
        shutil.rmtree(workspace.fetched, ignore_errors=True)
