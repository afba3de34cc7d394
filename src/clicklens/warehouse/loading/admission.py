"""Decide what each changed file is: new content, known content under a new name, or a reload."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date

from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.overlap.removing import restore
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile


class Admission:
    def __init__(self, catalog: Catalog, arrivals: list[Arrival], delivery: int) -> None:
        self.arrivals = arrivals
        self.parsed: set[int] = set()
        """The load orders of the files that have been parsed."""
        self._catalog, self._files, self._delivery = catalog, catalog.files, delivery
        self._expired = catalog.expired_days()
        self._orders: dict[str | None, list[int]] = defaultdict(list)
        for order, file in enumerate(self._files):
            self._orders[file.hash].append(order)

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

    def admit(self, arrival: Arrival, file: LoadedFile) -> None:
        """Enter a parsed file: last in the load order, or in its old place if it was reloaded."""
        order = self._known_as(arrival)
        if order in self.parsed:  # its partition turned out to make no difference
            self._add_name(arrival, order)
            return
        if order is None:
            order, file.delivery = len(self._files), self._delivery
            self._files.append(file)
            self._orders[file.hash].append(order)
            self._drop_expired(file)
        else:
            self._take_over(order, file)
        arrival.status, arrival.order = "loaded", order
        self.parsed.add(order)

    def newcomers(self) -> set[int]:
        """The files to compare with the others, once all have been admitted."""
        for rows in (rows for order in self.parsed for rows in self._files[order].logged):
            if self.parsed.intersection(rows.superseded_by):
                restore(self._catalog, rows)
        at_path: dict[str, set[int]] = defaultdict(set)
        for order, file in enumerate(self._files):
            for name in file.paths:
                at_path[name].add(order)
        moved = {a.order: a for a in self.arrivals if a.order is not None and a.holds_other_bytes}
        for order, arrival in moved.items():
            file = self._files[order]
            earlier = at_path[arrival.name] - {order, *file.overwrote}
            file.overwrote += [o for o in sorted(earlier) if _may_correct(file, self._files[o])]
        return self.parsed | {order for order in moved if self._files[order].overwrote}

    def _take_over(self, order: int, file: LoadedFile) -> None:
        """Put a file that was read again in its old place.

        Days that were wholly superseded stay so. The file that superseded them may be gone, and its
        rows, read with other settings, might no longer look like these.
        """
        earlier, self._files[order] = self._files[order], file
        file.paths = list(dict.fromkeys(earlier.paths + file.paths))
        file.delivery, file.has_counted = earlier.delivery, earlier.has_counted
        file.overwrote = [
            other
            for other in earlier.overwrote
            if earlier.conflict or any(order in r.superseded_by for r in self._files[other].logged)
        ]
        self._drop_expired(file, known={rows.day for rows in earlier.logged})
        known = {(rows.kind, rows.day): rows for rows in earlier.logged}
        for rows in file.logged:
            if (old := known.get((rows.kind, rows.day))) and not old.counted:
                rows.superseded, rows.superseded_by = rows.rows, old.superseded_by
            if old and old.part is None:
                rows.part = None

    def _drop_expired(self, file: LoadedFile, known: Collection[date] = ()) -> None:
        """An expired day cannot be built again, so rows that come after that cannot count."""
        late = [rows for rows in file.logged if rows.day in self._expired]
        self._catalog.needs_purge |= bool(late)
        if late := [rows for rows in late if rows.day not in known]:
            file.leave_out_expired(late)

    def _known_as(self, arrival: Arrival) -> int | None:
        """The load order of the file with this content, or None if the content is new.

        Content that was replaced and then restored at the same path counts as new, so that it
        can replace what replaced it.
        """
        for order in reversed(self._orders[arrival.hash]):
            file = self._files[order]
            if arrival.is_copy_of(file):
                is_back = order != arrival.order and arrival.name in file.paths
                return None if is_back and not file.is_unloaded else order
        return None

    def _is_reloaded_from(
        self, arrival: Arrival, order: int, at_hand: set[tuple[str, str | None]]
    ) -> bool:
        """Whether the file should be parsed again, from this copy of it.

        A file's name can supply its kind or date, so the earliest name that still exists is used.
        """
        file = self._files[order]
        if not arrival.is_read_again or order in self.parsed or file.is_unloaded:
            return False
        names = (name for name in file.paths if (name, file.hash) in at_hand)
        return arrival.name == next(names, arrival.name)

    def _add_name(self, arrival: Arrival, order: int) -> None:
        file = self._files[order]
        if file.is_unloaded:
            arrival.status = "unloaded"
        else:
            arrival.status = "unchanged" if order == arrival.order else "alias"
        arrival.order = order
        if arrival.name not in file.paths:
            file.paths.append(arrival.name)


def _may_correct(file: LoadedFile, earlier: LoadedFile) -> bool:
    """True if both have rows of one day, or if a jobs file takes the place of one that is held."""
    days = {(rows.kind, rows.day) for rows in file.logged}
    shares_day = any((rows.kind, rows.day) in days for rows in earlier.logged if rows.part)
    return shares_day or bool(file.jobs and earlier.jobs and earlier.conflict)
