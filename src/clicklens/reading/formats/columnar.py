"""Parquet files. Their typed values become text, which is read as in any other format."""

from collections.abc import Collection, Iterator
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from clicklens.reading.formats.raw_table import Projection, RawTable, literal_path, scan_in_order
from clicklens.reading.refusal import UnreadableFile, check_columns
from clicklens.reading.report import FileFacts

# Below these, a float holds every whole number. Ids above them have lost digits.
_EXACT = {"FLOAT": 2**24, "DOUBLE": 2**53}


class Parquet(RawTable):
    """`line` counts rows."""

    def __init__(self, path: Path, connection: DuckDBPyConnection) -> None:
        relation = "read_parquet($path, hive_partitioning = false)"
        self._parameters = {"path": literal_path(path)}
        try:
            in_utc = columns_in_utc(connection, path)
            described = connection.execute(f"describe from {relation}", self._parameters).fetchall()
            leaves = [
                leaf
                for at, (name, type_, *_) in enumerate(described, 1)
                for leaf in _leaves(name, f"#{at}", connection.sqltype(type_), in_utc)
            ]
        except duckdb.Error as error:
            raise _damaged(error) from None
        self.header = [name for name, _, _ in leaves]
        self.lists = [name for name, type_, _ in leaves if type_.id == "list"]
        check_columns(len(self.header))
        self.facts = FileFacts("parquet")
        cells = (f"{text} as c{at}" for at, (_, _, text) in enumerate(leaves))
        self._select = f"select {', '.join(cells)} from {relation}"

    def _scan(self, connection: DuckDBPyConnection, projection: Projection) -> str:
        try:
            return scan_in_order(connection, projection, self._select, self._parameters)
        except duckdb.Error as error:
            raise _damaged(error) from None


def columns_in_utc(connection: DuckDBPyConnection, path: Path) -> set[str]:
    """The times of Spark, Hive and Impala are in UTC, though their type does not say so."""
    schema = "select name from parquet_schema(?) where type = 'INT96'"
    return {name for (name,) in connection.execute(schema, [literal_path(path)]).fetchall()}


def _leaves(
    name: str, column: str, type_: DuckDBPyType, in_utc: Collection[str]
) -> Iterator[tuple[str, DuckDBPyType, str]]:
    """Each header, type and SQL. The member `id` of a struct `job` is the column `job.id`."""
    if type_.id != "struct":
        is_utc = name in in_utc or name.rpartition(".")[2] in in_utc
        yield name, type_, f"{column}::varchar || 'Z'" if is_utc else _as_text(column, str(type_))
        return
    for at, (member, inner) in enumerate(type_.children, 1):
        assert isinstance(inner, DuckDBPyType)
        yield from _leaves(f"{name}.{member}", f"struct_extract_at({column}, {at})", inner, in_utc)


def _as_text(column: str, type_: str) -> str:
    if type_ in _EXACT:
        return f"float_text({column}, {_EXACT[type_]})"
    if type_.startswith("DECIMAL") and type_.endswith(")"):
        return rf"regexp_replace({column}::varchar, '\.0+$', '')"
    if type_.startswith(("STRUCT", "MAP")):  # a list of objects, or an object
        return f"to_json({column})::varchar"
    if type_ == "BLOB":
        return f"coalesce(try(decode({column})), hex({column}))"
    return f"replace({column}::varchar, e'\\r\\n', e'\\n')"


def _damaged(error: duckdb.Error) -> Exception:
    """A refusal, unless the machine is out of memory or disk, or the query was interrupted."""
    is_stopped = isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException)
    if is_stopped or (isinstance(error, duckdb.IOException) and "write" in str(error).lower()):
        return error
    return UnreadableFile("the Parquet data is truncated or damaged. Copy it again.")
