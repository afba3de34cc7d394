"""DuckDB connections with the macros and settings that reading needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import HeaderScorer
from clicklens.reading.formats.opening import open_table, scratch_folder
from clicklens.reading.formats.raw_table import RawTable
from clicklens.settings import Settings
from clicklens.sql import query
from clicklens.store.database import connect_spilling_to


def prepare(connection: DuckDBPyConnection, settings: Settings) -> None:
    connection.execute("set session TimeZone = $zone", {"zone": settings.timezone})
    connection.execute(f"set variable first_position = {settings.first_position}")
    if connection.execute("select getvariable('has_reading_macros')").fetchall() != [(True,)]:
        connection.execute(query("reading/macros"))
        connection.execute("set variable has_reading_macros = true")


@contextmanager
def temporary_connection(settings: Settings) -> Iterator[DuckDBPyConnection]:
    """For readers that return arrays. It spills to the system's temporary folder."""
    with scratch_folder() as scratch, connect_spilling_to(scratch, settings) as connection:
        prepare(connection, settings)
        yield connection


@contextmanager
def open_standalone(
    path: Path, score_header: HeaderScorer, settings: Settings, member: str | None = None
) -> Iterator[tuple[DuckDBPyConnection, RawTable]]:
    """`open_table`, on a connection of its own."""
    with (
        temporary_connection(settings) as connection,
        open_table(connection, path, score_header, settings.encoding, member) as raw,
    ):
        yield connection, raw
