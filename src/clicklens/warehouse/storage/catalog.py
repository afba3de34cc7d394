"""catalog.json: the one record of what the warehouse holds. Replacing it is the only commit.

A file that the catalog does not name does not count, so no reader ever meets unfinished work.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache

from pydantic import Field

from clicklens.atomic import replacing
from clicklens.errors import ClicklensError
from clicklens.store.workspace import Workspace
from clicklens.upgrade.catalog import upgrade_catalog
from clicklens.warehouse.storage.entries import (
    FORMAT_VERSION,
    BuiltDay,
    CatalogEntry,
    CreditedDay,
    DayRows,
    LoadedFile,
    ParquetPart,
    SeenPath,
)
from clicklens.warehouse.storage.forgotten import ForgottenUsers

Logged = Sequence[tuple[int, DayRows]]
"""Stored rows, each with the load order of its file."""


class Catalog(CatalogEntry):
    format_version: int
    commit: int = 0
    timezone: str | None = None
    flood_rules: str | None = None
    """A digest of the `floods` settings that the days were built with."""
    application_days: int | None = None
    """The `applications.window_days` that applications were credited with."""
    read_with: str | None = None
    """A digest of the reading settings of the last ingest that looked at all logs and sources."""
    paths: dict[str, SeenPath] = Field(default_factory=dict)
    files: list[LoadedFile] = Field(default_factory=list)
    """In the order of loading. A file's index here is called its load order."""
    days: dict[date, BuiltDay] = Field(default_factory=dict)
    credited: dict[date, CreditedDay] = Field(default_factory=dict)
    texts: list[ParquetPart] = Field(default_factory=list)
    job_history: ParquetPart | None = None
    former_digests: dict[str, str] = Field(default_factory=dict)
    """The names that format 1 gave to days' contents. Stored results know the days by them."""
    forgotten: ForgottenUsers | None = None
    stand_ins: dict[date, ParquetPart] = Field(default_factory=dict)
    """The events of forgotten users who were left out. See days/stand_ins.py."""
    needs_purge: bool = False
    """Files that the catalog no longer names may hold what had to be erased."""

    @classmethod
    def read(cls, workspace: Workspace, *, to_change: bool = False) -> "Catalog":
        """The workspace's catalog, or an empty one if nothing was ever committed.

        Readers share one object, since a year of hourly files takes a while to parse.
        """
        try:
            content = workspace.catalog.read_bytes()
        except FileNotFoundError:
            # Only a killed first ingest leaves a commit's folder without a catalog.
            commits = {path.name for path in workspace.warehouse.glob("[0-9]*")}
            if commits - {folder_of(1)} or (commits and workspace.analyst_database.exists()):
                raise _lost(workspace, "missing") from None
            return cls(format_version=FORMAT_VERSION)
        return (_parsed.__wrapped__ if to_change else _parsed)(workspace, content)

    def write(self, workspace: Workspace) -> None:
        with replacing(workspace.catalog) as draft:
            draft.write_text(self.model_dump_json(exclude_defaults=True), encoding="utf-8")

    def counting(self) -> Iterator[tuple[int, LoadedFile]]:
        """The files that are not held back, each with its load order."""
        return ((order, file) for order, file in enumerate(self.files) if not file.conflict)

    def active(self, kind: str, days: Iterable[date] | None = None) -> Logged:
        """The stored rows of this kind that count, in load order."""
        wanted = None if days is None else set(days)
        return [
            (order, rows)
            for order, file in self.counting()
            for rows in file.counted_rows(kind)
            if wanted is None or rows.day in wanted
        ]

    def holders(self, order: int) -> list[str]:
        """The paths that held the file's bytes when they were last looked at."""
        seen = ((name, self.paths.get(name)) for name in self.files[order].paths)
        return [name for name, own in seen if own and own.order == order and not own.is_gone]

    def name_of(self, order: int) -> str:
        return [*self.holders(order), *self.files[order].paths][0]

    def exposures(self, days: Iterable[date]) -> list[ParquetPart]:
        return [part for day in days if day in self.days and (part := self.days[day].exposures)]

    def clicked(self, days: Iterable[date]) -> list[ParquetPart]:
        return [part for day in days if day in self.days and (part := self.days[day].clicked)]

    def credits(self, view_days: Iterable[date], last: date = date.max) -> list[ParquetPart]:
        """The parts that credit views of these days with applications stamped up to `last`."""
        wanted = set(view_days)
        return [
            own.credits
            for day, own in self.credited.items()
            if own.credits and day <= last and not wanted.isdisjoint(own.by_view_day)
        ]

    def has_applications(self) -> bool:
        return any(
            file.has_application_column or rows.kind == "applications"
            for _, file in self.counting()
            for rows in file.logged
        )

    def history(self) -> list[ParquetPart]:
        return [self.job_history] if self.job_history else []

    def expired_days(self) -> set[date]:
        return {day for day, built in self.days.items() if built.is_expired}

    def parts(self) -> list[ParquetPart]:
        """Every file that the catalog names."""
        parts = [*self.texts, *self.history(), *self.exposures(self.days)]
        parts += [*self.clicked(self.days), *self.stand_ins.values()]
        parts += [own.credits for own in self.credited.values() if own.credits]
        for file in self.files:
            logged = (part for rows in file.logged for part in (rows.part, rows.remainder))
            parts += filter(None, [*logged, file.jobs, file.rejects])
        return list({part.file: part for part in parts}.values())


@lru_cache(maxsize=1)
def _parsed(workspace: Workspace, content: bytes) -> Catalog:
    try:
        document = json.loads(content)
        version = document["format_version"]
        if version > FORMAT_VERSION:
            raise ClicklensError(
                f"{workspace.catalog} has format version {version}: a newer clicklens wrote it, "
                f"and this one reads up to {FORMAT_VERSION}. Upgrade clicklens. "
                "Nothing was changed."
            )
        return Catalog.model_validate(
            upgrade_catalog(document) if version < FORMAT_VERSION else document
        )
    except (ValueError, KeyError, TypeError) as error:
        raise _lost(workspace, "damaged") from error


def folder_of(commit: int) -> str:
    """The folder below warehouse/ that holds all that one commit wrote."""
    return f"{commit:06}"


def _lost(workspace: Workspace, state: str) -> ClicklensError:
    return ClicklensError(
        f"{workspace.catalog} is {state}. Restore it from a backup, or move "
        f"{workspace.warehouse} aside and ingest the logs again."
    )
