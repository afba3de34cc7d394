"""Parquet files and data frames. Their typed values become text, so one set of rules reads all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.refusal import Refusal, check_columns
from clicklens.reading.source import Layout, Projection, Source, literal_path, stage_in_order

# Below these, a float holds every whole number. Ids above them have lost digits.
_EXACT = {"FLOAT": 2**24, "DOUBLE": 2**53}


class Columnar(Source):
    """`line` counts rows."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        format_: str,
        relation: str,
        parameters: Mapping[str, Any],
    ) -> None:
        described = connection.execute(f"describe from {relation}", parameters).fetchall()
        self.header = [name for name, *_ in described]
        check_columns(len(self.header))
        self.layout = Layout(format_)
        cells = (f"{_as_text(f'#{at + 1}', row[1])} as c{at}" for at, row in enumerate(described))
        self._select = f"select {', '.join(cells)} from {relation}"
        self._parameters = parameters

    def stage(self, connection: DuckDBPyConnection, projection: Projection) -> None:
        stage_in_order(connection, projection, self._select, self._parameters)


class Parquet(Columnar):
    def __init__(self, path: Path, connection: DuckDBPyConnection) -> None:
        relation = "read_parquet($path, hive_partitioning = false)"
        try:
            super().__init__(connection, "parquet", relation, {"path": literal_path(path)})
        except duckdb.Error as error:
            raise _damaged(error) from None

    def stage(self, connection: DuckDBPyConnection, projection: Projection) -> None:
        try:
            super().stage(connection, projection)
        except duckdb.Error as error:
            raise _damaged(error) from None


def _as_text(column: str, type_: str) -> str:
    if type_ in _EXACT:
        return f"float_text({column}, {_EXACT[type_]})"
    if type_.startswith("DECIMAL"):
        return rf"regexp_replace({column}::varchar, '\.0+$', '')"
    if type_ == "BLOB":
        return f"coalesce(try(decode({column})), hex({column}))"
    return f"{column}::varchar"


def _damaged(error: duckdb.Error) -> Exception:
    is_machine_fault = isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException)
    if is_machine_fault or "write" in str(error).lower():
        return error
    return Refusal("the Parquet data is truncated or damaged. Copy it again.")
