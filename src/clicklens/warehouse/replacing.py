"""When newer files take the place of older ones, on the days that they cover and no others.

New bytes at a known path do. Two cases look like that and are not: a rotated log lives on under
another name, and a file that is overwritten each night may spill a few events into a day that the
night before delivered whole.

So do files that tell again the rows of others that have gone, as in a rewritten partition.
"""

from collections import defaultdict
from datetime import date
from posixpath import dirname

from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.rewriting import Succession, show_copies
from clicklens.warehouse.session import Session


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
        show_copies(self._session, self._catalog, [older], [newer], day)
        [(is_retold, is_sequel)] = self._session.fetch("overlap")
        is_spill = is_sequel or days[day] < later_rows
        return bool(is_retold or not (may_be_rotation or is_spill))

    def _replace_rewritten(self, gone: list[int], newer: list[int], day: date) -> None:
        replaced, doubtful = Succession(self._session, self._catalog, day, gone, newer).judge()
        for order in replaced:
            self._retire(order, day, by=newer[-1])
        self.warnings += [
            f"{self._sources[order].paths[0]} is gone, but its rows still count beside those of "
            f"{self._sources[newer[-1]].paths[0]}. If that file replaces it, `clicklens unload` it."
            for order in doubtful
        ]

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


def _stem(name: str) -> str:
    """A log keeps its identity when it is compressed."""
    return name.removesuffix(".gz").removesuffix(".zst")
