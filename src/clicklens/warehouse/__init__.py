"""Logs as immutable Parquet files, and a catalog that says which of them count.

`ingest` parses each new file once, into one part for each day (loading/). It compares the file with
those that cover the same time (overlap/), rebuilds the days that changed (days/), and commits by
replacing the catalog (storage/). `unload` and `forget` take data out in the same way. `Warehouse`
reads what one catalog describes, and needs no lock.
"""

from clicklens.warehouse.erasing import forget
from clicklens.warehouse.loading.ingesting import ingest
from clicklens.warehouse.loading.summary import IngestSummary
from clicklens.warehouse.loading.unloading import unload
from clicklens.warehouse.storage.accounts import FileAccount, RefusedFile
from clicklens.warehouse.storage.entries import DayTotals
from clicklens.warehouse.warehouse import Warehouse

__all__ = [
    "DayTotals",
    "FileAccount",
    "IngestSummary",
    "RefusedFile",
    "Warehouse",
    "forget",
    "ingest",
    "unload",
]
