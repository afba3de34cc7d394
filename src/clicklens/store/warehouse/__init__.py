"""Logs as immutable Parquet, and a catalog that says which of it counts.

`ingest` parses each new file once into parts, rebuilds the days that they touch and commits by
replacing the catalog. `Warehouse` reads what one catalog describes, and needs no lock.
"""

from clicklens.store.warehouse.catalog import DayTotals
from clicklens.store.warehouse.loading import ingest
from clicklens.store.warehouse.summary import warnings_of
from clicklens.store.warehouse.warehouse import Warehouse

__all__ = ["DayTotals", "Warehouse", "ingest", "warnings_of"]
