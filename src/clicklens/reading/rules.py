"""The settings that reading follows, and a connection made ready for them."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
from duckdb import DuckDBPyConnection

from clicklens.reading.formats.opening import scratch_folder
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import Report
from clicklens.reading.schema.headers import says_utc
from clicklens.reading.schema.kinds import NO_COLUMN
from clicklens.settings import Settings
from clicklens.sql import query


@dataclass(frozen=True)
class Rules:
    """The defaults are for a data frame, which comes without settings and may lose no row."""

    timezone: str
    date_format: str | None = None
    decimal_mark: str | None = None
    crawlers: tuple[str, ...] = ()
    max_share: float = 0
    always_allowed: int = 0
    log_timezone: str | None = None
    first_position: int = 1

    @classmethod
    def of(cls, settings: Settings) -> "Rules":
        return cls(
            settings.timezone,
            settings.date_format,
            settings.decimal_mark,
            settings.crawlers,
            settings.rejects.max_share,
            settings.rejects.always_allowed,
            settings.log_timezone,
            settings.first_position,
        )

    def zone_of(self, header: str) -> str:
        """The zone of the times in a column that have no offset."""
        return "UTC" if says_utc(header) else self.log_timezone or self.timezone

    @property
    def crawler_pattern(self) -> str:
        return "(?i)" + "|".join(map(re.escape, self.crawlers))

    def prepare(self, connection: DuckDBPyConnection) -> None:
        connection.execute("set session TimeZone = $zone", {"zone": self.timezone})
        connection.execute(f"set variable first_position = {self.first_position}")
        if connection.execute("select getvariable('has_reading_macros')").fetchall() != [(True,)]:
            connection.execute(query("reading/macros"))
            connection.execute("set variable has_reading_macros = true")

    def check_rejects(self, report: Report, optional: Collection[str] = ()) -> None:
        """Refuse a file with too many bad rows. It can do without its `optional` fields."""
        if report.rejected <= max(self.always_allowed, self.max_share * report.read):
            return
        reason, count = next(iter(report.reasons.items()))
        example = next((one for one in report.examples if one.reason == reason), report.examples[0])
        remedies = ["Mend them"]
        if (field := reason.partition(" ")[0]) in optional:
            remedies.append(f"set `columns.{field}` to another header or to {NO_COLUMN}")
        if self.max_share or self.always_allowed:
            remedies.append("raise `rejects.max_share` to load the other rows")
        raise UnreadableFile(
            f"{report.rejected:,} of {report.read:,} rows are bad, {count:,} of them like "
            f"{example}. {', or '.join(remedies)}."
        )


@contextmanager
def own_connection(settings: Settings | None = None) -> Iterator[DuckDBPyConnection]:
    """For readers that hand back arrays. It spills outside the workspace, which stays untouched."""
    with scratch_folder() as scratch:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "temp_directory": str(scratch),
        }
        if settings:
            config["memory_limit"] = settings.memory_limit
        if settings and settings.threads:
            config["threads"] = settings.threads
        with duckdb.connect(config=config) as connection:
            connection.execute("set enable_progress_bar = false")
            yield connection
