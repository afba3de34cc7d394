"""What the catalog records of each part, file and day."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from pydantic import BaseModel, ConfigDict, Field

from clicklens.settings.warehouse import Overlap

FORMAT_VERSION = 3

Recency = tuple[int, bool, date]


class CatalogEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ParquetPart(CatalogEntry):
    """One immutable Parquet file, by its path below warehouse/."""

    model_config = ConfigDict(frozen=True)

    file: str
    rows: int
    sha256: str
    format_version: int
    """A part of an earlier format lacks the later columns. They are read as null."""


class DayRows(CatalogEntry):
    """One file's views, clicks, applications or counts of one day."""

    kind: str
    day: date
    rows: int
    part: ParquetPart | None
    """None once the rows have expired, or their path has been overwritten twice since."""
    member: int = 0
    """Small files that are loaded together share a part. Its column `member` tells them apart."""
    has_users: bool | None = None
    """Whether any row came with a user's id. Earlier formats did not record it."""
    listed: int = 0
    """How many are views whose position is only their place in a list of results."""
    superseded: int = 0
    """How many of the rows do not count, because other files repeat or replace them."""
    superseded_by: list[int] = Field(default_factory=list)
    """The load orders of those files."""
    remainder: ParquetPart | None = None
    """The rows that still count, if some are superseded."""

    @property
    def counted(self) -> int:
        return self.rows - self.superseded

    @property
    def counted_part(self) -> ParquetPart | None:
        return self.remainder if self.superseded else self.part


class Accounting(CatalogEntry):
    """read = loaded + duplicate + filtered + rejected. Capped rows are among the loaded."""

    read: int
    loaded: int
    duplicate: int = 0
    filtered: int = 0
    rejected: int = 0
    capped: int = 0


class Conflict(CatalogEntry):
    """Why a file is held back: its rows do not tell how it relates to another file."""

    kind: str
    day: date | None
    examples: dict[int, str]
    """A row of each of the two files, by load order. It holds no user id."""


class LoadedFile(CatalogEntry):
    """The content of one log file, parsed once. Copies under other names share the entry."""

    hash: str
    kind: str
    paths: list[str]
    delivery: int = 0
    """The number of the ingest that brought it."""
    read_with: str | None = None
    """A digest of the reading settings. None if unknown, which is taken to mean today's."""
    file_day: date | None = None
    """The date in the file's name, or that a feed gives itself."""
    named_day: date | None = None
    """The date in the file's name, if the rows depend on it."""
    partitions: dict[str, str] = Field(default_factory=dict)
    """Likewise for the columns that its folders give."""
    accounting: Accounting
    notes: list[str] = Field(default_factory=list)
    reasons: dict[str, int] = Field(default_factory=dict)
    other_columns: list[str] = Field(default_factory=list)
    """The headers that hold none of our fields."""
    context_columns: list[str] = Field(default_factory=list)
    """Those of them that were kept as context, by their plain names."""
    has_click_flags: bool = False
    has_application_column: bool = False
    has_variants: bool = False
    breakdown: str = ""
    """For counts: a digest of the `split_columns` that it has, if any."""
    logged: list[DayRows] = Field(default_factory=list)
    delivered_days: list[date] = Field(default_factory=list)
    """The days that the file is the log of. A day with only a few stray rows is not one."""
    jobs: ParquetPart | None = None
    latest_text: date | None = None
    publisher: str | None = None
    """Set if the file is a complete feed of this publisher's jobs."""
    rejects: ParquetPart | None = None
    overwrote: list[int] = Field(default_factory=list)
    """The load orders of the files that were at its path before, and that it may correct."""
    declared: Overlap | None = None
    """What the setting `overlap` said of it, when it was last compared with other files."""
    conflict: Conflict | None = None
    """Set while it is held back. Its rows are stored, but do not count."""
    has_counted: bool = False
    is_unloaded: bool = False

    @property
    def days(self) -> Counter[date]:
        """The number of rows that count, on each day that has any."""
        days: Counter[date] = Counter()
        for rows in () if self.conflict else self.logged:
            days[rows.day] += rows.counted
        return +days

    @property
    def last_day(self) -> date:
        return max((rows.day for rows in self.logged), default=self.file_day or date.min)

    @property
    def recency(self) -> Recency:
        """Greater for the later of two files. Within a delivery, the days say which that is."""
        return self.delivery, self.declared == "replace", self.last_day

    @property
    def is_superseded(self) -> bool:
        return bool(self.logged) and not self.days

    def leave_out_expired(self, expired: list[DayRows]) -> None:
        """Count rows as filtered that can never count, as the events of their days are deleted."""
        self.logged = [rows for rows in self.logged if rows not in expired]
        count = sum(rows.rows for rows in expired)
        self.accounting.loaded -= count
        self.accounting.filtered += count
        self.notes.append(
            f"Left out {count:,} rows of days whose events have expired, the latest being "
            f"{max(rows.day for rows in expired)}. See `event_retention_days`."
        )

    def counted_rows(self, kind: str) -> Iterator[DayRows]:
        return (rows for rows in self.logged if rows.kind == kind and rows.counted_part)


class Stamp(CatalogEntry):
    """A file's size and times. While they stay the same, the file is not read again."""

    size: int
    modified_ns: int
    changed_ns: int


class StoredRefusal(CatalogEntry):
    message: str
    tried_with: str
    """A digest of the reading settings and the release. If it changes, the file is tried again."""


class SeenPath(CatalogEntry):
    """What a path held when it was last looked at."""

    stamp: Stamp
    hash: str | None
    order: int | None
    """The load order of the last content at this path that was not refused."""
    named_day: date | None = None
    refusal: StoredRefusal | None = None
    is_unloaded: bool = False
    """Whether these bytes are to stay out, be they readable or not."""
    is_gone: bool = False


class DayTotals(CatalogEntry):
    """What counts on a day, and what was logged but does not."""

    model_config = ConfigDict(frozen=True)

    views: int = 0
    clicks: int = 0
    late_clicks: int = 0
    """Those of `clicks` that are stamped the next day."""
    duplicates: int = 0
    """Views that repeat the id and job of another of the same day."""
    repeats: int = 0
    """Further clicks on a clicked view."""
    orphans: int = 0
    """Clicks whose view_id or search_id matches no view."""
    capped: int = 0
    """Clicks without such an id, beyond the number of their job's views."""
    restated: int = 0
    """Rows of counts that another file or a later extraction has restated."""
    combined: int = 0
    """Jobs whose counts are the sum of several files."""
    overridden: int = 0
    """Logged views of jobs that have counts for the day, which stand in their place."""
    flood_users: int = 0
    """Users past a limit of `floods`."""
    flood_views: int = 0
    flood_clicks: int = 0
    blocked_views: int = 0
    blocked_clicks: int = 0

    @property
    def counted_views(self) -> int:
        """The views that models learn from: all but those of floods and of blocked users."""
        return self.views - self.flood_views - self.blocked_views

    @property
    def counted_clicks(self) -> int:
        return self.clicks - self.flood_clicks - self.blocked_clicks

    def __add__(self, other: "DayTotals") -> "DayTotals":
        return DayTotals(**{name: value + getattr(other, name) for name, value in self})


class BuiltDay(CatalogEntry):
    """One day's views and clicks, joined and added up from all the parts of that day."""

    exposures: ParquetPart | None
    totals: DayTotals
    digest: str | None
    same_day_digest: str | None
    """The digest without the clicks that are stamped the next day."""
    context_digests: dict[str, tuple[str, str]] = Field(default_factory=dict)
    """The same two digests for each context column."""
    duplicates: dict[int, int] = Field(default_factory=dict)
    """Duplicate views by the load order of their file."""
    restated: dict[int, int] = Field(default_factory=dict)
    """Rows of counts that were extracted again later, likewise."""
    clicked: ParquetPart | None = None
    """Its clicked views and counts. They are stored only where applications may need them."""
    is_expired: bool = False
    """Its events are gone, so it can never be built again."""


class CreditedDay(CatalogEntry):
    """What became of the applications that are stamped on one day."""

    credits: ParquetPart | None
    by_view_day: dict[date, int]
    """How many count on each day."""
    repeats: int = 0
    """Further applications after one click."""
    uncredited: int = 0
    """Those that found no click within `applications.window_days`."""
    is_expired: bool = False
