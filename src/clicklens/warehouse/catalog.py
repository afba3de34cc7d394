"""catalog.json: the one record of what the warehouse holds. Replacing it is the only commit.

A file that the catalog does not name does not count, so no reader ever meets unfinished work.
"""

import json
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from clicklens.atomic import replacing
from clicklens.errors import ClicklensError
from clicklens.store.workspace import Workspace

FORMAT_VERSION = 1


class CatalogEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ParquetPart(CatalogEntry):
    """One immutable Parquet file, by its path below warehouse/."""

    file: str
    rows: int
    sha256: str


class Accounting(CatalogEntry):
    """read = loaded + duplicate + filtered + rejected. Capped rows are among the loaded."""

    read: int
    loaded: int
    duplicate: int
    filtered: int
    rejected: int
    capped: int


class LoadedSource(CatalogEntry):
    """The content of one log file, parsed once. Copies under other names share the entry."""

    hash: str
    kind: str
    paths: list[str]
    named_day: date | None
    """The date in the file's name, if the result depends on it."""
    reading: dict[str, Any]
    accounting: Accounting
    has_click_flags: bool = False
    days: dict[date, ParquetPart] = Field(default_factory=dict)
    """For a file of events or counts: each day's part, unless it has been replaced."""
    replaced_days: list[date] = Field(default_factory=list)
    """The days on which a newer copy of the file counts instead."""
    delivered_days: list[date] = Field(default_factory=list)
    """The days that the file is the log of. A day with only a few stray rows is not one."""
    jobs: ParquetPart | None = None
    latest_text: date | None = None
    rejects: ParquetPart | None = None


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
    named_day: date | None
    refusal: StoredRefusal | None


class DayTotals(CatalogEntry):
    """What counts on a day, and what was logged but does not."""

    model_config = ConfigDict(frozen=True)

    views: int = 0
    clicks: int = 0
    late_clicks: int = 0
    """Those of `clicks` that are stamped the next day."""
    duplicates: int = 0
    """Views that repeat a view_id of the same day."""
    repeats: int = 0
    """Further clicks on a clicked view."""
    orphans: int = 0
    """Clicks whose view_id matches no view."""
    capped: int = 0
    """Clicks without a view_id, beyond the number of their job's views."""

    def __add__(self, other: "DayTotals") -> "DayTotals":
        return DayTotals(**{name: value + getattr(other, name) for name, value in self})


class BuiltDay(CatalogEntry):
    """One day's views and clicks, joined and added up from all the parts of that day."""

    exposures: ParquetPart | None
    totals: DayTotals
    digest: str | None
    same_day_digest: str | None
    """The digest without the clicks that are stamped the next day."""
    duplicates: dict[int, int]
    """Duplicate views by the load order of their source."""


class Catalog(CatalogEntry):
    format_version: int = FORMAT_VERSION
    commit: int = 0
    timezone: str | None = None
    files: dict[str, SeenFile] = Field(default_factory=dict)
    sources: list[LoadedSource] = Field(default_factory=list)
    """In the order of loading. A source's index here is called its load order."""
    days: dict[date, BuiltDay] = Field(default_factory=dict)
    texts: list[ParquetPart] = Field(default_factory=list)
    job_history: ParquetPart | None = None

    @classmethod
    def read(cls, workspace: Workspace) -> "Catalog":
        """The workspace's catalog, or an empty one if nothing was ever committed."""
        try:
            document = json.loads(workspace.catalog.read_bytes())
            if document["format_version"] > FORMAT_VERSION:
                raise ClicklensError(
                    f"{workspace.catalog} has format version {document['format_version']}: a "
                    f"newer clicklens wrote it, and this one reads up to {FORMAT_VERSION}. "
                    "Upgrade clicklens. Nothing was changed."
                )
            return cls.model_validate(document)
        except FileNotFoundError:
            # Only a killed first ingest leaves a commit's folder without a catalog.
            commits = {path.name for path in workspace.warehouse.glob("[0-9]*")}
            if commits - {folder_of(1)} or (commits and workspace.analyst_database.exists()):
                raise _lost(workspace, "missing") from None
            return cls()
        except (ValueError, KeyError, TypeError) as error:
            raise _lost(workspace, "damaged") from error

    def write(self, workspace: Workspace) -> None:
        with replacing(workspace.catalog) as draft:
            draft.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    def active(
        self, kind: str, days: Iterable[date] | None = None
    ) -> list[tuple[int, ParquetPart]]:
        """The parts of one kind of log that count, each with its load order, in that order."""
        wanted = None if days is None else set(days)
        return [
            (order, part)
            for order, source in enumerate(self.sources)
            if source.kind == kind
            for day, part in source.days.items()
            if wanted is None or day in wanted
        ]

    def exposures(self, days: Iterable[date]) -> list[ParquetPart]:
        return [part for day in days if day in self.days and (part := self.days[day].exposures)]

    def history(self) -> list[ParquetPart]:
        return [self.job_history] if self.job_history else []

    def parts(self) -> list[ParquetPart]:
        """Every file that the catalog names."""
        parts = [*self.texts, *self.history(), *self.exposures(self.days)]
        for source in self.sources:
            parts += filter(None, [*source.days.values(), source.jobs, source.rejects])
        return parts

    def accounts(self) -> list[Accounting]:
        """Each source's accounting, with duplicate views moved from `loaded` to `duplicate`."""
        duplicates: Counter[int] = Counter()
        for day in self.days.values():
            duplicates.update(day.duplicates)
        return [
            source.accounting.model_copy(
                update={
                    "loaded": source.accounting.loaded - duplicates[order],
                    "duplicate": source.accounting.duplicate + duplicates[order],
                }
            )
            for order, source in enumerate(self.sources)
        ]


def folder_of(commit: int) -> str:
    """The folder below warehouse/ that holds all that one commit wrote."""
    return f"{commit:06}"


def _lost(workspace: Workspace, state: str) -> ClicklensError:
    return ClicklensError(
        f"{workspace.catalog} is {state}. Restore it from a backup, or move "
        f"{workspace.warehouse} aside and ingest the logs again."
    )
