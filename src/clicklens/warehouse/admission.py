"""Decide what each changed file is: new content, known content under a new name, or a reload."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import LoadedSource


@dataclass
class Admission:
    sources: list[LoadedSource]
    arrivals: list[Arrival]
    is_reload: bool
    parsed: set[int] = field(default_factory=set)
    """The load orders of the sources that this ingest has parsed."""
    touched_days: set[date] = field(default_factory=set)

    def batches(self) -> Iterator[list[Arrival]]:
        """The files to parse, in path order. Admit or refuse a batch before taking the next.

        A batch never holds two files with equal bytes: once the first is loaded, the second is
        usually just another name for it.
        """
        while pending := [arrival for arrival in self.arrivals if arrival.status == "pending"]:
            batch: dict[str | None, Arrival] = {}
            for arrival in pending:
                order = self._known_as(arrival)
                if order is None or self._is_reloaded_from(arrival, order):
                    batch.setdefault(arrival.hash, arrival)
                else:
                    self._add_name(arrival, order)
            yield list(batch.values())

    def admit(self, arrival: Arrival, source: LoadedSource) -> None:
        """Enter a parsed file: last in the load order, or in its old place if it was reloaded."""
        order = self._known_as(arrival)
        if order is None:
            order = len(self.sources)
            self.sources.append(source)
        else:
            earlier, self.sources[order] = self.sources[order], source
            source.paths = list(dict.fromkeys(earlier.paths + source.paths))
            source.replaced_days = earlier.replaced_days
            for day in source.replaced_days:
                source.days.pop(day, None)
            self.touched_days.update(earlier.days)
        arrival.status, arrival.source = "loaded", order
        self.parsed.add(order)
        self.touched_days.update(source.days)

    def _known_as(self, arrival: Arrival) -> int | None:
        """The load order of the source with this content, or None if the content is new.

        Content that was overwritten and then restored at the same path counts as new, so that it
        can replace what overwrote it.
        """
        for order, source in reversed(list(enumerate(self.sources))):
            if arrival.is_copy_of(source):
                is_back = order != arrival.source and arrival.name in source.paths
                return None if is_back else order
        return None

    def _is_reloaded_from(self, arrival: Arrival, order: int) -> bool:
        """Whether a reload should parse the source from this copy of it.

        A file's name can supply its kind or date, so the earliest name that still exists is used.
        """
        if not self.is_reload or order in self.parsed:
            return False
        source = self.sources[order]
        at_hand = {a.name for a in self.arrivals if a.status == "pending" and a.hash == source.hash}
        return arrival.name == next(
            (name for name in source.paths if name in at_hand), arrival.name
        )

    def _add_name(self, arrival: Arrival, order: int) -> None:
        arrival.status = "unchanged" if order == arrival.source else "alias"
        arrival.source = order
        if arrival.name not in self.sources[order].paths:
            self.sources[order].paths.append(arrival.name)
