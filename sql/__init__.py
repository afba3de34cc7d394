"""The SQL, one relation to a file."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection


@cache
def query(name: str) -> str:
    """The text of `NAME.sql`; a name may start with a folder, as in `ctr/funnel`."""
    return files("clicklens.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def queries_in(folder: str) -> list[str]:
    """The text of each file in a folder, in order of name."""
    names = sorted(file.name for file in files("clicklens.sql").joinpath(folder).iterdir())
    return [query(f"{folder}/{name[:-4]}") for name in names if name.endswith(".sql")]


def batches(
    connection: DuckDBPyConnection, name: str, size: int, **variables: object
) -> pa.RecordBatchReader:
    """A query's rows as they come. With bound parameters, DuckDB would first hold all of them."""
    for variable, value in variables.items():
        connection.execute(f"set variable {variable} = $value", {"value": value})
    return connection.sql(query(name)).to_arrow_reader(size)
