"""Logs as immutable Parquet files, and a catalog that says which of them count.

`ingest` parses each new log file once, into one Parquet part for each day. It then rebuilds the
days that those parts touch, and commits by replacing the catalog. `unload` and `forget` take data
out in the same way. `Warehouse` reads what one catalog describes, and needs no lock.
"""

from clicklens.warehouse.accounts import FileAccount, RefusedFile
from clicklens.warehouse.entries import DayTotals
from clicklens.warehouse.erasing import forget
from clicklens.warehouse.handover import WorkerMap
from clicklens.warehouse.loading import ingest
from clicklens.warehouse.summary import IngestSummary
from clicklens.warehouse.unloading import unload
from clicklens.warehouse.warehouse import Warehouse

__all__ = [
    "DayTotals",
    "FileAccount",
    "IngestSummary",
    "RefusedFile",
    "Warehouse",
    "WorkerMap",
    "forget",
    "ingest",
    "unload",
]
