"""Judge files of views, clicks and applications, day by day.

A day counts each id once, so events with ids need judging only where a file may correct another.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import combinations

from clicklens.reading import EVENT_KINDS
from clicklens.warehouse.overlap.comparing import Comparison, EventComparer
from clicklens.warehouse.overlap.pairs import Both, Finding, Pair, Removal
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.session import Session


class EventJudge:
    def __init__(self, session: Session, catalog: Catalog, logged: Logged) -> None:
        """`logged` is all that counts on the days in question."""
        self._catalog, self._logged = catalog, logged
        self._comparer = EventComparer(session, catalog, logged)
        self._related: dict[tuple[int, str, date], set[int]] = defaultdict(set)
        """For each file, kind and day, the files that seem to hold some of the same events."""

    def suspects(self) -> set[tuple[int, int]]:
        by_day: dict[tuple[str, date], list[tuple[int, DayRows]]] = defaultdict(list)
        for order, rows in self._logged:
            by_day[rows.kind, rows.day].append((order, rows))
        suspects: set[tuple[int, int]] = set()
        for (kind, day), logged in by_day.items():
            compared: set[int] = set()
            for both in combinations(logged, 2):
                one, other = (self._comparer.extent(*own) for own in both)
                orders = both[0][0], both[1][0]
                if one.meets(other) and Pair.of(self._catalog, *orders).declared == "replace":
                    suspects.add(orders)
                if one.meets(other) and (orders in suspects or not one.shares_ids_with(other)):
                    compared.update(orders)
            if chosen := [own for own in logged if own[0] in compared]:
                for orders in self._comparer.related_pairs(chosen):
                    suspects.add(orders)
                    for order, other_order in (orders, orders[::-1]):
                        self._related[order, kind, day].add(other_order)
        return suspects

    def judge(self, pair: Pair) -> Iterator[Finding]:
        days = [both for kind in EVENT_KINDS for both in pair.days(kind)]
        goes_further = self._goes_further(pair, days)
        for both in days:
            # A few stray rows of a day neither replace that day's log, nor are replaced by it.
            logs = [
                both[0][1].day in side.file.delivered_days for side in (pair.earlier, pair.later)
            ]
            may_correct = all(logs) or not (any(logs) or goes_further)
            if may_correct and pair.is_overwrite:
                finding = self._judge_overwrite(pair, both, goes_further)
            elif may_correct and pair.declared == "replace":
                finding = self._judge_replacement(pair, both)
            else:
                finding = self._judge_by_rows(pair, both)
            if finding:
                yield finding

    def _goes_further(self, pair: Pair, days: list[Both]) -> bool:
        """Whether the later file reaches a later day, or a later time of the same last day."""
        old_day, new_day = (
            max(side.file.delivered_days, default=date.min) for side in (pair.earlier, pair.later)
        )
        last = ([self._comparer.extent(*own) for own in b] for b in days if b[0][1].day == old_day)
        return new_day > old_day or (
            new_day == old_day
            and any(new.last > old.last or new.is_later_on_average(old) for old, new in last)
        )

    def _judge_by_rows(self, pair: Pair, both: Both) -> Finding | None:
        old, new = (self._comparer.extent(*own) for own in both)
        is_rotated = pair.shared_a_path and old.first < old.last <= new.first
        if is_rotated or old.shares_ids_with(new):
            return None
        # A rotated log would go on in time. This looks like a correction beside its backup.
        smaller, larger = sorted(rows.counted for _, rows in both)
        has_same_hours = old.meets(new) and not new.is_later_on_average(old)
        is_beside_backup = pair.shared_a_path and not pair.is_overwrite
        is_doubtful = is_beside_backup and has_same_hours and 2 * smaller >= larger
        if not (is_doubtful or pair.earlier.order in self._related_to_later(both)):
            return None
        found = self._comparer.compare(both)
        if found.is_same:
            return _without_repeats(both, found)
        return _as_declared(pair, both, found) if found.is_related or is_doubtful else None

    def _judge_overwrite(self, pair: Pair, both: Both, goes_further: bool) -> Finding | None:
        """The new copy corrects the day, unless it has moved on from the old copy."""
        old, new = (self._comparer.extent(*own) for own in both)
        old_rows, new_rows = (rows.counted for _, rows in both)
        starts_over = new.first <= old.first and not new.is_later_on_average(old)
        if 2 * new_rows >= old_rows and (starts_over or not goes_further):
            return Removal(*both)
        if goes_further and old.first < new.first and old.last <= new.first:
            return None  # it goes on where the old copy left off

        found = self._comparer.compare(both)
        earlier, later = found.shares
        if not goes_further:  # it is much smaller, and a correction would keep some old rows
            return Removal(*both) if found.is_related else _as_declared(pair, both, found)
        has_few_late_events = 2 * later.rows < old_rows
        is_rolling = found.is_related and earlier.is_left_behind
        if not (has_few_late_events or is_rolling):
            is_next_log = not found.is_related and new.is_later_on_average(old, by=1 / 3)
            return None if is_next_log else Removal(*both)
        if found.is_same:
            return Removal(*both, "unrepeated_events", found.keys)
        is_unclear = found.is_related and not old.shares_ids_with(new)
        return _as_declared(pair, both, found) if is_unclear else None

    def _judge_replacement(self, pair: Pair, both: Both) -> Finding | None:
        """A file that shares events with some others replaces those, and no other server's."""
        old, new = (self._comparer.extent(*own) for own in both)
        related = self._related_to_later(both)
        if not old.meets(new) or (related and pair.earlier.order not in related):
            return None
        found = self._comparer.compare(both)
        earlier, later = found.shares
        if found.is_same and earlier.is_left_behind:
            return Removal(*both, "unrepeated_events", found.keys)
        if not related and both[1][1].counted > 2 * later.rows and 2 * later.rows < earlier.rows:
            return None  # a few late events of the next hours' file
        covers_day = 2 * earlier.rows >= both[0][1].counted
        if covers_day and not (found.is_related and earlier.is_left_behind):
            return Removal(*both)
        return Removal(*both, "events_outside", found.keys)

    def _related_to_later(self, both: Both) -> set[int]:
        order, rows = both[1]
        return self._related[order, rows.kind, rows.day]


def _as_declared(pair: Pair, both: Both, found: Comparison) -> Finding | None:
    """The outcome where the rows do not tell."""
    if pair.declared == "replace":
        return Removal(*both, "events_outside", found.keys)
    if pair.declared == "add":
        return None
    rows = both[0][1]
    return pair.conflict(rows.kind, rows.day, *(share.example for share in found.shares))


def _without_repeats(both: Both, found: Comparison) -> Removal:
    """The shared events stay with the file that says more about them, else with the larger."""

    def merit(side: int) -> tuple[list[bool], int, int, int]:
        return found.details[side], found.shares[side].rows, both[side][1].counted, side

    losing, standing = (both[side] for side in sorted((0, 1), key=merit))
    if found.shares[0].shared == losing[1].counted:
        return Removal(losing, standing)
    return Removal(losing, standing, "unrepeated_events", found.keys)
