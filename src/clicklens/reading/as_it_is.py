"""Loads a file with its own columns, for a source's `select` to query."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.columnar import columns_in_utc
from clicklens.reading.formats.opening import open_table, scratch_folder, unpack
from clicklens.reading.formats.raw_table import Projection, literal, literal_path
from clicklens.reading.formats.text import as_text
from clicklens.reading.formats.unpacking import first_bytes
from clicklens.reading.refusal import UnreadableFile, guarded_read
from clicklens.reading.schema.headers import plain_name
from clicklens.reading.schema.kinds import LOGS
from clicklens.reading.schema.mapping import header_scorer
from clicklens.reading.schema.names import partitions_of
from clicklens.settings import Settings

# No text matches these formats, so a time stays as it was written, with its offset.
_JSON = """from read_json($path, sample_size = -1, union_by_name = true, hive_partitioning = false,
    dateformat = '%Y never', timestampformat = '%Y never')"""


def load_as_it_is(
    connection: DuckDBPyConnection, path: Path, settings: Settings, name: str
) -> None:
    """Parquet and JSON keep their types. Any other format is all text, so `007` keeps its zeros.

    Hive folders are further columns.
    """
    with guarded_read(path), scratch_folder() as scratch:
        plain, _ = unpack(path, scratch)
        start = first_bytes(plain).lstrip(b"\xef\xbb\xbf \t\r\n")
        try:
            if start.startswith(b"PAR1"):
                _load_parquet(connection, plain, name)
            elif start.startswith((b"{", b"[")):
                text = as_text(plain, scratch, settings.encoding).path
                connection.execute(f"create table {name} as {_JSON}", {"path": literal_path(text)})
            else:
                _load_cells(connection, plain, settings, name)
        except (duckdb.InvalidInputException, duckdb.IOException) as error:
            raise UnreadableFile(f"it is damaged or cut off. {error}") from None
    own = set(map(plain_name, connection.table(name).columns))
    for column, value in partitions_of(path).items():
        if column not in own:
            added = f"{_quoted(column)} varchar default {literal(value)}"
            connection.execute(f"alter table {name} add column {added}")


def _load_parquet(connection: DuckDBPyConnection, path: Path, name: str) -> None:
    given, in_utc = {"path": literal_path(path)}, columns_in_utc(connection, path)
    rows = connection.sql("from read_parquet($path, hive_partitioning = false)", params=given)
    columns = (
        f"timezone('UTC', {_quoted(one)}) as {_quoted(one)}" if one in in_utc else _quoted(one)
        for one in rows.columns
    )
    rows.project(", ".join(columns)).create(name)


def _load_cells(connection: DuckDBPyConnection, path: Path, settings: Settings, name: str) -> None:
    with open_table(connection, path, header_scorer(LOGS, settings), settings.encoding) as raw:
        raw.stage(connection, Projection(", ".join(raw.cells)))
        faults = "select line, fault from staged where fault is not null order by line limit 1"
        for line, fault in connection.execute(faults).fetchall():
            raise UnreadableFile(f"on line {line}, {fault}.")
        columns = ", ".join(
            f"nullif({cell}, '') as {_quoted(header or cell)}"
            for header, cell in zip(raw.header, raw.cells, strict=True)
        )
        connection.execute(
            f"create table {name} as select {columns} from staged "
            f"where concat({', '.join(raw.cells)}) <> '' order by line"
        )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
