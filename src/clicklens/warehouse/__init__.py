"""Logs as immutable Parquet files, and a catalog that says which of them count.

`ingest` parses each new log file once, into one Parquet part for each day. It then rebuilds the
days that those parts touch, and commits by replacing the catalog. `Warehouse` reads what one
catalog describes, and needs no lock.
"""

from clicklens.warehouse.catalog import DayTotals
from clicklens.warehouse.loading import ingest
from clicklens.warehouse.summary import FileAccount, IngestSummary, RefusedFile
from clicklens.warehouse.warehouse import Warehouse

__all__ = ["DayTotals", "FileAccount", "IngestSummary", "RefusedFile", "Warehouse", "ingest"]
