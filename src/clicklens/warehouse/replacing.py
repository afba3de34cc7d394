"""When newer files take the place of older ones, on the days that they cover and no others.

New bytes at a known path do. Two cases look like that and are not: a rotated log lives on under
another name, and a file that is overwritten each night may spill a few events into a day that the
night before delivered whole.

So do files that tell again the rows of others that have gone, as in a rewritten partition.
"""

from collections import defaultdict
from datetime import date
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from clicklens.reading import partitions_of
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Catalog, Logged
from clicklens.warehouse.exports import part_name
from clicklens.warehouse.session import Session

_KEYS = {
    "counts": "(job_id, position, query, segment, labels) as key, null::bigint as moment",
    "clicks": "(timestamp, job_id, user_id) as key, epoch_us(timestamp) as moment",
    "views": "(timestamp, job_id, user_id, position) as key, epoch_us(timestamp) as moment",
}


class Retelling(NamedTuple):
    """How newer files relate to an older one on one day. The times are None for counts."""

    rows: int
    retold: int
    first: int | None
    last: int | None
    newer_middle: int | None


class Replacer:
    def __init__(self, session: Session, catalog: Catalog) -> None:
        self.days: set[date] = set()
        """Those on which rows were replaced."""
        self.warnings: list[str] = []
        self._session, self._catalog, self._sources = session, catalog, catalog.sources
        self._by_stem: dict[str, set[int]] = defaultdict(set)
        for order, source in enumerate(self._sources):
            for name in source.paths:
                self._by_stem[_stem(name)].add(order)

    def follow(self, arrivals: list[Arrival], vanished: list[str]) -> None:
        """Replace what these new and vanished files call for."""
        moved = [a for a in arrivals if a.holds_other_bytes and a.status != "unloaded"]
        for arrival in moved:
            self._replace_earlier_copies(arrival)
        self.mind_folders([*(arrival.name for arrival in moved), *vanished])

    def mind_folders(self, names: list[str]) -> None:
        """Look for rewritten files in the folders of the named files, on those files' days."""
        places: dict[tuple[str, str, date], list[int]] = {
            (dirname(name), self._sources[order].kind, day): []
            for name in names
            for order in self._by_stem[_stem(name)]
            for day in self._sources[order].days
        }
        for order, source in enumerate(self._sources):
            days = {r.day for r in source.logged if r.part and r.replaced_by is None}
            for folder in set(map(dirname, source.paths)):
                for day in days:
                    places.get((folder, source.kind, day), []).append(order)
        for (_, _, day), orders in places.items():
            gone = [order for order in orders if not self._lives_on(order)]
            newer = [order for order in orders if gone and order > gone[0] and order not in gone]
            if newer:
                self._replace_rewritten([order for order in gone if order < newer[-1]], newer, day)

    def _replace_earlier_copies(self, arrival: Arrival) -> None:
        assert arrival.source is not None
        newer, stem = self._sources[arrival.source], _stem(arrival.name)
        for order in sorted(self._by_stem[stem] - {arrival.source}):
            older = self._sources[order]
            if older.kind != newer.kind or older.is_unloaded:
                continue
            lives_on = older.hash != newer.hash and self._lives_on(order)
            may_be_rotation = lives_on or arrival.status == "alias"
            shared = (older.days.keys() & newer.days.keys()) - self._catalog.expired_days()
            days = [d for d in shared if self._covers(order, arrival.source, d, may_be_rotation)]
            for day in days:
                self._retire(order, day, by=arrival.source)
            if lives_on and not days:  # its rows now belong to its other name
                older.paths = [name for name in older.paths if _stem(name) != stem] or older.paths

    def _covers(self, older: int, newer: int, day: date, may_be_rotation: bool) -> bool:
        if self._sources[newer].kind == "counts":  # it restates what both count, either way
            return not may_be_rotation
        last_day, days = max(self._sources[older].delivered_days), self._sources[newer].days
        later_rows = sum(rows for each, rows in days.items() if each > last_day)
        if not later_rows and not may_be_rotation:
            return True
        self._show_both([older], [newer], day)
        [(is_retold, is_sequel)] = self._session.fetch("overlap")
        is_spill = is_sequel or days[day] < later_rows
        return bool(is_retold or not (may_be_rotation or is_spill))

    def _replace_rewritten(self, gone: list[int], newer: list[int], day: date) -> None:
        """A file that is merely removed keeps its rows, so the newer files must give a reason."""
        names = {order: self._sources[order].paths[0] for order in [*gone, *newer]}
        parts = {order: part_name(name) for order, name in names.items()}
        numbers = {(part.family, part.number) for order in newer if (part := parts[order])}
        reused = {p.family for o in gone if (p := parts[o]) and (p.family, p.number) in numbers}
        rewritten = [order for order in gone if (p := parts[order]) and p.family in reused]
        runs = {(part.family, part.run) for order in newer if (part := parts[order])}
        others = [
            order
            for order in gone
            if order not in rewritten and not ((p := parts[order]) and (p.family, p.run) in runs)
        ]
        is_partition = bool(partitions_of(Path(names[newer[0]])))
        if self._sources[newer[0]].kind == "counts" and not is_partition:
            others = []  # restating sees to those
        if not (rewritten or others):
            return
        kind = self._show_both(rewritten + others, newer, day)
        for age in ("older", "newer"):
            self._session.view(f"{age}_keys", f"select source, {_KEYS[kind]} from {age}_copy")
        found = {order: Retelling(*rest) for order, *rest in self._session.fetch("shared_rows")}

        # Part numbers that are used again mean that the export was written again, and as a whole.
        whole = [found[order] for order in rewritten if order in found]
        newer_rows = sum(self._sources[order].days[day] for order in newer)
        rows = sum(each.rows for each in whole)
        is_retold = 2 * sum(each.retold for each in whole) >= rows or (
            kind == "counts" and any(each.retold for each in whole)
        )
        is_rewrite = whole and (is_retold or (2 * newer_rows >= rows and _spans_newer(whole)))
        replaced = list(rewritten) if is_rewrite else []
        for order in (order for order in others if order in found):
            own = found[order]
            is_contained = own.retold == own.rows and own.first != own.last  # not by date alone
            if is_contained or (is_partition and 2 * own.retold >= own.rows):
                replaced.append(order)
            elif is_partition and _spans_newer([own]):
                self.warnings.append(
                    f"{names[order]} is gone, but its rows still count beside those of "
                    f"{names[newer[-1]]}. If that file replaces it, `clicklens unload` it."
                )
        for order in replaced:
            self._retire(order, day, by=newer[-1])

    def _show_both(self, older: list[int], newer: list[int], day: date) -> str:
        """Define `older_copy` and `newer_copy`, and return their kind: views, given a choice."""
        kind = max(rows.kind for rows in self._sources[newer[0]].logged if rows.day == day)
        logged = self._catalog.active(kind, [day])
        for name, orders in (("older_copy", older), ("newer_copy", newer)):
            own: Logged = [(order, rows) for order, rows in logged if order in orders]
            self._session.show_logged(name, kind, own)
        return kind

    def _retire(self, order: int, day: date, by: int) -> None:
        """The replaced rows are kept for `unload`, but only one generation of them."""
        self.days.add(day)
        for other, source in enumerate(self._sources):
            for rows in (rows for rows in source.logged if rows.day == day):
                if other == order:
                    rows.replaced_by = by
                elif rows.replaced_by == order:
                    rows.part = None

    def _lives_on(self, order: int) -> bool:
        """Whether any of the source's paths still holds its bytes."""
        source, files = self._sources[order], self._catalog.files
        return any(
            name in files and files[name].hash == source.hash and not files[name].is_gone
            for name in source.paths
        )


def _spans_newer(older: list[Retelling]) -> bool:
    """Whether the newer files are of the same hours, rather than a sequel."""
    middle = older[0].newer_middle
    times = [time for each in older for time in (each.first, each.last) if time is not None]
    return middle is not None and min(times) <= middle <= max(times)


def _stem(name: str) -> str:
    """A log keeps its identity when it is compressed."""
    return name.removesuffix(".gz").removesuffix(".zst")
