"""The warehouse as one catalog describes it. Later commits do not change what it shows."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens.atomic import write_json
from clicklens.context import Context
from clicklens.reading import is_ignored
from clicklens.store.artifacts import digest
from clicklens.store.database import connect
from clicklens.store.faults import explaining_faults
from clicklens.warehouse.days.applications import find_applied_views, show_credits
from clicklens.warehouse.days.events import judge_events
from clicklens.warehouse.days.readiness import Readiness
from clicklens.warehouse.days.strays import find_newest_day
from clicklens.warehouse.days.unfinished import find_unfinished_day
from clicklens.warehouse.loading.context_columns import context_names
from clicklens.warehouse.loading.rereading import days_with_old_rules
from clicklens.warehouse.overlap.held import held_files
from clicklens.warehouse.relations import create_relations, refresh_analyst_database
from clicklens.warehouse.storage.accounts import FileAccount, RefusedFile, file_accounts
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import BuiltDay, DayTotals
from clicklens.warehouse.storage.session import Session


@dataclass(frozen=True)
class Warehouse:
    context: Context
    catalog: Catalog

    @classmethod
    def open(cls, context: Context) -> "Warehouse":
        return cls(context, Catalog.read(context.workspace))

    @property
    def timezone(self) -> str:
        return self.catalog.timezone or self.context.settings.timezone

    @cached_property
    def has_applications(self) -> bool:
        """Whether any are loaded, or a loaded file has a column for them."""
        return self.catalog.has_applications()

    def days(self) -> list[date]:
        """The days with views or counts, in order."""
        return [day for day, built in self.catalog.days.items() if built.exposures]

    def newest_day(self) -> date | None:
        """The newest day that has more than a few stray rows, and is not unfinished."""
        return self._last_days[0]

    def unfinished_day(self) -> date | None:
        """The day after the newest whose logs are still coming in, if there is one."""
        return self._last_days[1]

    def stray_days(self) -> list[date]:
        """The loaded days after the newest day, but for an unfinished one."""
        newest = self.newest_day() or date.min
        return [day for day in self.days() if day > newest and day != self.unfinished_day()]

    def refused_files(self) -> list[RefusedFile]:
        """The files that are refused or held back, and not yet mended, removed or unloaded."""
        held = held_files(self.catalog, self.context.settings.ignore).items()
        return [
            RefusedFile(self.catalog.name_of(order), message, is_held=True)
            for order, message in held
        ] + [
            RefusedFile(name, seen.refusal.message)
            for name, seen in self.catalog.paths.items()
            if seen.refusal and not seen.is_gone and (self.context.workspace.root / name).exists()
            if not is_ignored(Path(name), self.context.settings.ignore)
        ]

    def days_with_old_rules(self) -> list[date]:
        """The days that have rows which were read with other settings than the present ones."""
        return days_with_old_rules(self.catalog, self.context.settings)

    def totals(self, day: date) -> DayTotals:
        return self.catalog.days[day].totals if day in self.catalog.days else DayTotals()

    def kinds(self, day: date) -> frozenset[str]:
        """Which of views, clicks and counts have been delivered for the day."""
        return self._readiness.kinds(day)

    def missing_kinds(self, day: date) -> frozenset[str]:
        """The kinds of file that the day still waits for. With none, it is ready."""
        missing = self._readiness.missing_kinds(day)
        return missing or frozenset(["later hours"] if day == self.unfinished_day() else [])

    def files(self, first: date, last: date) -> list[FileAccount]:
        """The accounts of the files with rows in those days.

        If no jobs file is among them, the one that was loaded last is added.
        """
        files = dict(self.catalog.counting())
        orders = [
            order
            for order, file in files.items()
            if any(day and first <= day <= last for day in [*file.days, file.latest_text])
        ]
        if not any(files[order].jobs for order in orders):
            orders += [order for order, file in files.items() if file.jobs][-1:]
        accounts = file_accounts(self.catalog)
        return [accounts[order] for order in orders]

    def day_digests(
        self, day: date, window_days: int, excluded: Iterable[date] = ()
    ) -> dict[str, str]:
        """A digest of each day's exposures in the window, from the catalog alone."""
        digests = {
            each: self._digest_day(built, is_last=each == day)
            for each, built in self._span(day, window_days).items()
        }
        excluded = set(excluded)
        return {
            str(each): found for each, found in digests.items() if found and each not in excluded
        }

    def snapshot(
        self, day: date, window_days: int, excluded: Iterable[date] = ()
    ) -> dict[str, Any]:
        """Digests that change if and only if what `window` gives would change."""
        excluded = set(excluded)
        days = self.day_digests(day, window_days, excluded)
        changes = self.job_changes_until(day)
        # The jobs' digest reads every day of the window, and `status` asks for it for every past
        # window. So it is cached, under a key made of all that it depends on.
        key = digest([day, window_days, days, self.day_digests(day, window_days), changes])
        jobs = self._cached(key, lambda: self._digest_jobs(day, window_days, excluded))
        snapshot = {"days": days, "jobs": jobs}
        included = sorted(self._span(day, window_days).keys() - excluded)
        if credits := [part.sha256 for part in self.catalog.credits(included, day)]:
            key = digest([credits, included, context_names(self.context.settings)])
            if found := self._cached(key, lambda: self._digest_applications(included, day)):
                snapshot["applications"] = found
        return snapshot

    def job_changes_until(self, day: date) -> int:
        """A digest of how all jobs stood on the day. It is good only as a key to a cache."""
        return sum(change for since, change in self._job_changes if since <= day)

    @contextmanager
    def window(
        self, day: date, window_days: int, excluded: Iterable[date] = ()
    ) -> Iterator[DuckDBPyConnection]:
        """The views `exposures` and `window_versions`, as things stood at the end of `day`.

        `context_exposures` is `exposures` with the context as a map. Neither holds floods.
        `application_exposures` has the applications, with the context as a map and the `delay`.
        `window_jobs` is `window_versions` with the texts.
        `window_texts` is the cheap way to look texts up by id. It may hold those of other jobs too.
        """
        excluded = set(excluded)
        with self._versions(day, window_days, excluded) as session:
            session.show("window_texts", "texts", self.catalog.texts)
            span = self._span(day, window_days)
            named = set(context_names(self.context.settings))
            session.set(
                days_with_other_context=[d for d in span if span[d].context_digests.keys() - named]
            )
            session.define("context_exposures", "window_jobs")
            self._define_applications(session, sorted(span.keys() - excluded), day)
            yield session.connection

    @contextmanager
    def pages(self, days: Collection[date], last: date) -> Iterator[DuckDBPyConnection]:
        """The view `page_views`: these days' views with their pages, as at the end of `last`."""
        with self.session(min(days), last) as session:
            session.show("job_history", "job_history", self.catalog.history())
            session.run("md5_64")
            judge_events(session, self.catalog, days, self.context.settings.floods)
            session.compute("named_pages")
            find_applied_views(session, self.catalog, days, last)
            session.define("paged_views", "page_views", "scrolled_pages")
            yield session.connection

    @contextmanager
    def relations(self) -> Iterator[DuckDBPyConnection]:
        """A connection with the relations that analysts see."""
        with self._connect() as connection:
            create_relations(connection, self.context.workspace, self.catalog)
            yield connection

    def refresh_analyst_database(self) -> None:
        """Bring warehouse.duckdb up to date. The caller holds the lock."""
        with explaining_faults(self.context.workspace):
            refresh_analyst_database(self.context.workspace, self.catalog)

    @cached_property
    def _readiness(self) -> Readiness:
        return Readiness.of(self.catalog, self.days(), set(self.stray_days()))

    @cached_property
    def _last_days(self) -> tuple[date | None, date | None]:
        """The newest day, and the unfinished one."""
        catalog, zone = self.catalog, self.timezone
        newest = find_newest_day(catalog, zone)
        unfinished = newest and find_unfinished_day(self.context.workspace, catalog, newest, zone)
        if unfinished and unfinished == newest:
            newest = find_newest_day(catalog, zone, before=unfinished)
        return newest, unfinished

    @cached_property
    def _job_changes(self) -> list[tuple[date, int]]:
        with self._connect() as connection:
            session = Session(self.context.workspace, connection)
            session.show("job_history", "job_history", self.catalog.history())
            return session.fetch("job_changes")

    def _digest_day(self, built: BuiltDay, *, is_last: bool) -> str | None:
        rows = built.same_day_digest if is_last else built.digest
        context = {
            name: built.context_digests[name][is_last]
            for name in context_names(self.context.settings)
            if name in built.context_digests
        }
        return digest([rows, context]) if context else rows

    def _digest_jobs(self, day: date, window_days: int, excluded: set[date]) -> str:
        with self._versions(day, window_days, excluded) as session:
            session.run("md5_64")
            return str(session.fetch("window_digest")[0][0])

    def _digest_applications(self, days: list[date], last: date) -> str:
        with self.session(days[0], last) as session:
            session.run("md5_64")
            self._define_applications(session, days, last)
            return str(session.fetch("applications_digest")[0][0] or "")

    def _define_applications(self, session: Session, days: list[date], last: date) -> None:
        session.set(included_days=days)
        show_credits(session, self.catalog, days, last)
        session.define("application_exposures")

    def _cached(self, key: str, compute: Callable[[], str]) -> str:
        path = self.context.workspace.cache / "snapshots" / f"{key}.json"
        with suppress(OSError, ValueError):
            return str(json.loads(path.read_bytes()))
        value = compute()
        if self.catalog.files:
            with suppress(OSError):  # the workspace may be read-only
                write_json(path, value)
        return value

    def _span(self, day: date, window_days: int) -> dict[date, BuiltDay]:
        days = self.catalog.days.items()
        return {each: built for each, built in days if 0 <= (day - each).days < window_days}

    @contextmanager
    def _connect(self) -> Iterator[DuckDBPyConnection]:
        workspace = self.context.workspace
        settings = self.context.settings.model_copy(update={"timezone": self.timezone})
        with explaining_faults(workspace), connect(workspace, settings) as connection:
            yield connection

    @contextmanager
    def session(self, first: date, last: date) -> Iterator[Session]:
        """A connection for the queries of sql/warehouse that read these days."""
        with self._connect() as connection:
            session = Session(self.context.workspace, connection)
            names = context_names(self.context.settings)
            session.set(first_day=first, last_day=last, context_names=names)
            session.run("named_context")
            yield session

    @contextmanager
    def _versions(self, day: date, window_days: int, excluded: set[date]) -> Iterator[Session]:
        span = self._span(day, window_days)
        included = self.catalog.exposures(each for each in span if each not in excluded)
        left_out = self.catalog.exposures(each for each in span if each in excluded)
        with self.session(day - timedelta(window_days - 1), day) as session:
            session.show("included_exposures", "exposures", included)
            session.show("excluded_exposures", "exposures", left_out)
            session.show("job_history", "job_history", self.catalog.history())
            session.define("exposures", "window_versions")
            yield session
