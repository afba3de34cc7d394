"""The settings that reading follows, and a connection made ready for them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import Recogniser
from clicklens.reading.formats.opening import open_table, scratch_folder
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import Report
from clicklens.reading.schema.headers import says_utc
from clicklens.reading.schema.kinds import NO_COLUMN
from clicklens.settings import Settings
from clicklens.sql import query
from clicklens.store.database import connect_spilling_to


def zone_of(header: str, settings: Settings) -> str:
    """The zone of the times in a column that have no offset."""
    return "UTC" if says_utc(header) else settings.log_timezone or settings.timezone


def check_rejects(report: Report, settings: Settings, optional: Collection[str] = ()) -> None:
    """Refuse a file with too many bad rows. It can do without its `optional` fields."""
    limits = settings.rejects
    if report.rejected <= max(limits.always_allowed, limits.max_share * report.read):
        return
    reason, count = next(iter(report.reasons.items()))
    example = next((one for one in report.examples if one.reason == reason), report.examples[0])
    remedies = ["Mend them"]
    if (field := reason.partition(" ")[0]) in optional:
        remedies.append(f"set `columns.{field}` to another header or to {NO_COLUMN}")
    if limits.max_share or limits.always_allowed:
        remedies.append("raise `rejects.max_share` to load the other rows")
    raise UnreadableFile(
        f"{report.rejected:,} of {report.read:,} rows are bad, {count:,} of them like "
        f"{example}. {', or '.join(remedies)}."
    )


def prepare(connection: DuckDBPyConnection, settings: Settings) -> None:
    connection.execute("set session TimeZone = $zone", {"zone": settings.timezone})
    connection.execute(f"set variable first_position = {settings.first_position}")
    if connection.execute("select getvariable('has_reading_macros')").fetchall() != [(True,)]:
        connection.execute(query("reading/macros"))
        connection.execute("set variable has_reading_macros = true")


@contextmanager
def own_connection(settings: Settings) -> Iterator[DuckDBPyConnection]:
    """For readers that hand back arrays. It spills outside the workspace, which stays untouched."""
    with scratch_folder() as scratch, connect_spilling_to(scratch, settings) as connection:
        prepare(connection, settings)
        yield connection


@contextmanager
def own_table(
    path: Path, recognise: Recogniser, settings: Settings, member: str | None = None
) -> Iterator[tuple[DuckDBPyConnection, RawTable]]:
    """`open_table`, on a connection of its own."""
    with (
        own_connection(settings) as connection,
        open_table(connection, path, recognise, settings.encoding, member) as raw,
    ):
        yield connection, raw
