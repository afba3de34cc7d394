"""Ingest: load what is new, rebuild what that touches, and commit all of it or none."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from clicklens import __version__
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.store.artifacts import digest
from clicklens.store.database import connect
from clicklens.store.faults import explaining_faults
from clicklens.store.warehouse.arrivals import Arrival, find_arrivals
from clicklens.store.warehouse.catalog import Catalog, Part, Refusal, SeenFile, Source
from clicklens.store.warehouse.days import rebuild_days
from clicklens.store.warehouse.jobs import TextStore, extend_history, rebuild_history, require_texts
from clicklens.store.warehouse.parsing import parse
from clicklens.store.warehouse.parts import Commit, Session, is_whole
from clicklens.store.warehouse.relations import publish
from clicklens.store.warehouse.replacing import replace_earlier_copies
from clicklens.store.warehouse.summary import summarise
from clicklens.threads import cores


def ingest(
    context: Context,
    path: Path | None = None,
    reload: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Load the new files at `path`, a folder or one file. The caller holds the lock.

    A refused file raises nothing: the others load, and the summary names it. `reload` parses
    known files again, with today's settings, and keeps their place in the load order.
    """
    workspace, settings = context.workspace, context.settings
    with explaining_faults(workspace):
        before = Catalog.read(workspace)
        if before.timezone not in (None, settings.timezone) and not reload:
            raise _other_timezone(context, before)
        catalog = before.model_copy(deep=True)
        arrivals = find_arrivals(workspace, catalog, path)
        with Commit.after(workspace, catalog) as commit:
            _Load(context, catalog, commit, arrivals, reload, progress or no_progress).run()
            commit.sync_folders()
        if catalog != before:
            _mark_retired(context, before, catalog)
            catalog.commit += commit.folder.exists()
            catalog.write(workspace)
        if catalog.sources:
            publish(workspace, catalog)
        return summarise(arrivals, before, catalog)


@dataclass
class _Load:
    """One ingest's changes to a catalog that is not yet written."""

    context: Context
    catalog: Catalog
    commit: Commit
    arrivals: list[Arrival]
    is_reload: bool
    progress: Progress
    touched_days: set[date] = field(default_factory=set)
    new_jobs: list[Part] = field(default_factory=list)
    parsed_sources: set[int] = field(default_factory=set)

    def run(self) -> None:
        workspace, settings = self.context.workspace, self.context.settings
        tried_with = digest([settings.reading_options(), settings.timezone, __version__])
        if self.is_reload:
            self._drop_damaged()
        else:
            for arrival in self.arrivals:
                arrival.recall(tried_with)
        changed = self._with_status("pending")
        if not changed and not self.is_reload:
            return
        with connect(workspace, settings) as database:
            self._parse_all(database, changed)
            self._remember(changed, tried_with)
            self._fix_timezone()
            self._rebuild(Session(workspace, database), changed)
        self.progress(len(changed) + 1, len(changed) + 1)

    def _with_status(self, status: str) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.status == status]

    def _drop_damaged(self) -> None:
        workspace, catalog = self.context.workspace, self.catalog
        catalog.texts = [part for part in catalog.texts if is_whole(workspace, part)]
        for day, built in catalog.days.items():
            if built.exposures and not is_whole(workspace, built.exposures):
                self.touched_days.add(day)

    def _parse_all(self, database: DuckDBPyConnection, changed: list[Arrival]) -> None:
        texts = TextStore(self.commit, self.catalog.texts)

        def parse_one(arrival: Arrival) -> Source | None:
            with database.cursor() as cursor:
                session = Session(self.context.workspace, cursor)
                return parse(session, self.commit, texts, arrival, self.context.settings)

        pool = ThreadPoolExecutor(cores())
        try:
            list(pool.map(Arrival.identify, changed))
            while batch := self._next_batch():
                # map keeps the path order, whichever file is parsed first.
                for arrival, source in zip(batch, pool.map(parse_one, batch), strict=True):
                    if source:
                        self._admit(arrival, source)
                    done = len(changed) - len(self._with_status("pending"))
                    self.progress(done, len(changed) + 1)
        finally:
            pool.shutdown(cancel_futures=True)

    def _next_batch(self) -> list[Arrival]:
        """The files to parse now. Of equal bytes one goes first: the rest may be aliases."""
        batch: dict[str | None, Arrival] = {}
        for arrival in self._with_status("pending"):
            if not self._recognise(arrival):
                batch.setdefault(arrival.hash, arrival)
        return list(batch.values())

    def _recognise(self, arrival: Arrival) -> bool:
        """Settle a file whose bytes need no parsing."""
        order = self._source_of(arrival)
        if order is None:
            return False
        source = self.catalog.sources[order]
        if self._is_reloading(order):
            if arrival.name == self._name_to_reload(source, arrival):
                return False
        elif order != arrival.source and arrival.name in source.paths:
            return False  # an earlier copy is back at its path, and is the later one now
        arrival.status = "unchanged" if order == arrival.source else "alias"
        arrival.source = order
        if arrival.name not in source.paths:
            source.paths.append(arrival.name)
        return True

    def _source_of(self, arrival: Arrival) -> int | None:
        sources = self.catalog.sources
        return next(
            (n for n in reversed(range(len(sources))) if arrival.is_copy_of(sources[n])), None
        )

    def _is_reloading(self, order: int) -> bool:
        return self.is_reload and order not in self.parsed_sources

    def _name_to_reload(self, source: Source, arrival: Arrival) -> str:
        """The source's first name that is still at hand, since a name can give a kind or a date."""
        names = {each.name for each in self._with_status("pending") if each.hash == source.hash}
        return next((name for name in source.paths if name in names), arrival.name)

    def _admit(self, arrival: Arrival, source: Source) -> None:
        sources, order = self.catalog.sources, self._source_of(arrival)
        is_back = (
            order is not None and order != arrival.source and arrival.name in sources[order].paths
        )
        if order is not None and self._is_reloading(order) and not is_back:
            earlier = sources[order]
            source.paths = list(dict.fromkeys(earlier.paths + source.paths))
            source.replaced_days = earlier.replaced_days
            source.days = {d: p for d, p in source.days.items() if d not in earlier.replaced_days}
            self.touched_days.update(earlier.days)
            sources[order] = source
        else:
            order = len(sources)
            sources.append(source)
        arrival.status, arrival.source = "loaded", order
        self.parsed_sources.add(order)
        self.touched_days.update(source.days)
        self.new_jobs += filter(None, [source.jobs])

    def _remember(self, changed: list[Arrival], tried_with: str) -> None:
        for arrival in changed:
            if arrival.status != "growing" and arrival.stamp:
                refusal = arrival.refusal and Refusal(
                    message=arrival.refusal, tried_with=tried_with
                )
                self.catalog.files[arrival.name] = SeenFile(
                    stamp=arrival.stamp,
                    hash=arrival.hash,
                    source=arrival.source,
                    refusal=refusal or None,
                )

    def _fix_timezone(self) -> None:
        catalog, timezone = self.catalog, self.context.settings.timezone
        if catalog.timezone not in (None, timezone):
            for order, source in enumerate(catalog.sources):
                if (source.days or source.jobs) and order not in self.parsed_sources:
                    raise _other_timezone(self.context, catalog, source)
        if catalog.sources:
            catalog.timezone = timezone

    def _rebuild(self, session: Session, changed: list[Arrival]) -> None:
        catalog, commit = self.catalog, self.commit
        session.connection.execute("set preserve_insertion_order = false")
        for arrival in changed:
            had = arrival.before.source if arrival.before else None
            if arrival.status in ("loaded", "alias") and arrival.source != had:
                self.touched_days |= replace_earlier_copies(session, catalog, arrival)
        if self.is_reload:
            rebuild_history(session, commit, catalog)
            require_texts(session, catalog)
        elif self.new_jobs:
            extend_history(session, commit, catalog, self.new_jobs)
        rebuild_days(session, commit, catalog, self.touched_days)


def _mark_retired(context: Context, before: Catalog, after: Catalog) -> None:
    """A reader may still hold the old catalog, so `prune` counts a part's age from now."""
    for file in {part.file for part in before.parts()} - {part.file for part in after.parts()}:
        with suppress(FileNotFoundError):
            os.utime(context.workspace.warehouse / file)


def _other_timezone(
    context: Context, catalog: Catalog, unread: Source | None = None
) -> ClicklensError:
    obstacle = f", but {unread.paths[0]} could not be read again" if unread else ""
    return ClicklensError(
        f"The days of {context.workspace.root} are cut in {catalog.timezone}, but `timezone` is "
        f"{context.settings.timezone}. Put `timezone: {catalog.timezone}` in "
        f"{context.workspace.settings_file}. Another zone takes `clicklens ingest --reload` of "
        f"every log ever loaded{obstacle}."
    )
