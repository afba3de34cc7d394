"""Decide what each changed file is: new content, known content under a new name, or a reload."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date

from clicklens.store.workspace import Workspace
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import LoadedSource
from clicklens.warehouse.exports import exports_of


class Admission:
    def __init__(self, workspace: Workspace, catalog: Catalog, arrivals: list[Arrival]) -> None:
        self.arrivals = arrivals
        self.parsed: set[int] = set()
        """The load orders of the sources that have been parsed."""
        self.has_reread_jobs = False
        self.touched_days: set[date] = set()
        self.exports = exports_of(catalog)
        """As they were before these files."""
        self._root, self._catalog, self._sources = workspace.root, catalog, catalog.sources
        self._expired = catalog.expired_days()
        self._orders: dict[str | None, list[int]] = defaultdict(list)
        for order, source in enumerate(self._sources):
            self._orders[source.hash].append(order)

    def batches(self) -> Iterator[list[Arrival]]:
        """The files to parse, in path order. Admit or refuse a batch before taking the next.

        A batch never holds two files with equal bytes in one partition: once the first is loaded,
        the second is usually just another name for it.
        """
        while pending := [arrival for arrival in self.arrivals if arrival.status == "pending"]:
            batch: dict[str, Arrival] = {}
            at_hand = {(arrival.name, arrival.hash) for arrival in pending}
            for arrival in pending:
                order = self._known_as(arrival)
                if order is None or self._is_reloaded_from(arrival, order, at_hand):
                    batch.setdefault(f"{arrival.hash} {arrival.partitions}", arrival)
                else:
                    self._add_name(arrival, order)
            yield list(batch.values())

    def admit(self, arrival: Arrival, source: LoadedSource) -> None:
        """Enter a parsed file: last in the load order, or in its old place if it was reloaded."""
        order = self._known_as(arrival)
        if order in self.parsed:  # its partition turned out to make no difference
            self._add_name(arrival, order)
            return
        if order is None:
            order = len(self._sources)
            self._sources.append(source)
            self._orders[source.hash].append(order)
            self._drop_expired(source)
        else:
            earlier, self._sources[order] = self._sources[order], source
            self._take_over(earlier, source)
        arrival.status, arrival.source = "loaded", order
        self.parsed.add(order)
        self.touched_days.update(source.days)

    def _take_over(self, earlier: LoadedSource, source: LoadedSource) -> None:
        """What had happened to a file's rows holds for the rows that were read again."""
        source.paths = list(dict.fromkeys(earlier.paths + source.paths))
        self._drop_expired(source, known={rows.day for rows in earlier.logged})
        replaced_by = earlier.replaced_days
        released = {rows.day for rows in earlier.logged if rows.part is None}
        for rows in source.logged:
            rows.replaced_by = replaced_by.get(rows.day)
            rows.part = None if rows.day in released else rows.part
        self.touched_days.update(earlier.days)
        self.has_reread_jobs |= bool(earlier.jobs or source.jobs)

    def _drop_expired(self, source: LoadedSource, known: Collection[date] = ()) -> None:
        """An expired day cannot be built again, so rows that come after that cannot count."""
        late = [rows for rows in source.logged if rows.day in self._expired]
        self._catalog.needs_purge |= bool(late)
        if late := [rows for rows in late if rows.day not in known]:
            source.logged = [rows for rows in source.logged if rows not in late]
            count = sum(rows.rows for rows in late)
            source.accounting.loaded -= count
            source.accounting.filtered += count
            source.notes.append(
                f"Left out {count:,} rows of days whose events have expired, the latest being "
                f"{max(rows.day for rows in late)}. See `event_retention_days`."
            )

    def _known_as(self, arrival: Arrival) -> int | None:
        """The load order of the source with this content, or None if the content is new.

        Content that was replaced and then restored at the same path counts as new, so that it
        can replace what replaced it.
        """
        for order in reversed(self._orders[arrival.hash]):
            source = self._sources[order]
            if arrival.is_copy_of(source):
                was_displaced = order != arrival.source or self._outlives_its_successors(source)
                is_back = was_displaced and arrival.name in source.paths
                return None if is_back and not source.is_unloaded else order
        return None

    def _outlives_its_successors(self, source: LoadedSource) -> bool:
        """Whether it had gone and was replaced, by files that have now gone in their turn."""
        successors = [self._sources[order] for order in set(source.replaced_days.values())]
        names = [name for each in successors for name in each.paths]
        files = self._catalog.files
        had_gone = names and all(name in files and files[name].is_gone for name in source.paths)
        return bool(had_gone) and not any((self._root / name).exists() for name in names)

    def _is_reloaded_from(
        self, arrival: Arrival, order: int, at_hand: set[tuple[str, str | None]]
    ) -> bool:
        """Whether the source should be parsed again, from this copy of it.

        A file's name can supply its kind or date, so the earliest name that still exists is used.
        """
        source = self._sources[order]
        if not arrival.is_read_again or order in self.parsed or source.is_unloaded:
            return False
        names = (name for name in source.paths if (name, source.hash) in at_hand)
        return arrival.name == next(names, arrival.name)

    def _add_name(self, arrival: Arrival, order: int) -> None:
        source = self._sources[order]
        if source.is_unloaded:
            arrival.status = "unloaded"
        else:
            arrival.status = "unchanged" if order == arrival.source else "alias"
        arrival.source = order
        if arrival.name not in source.paths:
            source.paths.append(arrival.name)
