"""What the catalog records of each part, file and day."""

from collections import Counter
from datetime import date

from pydantic import BaseModel, ConfigDict, Field

FORMAT_VERSION = 3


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
    """One file's views, clicks or counts of one day."""

    kind: str
    day: date
    rows: int
    part: ParquetPart | None
    """None once the rows have expired, or what replaced them was replaced in turn."""
    member: int = 0
    """Small files that are loaded together share a part. Its column `member` tells them apart."""
    replaced_by: int | None = None
    """The load order of the file that counts instead."""


class Accounting(CatalogEntry):
    """read = loaded + duplicate + filtered + rejected. Capped rows are among the loaded."""

    read: int
    loaded: int
    duplicate: int = 0
    filtered: int = 0
    rejected: int = 0
    capped: int = 0


class LoadedSource(CatalogEntry):
    """The content of one log file, parsed once. Copies under other names share the entry."""

    hash: str
    kind: str
    paths: list[str]
    named_day: date | None = None
    """The date in the file's name, if the result depends on it."""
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
    has_variants: bool = False
    breakdown: str = ""
    """For counts: a digest of the columns. Files that differ in it are different reports."""
    logged: list[DayRows] = Field(default_factory=list)
    delivered_days: list[date] = Field(default_factory=list)
    """The days that the file is the log of. A day with only a few stray rows is not one."""
    jobs: ParquetPart | None = None
    latest_text: date | None = None
    rejects: ParquetPart | None = None
    is_unloaded: bool = False

    @property
    def days(self) -> Counter[date]:
        """The number of rows on each day where they have not been replaced."""
        days: Counter[date] = Counter()
        for rows in self.logged:
            if rows.replaced_by is None:
                days[rows.day] += rows.rows
        return days

    @property
    def replaced_days(self) -> dict[date, int]:
        """The load order of the file that counts instead, on each day that has one."""
        return {rows.day: rows.replaced_by for rows in self.logged if rows.replaced_by is not None}

    @property
    def is_replaced(self) -> bool:
        return bool(self.logged) and not self.days


class Stamp(CatalogEntry):
    """A file's size and times. While they stay the same, the file is not read again."""

    size: int
    modified_ns: int
    changed_ns: int


class StoredRefusal(CatalogEntry):
    message: str
    tried_with: str
    """A digest of the reading settings and the release. If it changes, the file is tried again."""


class SeenFile(CatalogEntry):
    """What a path held when it was last looked at."""

    stamp: Stamp
    hash: str | None
    source: int | None
    """The index in `Catalog.sources` of the last content at this path that was not refused."""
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
    """Rows of counts that a later export has restated."""
    combined: int = 0
    """Jobs whose counts are the sum of several exports."""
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
    """Duplicate views by the load order of their source."""
    restated: dict[int, int] = Field(default_factory=dict)
    """Restated rows of counts, likewise."""
    is_expired: bool = False
    """Its events are gone, so it can never be built again."""
