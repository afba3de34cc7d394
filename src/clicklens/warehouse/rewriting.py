"""Which files that have gone are replaced by the newer ones of their folder, on one day.

A file that is merely removed keeps its rows. So the newer files must give a reason: they tell its
rows again, or they are the same export, written anew.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from clicklens.reading import partitions_of
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.exports import PartName, part_name
from clicklens.warehouse.session import Session

_KEYS = {
    "counts": "(job_id, position, query, segment, labels) as key, null::bigint as moment",
    "clicks": "(timestamp, job_id, user_id) as key, epoch_us(timestamp) as moment",
    "views": "(timestamp, job_id, user_id, position) as key, epoch_us(timestamp) as moment",
}


class Retelling(NamedTuple):
    """How the newer files relate to an older one. The times are None for counts."""

    rows: int
    retold: int
    first: int | None
    last: int | None
    newer_middle: int | None


@dataclass(frozen=True)
class Succession:
    """Files of one folder, kind and day, by their load orders."""

    session: Session
    catalog: Catalog
    day: date
    gone: list[int]
    newer: list[int]

    def judge(self) -> tuple[list[int], list[int]]:
        """The files that are replaced, and those that stay although they may be outdated."""
        export, others = self._candidates()
        if not (export or others):
            return [], []
        kind = show_copies(self.session, self.catalog, export + others, self.newer, self.day)
        for age in ("older", "newer"):
            self.session.view(f"{age}_keys", f"select source, {_KEYS[kind]} from {age}_copy")
        found = {order: Retelling(*rest) for order, *rest in self.session.fetch("shared_rows")}

        parts = [found[order] for order in export if order in found]
        replaced = export if parts and self._is_written_anew(parts) else []
        doubtful = []
        for order in filter(found.__contains__, others):
            own = found[order]
            is_contained = own.retold == own.rows and own.first != own.last  # not by date alone
            if is_contained or (self._is_partition and 2 * own.retold >= own.rows):
                replaced.append(order)
            elif self._is_partition and _are_same_hours([own]):
                doubtful.append(order)
        return replaced, doubtful

    def _candidates(self) -> tuple[list[int], list[int]]:
        """The gone parts of an export whose numbers are used again, and the other gone files."""
        old, new = self._part_names(self.gone), self._part_names(self.newer).values()
        numbers = {(part.family, part.number) for part in new}
        reused = {part.family for part in old.values() if (part.family, part.number) in numbers}
        export = [order for order, part in old.items() if part.family in reused]
        if self.catalog.sources[self.newer[0]].kind == "counts" and not self._is_partition:
            return export, []  # the others are restated where need be
        runs = {(part.family, part.run) for part in new}
        siblings = [order for order, part in old.items() if (part.family, part.run) in runs]
        others = [order for order in self.gone if order not in export + siblings]
        return export, [each for each in others if 2 * self._rows(self.newer) >= self._rows([each])]

    def _is_written_anew(self, parts: list[Retelling]) -> bool:
        """False if the newer parts only carry on, as those of an hourly job do."""
        rows, retold = sum(part.rows for part in parts), sum(part.retold for part in parts)
        if self.catalog.sources[self.newer[0]].kind == "counts":
            return retold > 0
        return 2 * retold >= rows or (2 * self._rows(self.newer) >= rows and _are_same_hours(parts))

    @property
    def _is_partition(self) -> bool:
        return bool(partitions_of(Path(self.catalog.sources[self.newer[0]].paths[0])))

    def _part_names(self, orders: list[int]) -> dict[int, PartName]:
        names = {order: part_name(self.catalog.sources[order].paths[0]) for order in orders}
        return {order: name for order, name in names.items() if name}

    def _rows(self, orders: list[int]) -> int:
        return sum(self.catalog.sources[order].days[self.day] for order in orders)


def show_copies(
    session: Session, catalog: Catalog, older: list[int], newer: list[int], day: date
) -> str:
    """Define `older_copy` and `newer_copy`, and return their kind: views, given a choice."""
    kind = max(rows.kind for rows in catalog.sources[newer[0]].logged if rows.day == day)
    logged = catalog.active(kind, [day])
    for name, orders in (("older_copy", older), ("newer_copy", newer)):
        session.show_logged(name, kind, [(n, rows) for n, rows in logged if n in orders])
    return kind


def _are_same_hours(older: list[Retelling]) -> bool:
    middle = older[0].newer_middle
    times = [time for each in older for time in (each.first, each.last) if time is not None]
    return middle is not None and min(times) <= middle <= max(times)
