"""Judge files of views or of clicks, day by day.

Events with ids need no judging: a day counts each id once. Other events are compared by the fields
that both files have, at the precision of the coarser clock.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import combinations
from typing import NamedTuple

from clicklens.warehouse.overlap.chance import Matches, find_matches
from clicklens.warehouse.overlap.pairs import Both, Finding, Pair, Removal
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.session import Session

_FIELDS = ("clicked", "view_id", "search_id", "variant", "position", "query", "user_id", "context")
"""Of two copies, the one that has the first of these fields stays, and so on."""
_UNLIKELY = 1e-3
"""Rows are taken for the same events only if coincidence is less likely than this."""
_DIFFERING_ROWS = 30
"""Rows of the same time and job that differ in another field are different events. But this many
more of them than chance explains may be one export with a changed field, such as hashed ids."""


class Extent(NamedTuple):
    """One file's events of one day. Times are in microseconds."""

    first: int
    last: int
    tick: int
    """The precision of its clock."""
    id_field: str | None
    """The id that every row has."""

    def meets(self, other: "Extent") -> bool:
        tick = max(self.tick, other.tick)
        return max(self.first, other.first) // tick <= min(self.last, other.last) // tick

    def shares_ids_with(self, other: "Extent") -> bool:
        return self.id_field is not None and self.id_field == other.id_field


class Share(NamedTuple):
    """One file's rows within the time of another file."""

    rows: int
    shared: int
    shared_moments: int
    is_contained: bool
    """The other file has all of them."""
    example: str


class EventJudge:
    def __init__(self, session: Session, catalog: Catalog, kind: str, logged: Logged) -> None:
        """`logged` is all that counts on the days in question."""
        self._session, self._catalog, self._kind, self._logged = session, catalog, kind, logged
        self._extents: dict[tuple[int, date], Extent] = {}
        self._suspects: set[tuple[date, int, int]] = set()
        if logged:
            session.show_logged("logged_events", kind, logged)
            found = session.fetch("event_extents")
            self._extents = {(order, day): Extent(*rest) for order, day, *rest in found}

    def suspects(self) -> set[tuple[int, int]]:
        by_day: dict[date, list[tuple[int, DayRows]]] = defaultdict(list)
        for order, rows in self._logged:
            by_day[rows.day].append((order, rows))
        replacing = set()
        for day, logged in by_day.items():
            without_ids: set[int] = set()
            for pair in combinations((order for order, _ in logged), 2):
                one, other = (self._extents[order, day] for order in pair)
                if one.meets(other) and not one.shares_ids_with(other):
                    without_ids.update(pair)
                if one.meets(other) and Pair.of(self._catalog, *pair).declared == "replace":
                    replacing.add((pair[0], pair[1]))
            if without_ids:
                found, unexplained = self._match([row for row in logged if row[0] in without_ids])
                mostly = {pair for pair, own in found.items() if 2 * own.shared >= own.rows}
                self._suspects |= {(day, *pair) for pair in mostly | unexplained}
        return replacing | {(one, other) for _, one, other in self._suspects}

    def judge(self, pair: Pair) -> Iterator[Finding]:
        for logged in pair.days(self._kind):
            if finding := self._judge_day(pair, logged):
                yield finding

    def _judge_day(self, pair: Pair, logged: Both) -> Finding | None:
        (earlier, old_rows), (later, new_rows) = logged
        day, files = old_rows.day, (pair.earlier.file, pair.later.file)
        old, new = self._extents[earlier, day], self._extents[later, day]
        goes_further = self._end(later) > self._end(earlier)
        # A few stray rows of a day neither replace that day's log, nor are replaced by it.
        is_log_of_day = [day in file.delivered_days for file in files]
        may_correct = (pair.is_overwrite or pair.declared == "replace") and (
            all(is_log_of_day) or not (any(is_log_of_day) or goes_further)
        )
        if may_correct and pair.is_overwrite and not goes_further:
            return Removal(*logged)
        is_rotated = pair.is_overwrite and old.first < old.last <= new.first
        is_suspect = (day, min(earlier, later), max(earlier, later)) in self._suspects
        if is_rotated or not old.meets(new) or not (may_correct or is_suspect):
            return None

        matches, unexplained = self._match(logged)
        fields = self._fields(logged)
        keys = self._show(logged, fields[earlier] & fields[later])
        self._session.set(earlier=earlier)
        older, newer = shares = [Share(*row) for row in self._session.fetch("shared_events")]
        is_contained = bool(older.shared) and (older.is_contained or newer.is_contained)
        is_copy = older.shared == old_rows.counted == new_rows.counted
        is_same = is_copy or (
            is_contained and any(_rules_out_chance(own, older, newer) for own in matches.values())
        )

        if may_correct and (not goes_further or 2 * newer.rows >= old_rows.counted):
            is_rolling = goes_further and old.first < new.first and (is_same or unexplained)
            if is_rolling and is_same and older.is_contained:
                return Removal(*logged, "unrepeated_events", keys)
            if is_rolling or not (pair.is_overwrite or 2 * older.rows >= old_rows.counted):
                return Removal(*logged, "events_outside", keys)
            return Removal(*logged)
        if old.shares_ids_with(new) or not (is_contained or unexplained):
            return None
        if is_same:
            return _without_repeats(logged, shares, fields, keys)
        if pair.declared == "replace":
            return Removal(*logged, "events_outside", keys)
        if pair.declared == "add":
            return None
        return pair.conflict(self._kind, day, older.example, newer.example)

    def _end(self, order: int) -> tuple[date, int]:
        """The last moment of the file's last day, strays aside."""
        day = max(self._catalog.files[order].delivered_days, default=date.min)
        return day, self._extents[order, day].last if (order, day) in self._extents else 0

    def _match(self, logged: Logged) -> tuple[dict[tuple[int, int], Matches], set[tuple[int, int]]]:
        """The equal rows of each pair of files, and the pairs that have too many for chance."""
        tick, fields = self._tick(logged), set.intersection(*self._fields(logged).values())
        self._show(logged, fields)
        found = find_matches(self._session, tick)
        unexplained = {pair for pair, own in found.items() if not own.are_chance()}
        if fields:
            self._show(logged, set())
            alike = find_matches(self._session, tick).items()
            unexplained |= {pair for pair, own in alike if not own.are_chance(_DIFFERING_ROWS)}
        return found, unexplained

    def _fields(self, logged: Logged) -> dict[int, set[str]]:
        filled = self._session.filled_columns(self._kind, logged, _FIELDS)
        contexts = {tuple(self._catalog.files[order].context_columns) for order, _ in logged}
        if len(contexts) > 1:
            return {order: names - {"context"} for order, names in filled.items()}
        return filled

    def _tick(self, logged: Logged) -> int:
        return max(self._extents[order, rows.day].tick for order, rows in logged)

    def _show(self, logged: Logged, fields: set[str]) -> str:
        """Define `keyed_rows`, and return the SQL of its keys."""
        key = ", ".join(["job_id", *sorted(fields)])
        keys = f"epoch_us(timestamp) // {self._tick(logged)} as moment, hash({key}) as key"
        self._session.show_keyed(self._kind, logged, keys)
        return keys


def _rules_out_chance(matches: Matches, older: Share, newer: Share) -> bool:
    # Even where every row is bound to find a match, equal numbers of each are no coincidence.
    chance = min(matches.rate, 0.5 if older.is_contained and newer.is_contained else 1)
    return chance**older.shared_moments < _UNLIKELY


def _without_repeats(
    logged: Both, shares: list[Share], fields: dict[int, set[str]], keys: str
) -> Removal:
    """The shared events stay with the file that says more about them, else with the larger."""

    def merit(side: int) -> tuple[list[bool], int, int, int]:
        order, rows = logged[side]
        return [name in fields[order] for name in _FIELDS], shares[side].rows, rows.counted, side

    losing, standing = (logged[side] for side in sorted((0, 1), key=merit))
    if shares[0].shared == losing[1].counted:
        return Removal(losing, standing)
    return Removal(losing, standing, "unrepeated_events", keys)
