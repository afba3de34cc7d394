"""Logs as immutable Parquet, and a catalog that says which of it counts.

`ingest` parses each new file once into parts, rebuilds the days that they touch and commits by
replacing the catalog. `Warehouse` reads what one catalog describes, and needs no lock.
"""

from clicklens.warehouse.catalog import DayTotals
from clicklens.warehouse.loading import ingest
from clicklens.warehouse.summary import warnings_of
from clicklens.warehouse.warehouse import Warehouse

__all__ = ["DayTotals", "Warehouse", "ingest", "warnings_of"]
