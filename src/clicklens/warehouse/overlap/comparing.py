"""Measure what files of events have in common on one day.

They are compared by the fields that all of them have, at the precision of the coarsest clock.
"""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from clicklens.warehouse.overlap.chance import Matches, find_matches
from clicklens.warehouse.overlap.pairs import Both
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.session import Session

_FIELDS = (
    "clicked", "applied", "view_id", "search_id", "variant", "position", "query", "user_id",
    "context",
)  # fmt: skip
"""The optional fields, the most valuable first."""
_UNLIKELY = 1e-3
"""Rows are taken for the same events only if coincidence is less likely than this."""
_DIFFERING_ROWS = 30
"""Rows of the same time and job that differ in another field are different events. But this many
more of them than chance explains may be one export with a changed field, such as hashed ids."""
_MANY_SHARED = 20


class Extent(NamedTuple):
    """When one file's events of one day happened, in microseconds."""

    first: int
    last: int
    mean: float
    tick: int
    """The precision of its clock."""
    id_field: str | None
    """The id that every row has."""

    def meets(self, other: "Extent") -> bool:
        tick = max(self.tick, other.tick)
        return max(self.first, other.first) // tick <= min(self.last, other.last) // tick

    def is_later_on_average(self, other: "Extent", by: float = 0.1) -> bool:
        """By that share of the other's time. A late or misdated event hardly moves the mean."""
        return self.mean - other.mean > by * (other.last - other.first)

    def shares_ids_with(self, other: "Extent") -> bool:
        return self.id_field is not None and self.id_field == other.id_field


class Share(NamedTuple):
    """One file's rows within the time of another file. A row is *missing* if the other lacks it."""

    rows: int
    shared: int
    shared_moments: int
    is_contained: bool
    """No row is missing."""
    is_ragged: bool
    """It starts earlier, and rows are missing only before most of the shared ones. So it is with an
    export of what arrived since some hour, as a few of those events happened long before."""
    is_left_behind: bool
    """It starts earlier, and most of the rows that the other lacks are early ones."""
    example: str


@dataclass(frozen=True)
class Comparison:
    shares: tuple[Share, Share]
    """Of the earlier file and of the later."""
    details: tuple[list[bool], list[bool]]
    """Which of the optional fields each has."""
    keys: str
    """SQL for the columns that they were compared by."""
    is_related: bool
    """They have more in common than chance explains, or one has no row of its own."""
    is_same: bool
    """In the time that both cover, one has all the other's events, and that is no coincidence."""


class EventComparer:
    def __init__(self, session: Session, catalog: Catalog, logged: Logged) -> None:
        self._session, self._catalog = session, catalog
        self._extents: dict[tuple[int, str, date], Extent] = {}
        for kind in {rows.kind for _, rows in logged}:
            session.show_logged(
                "logged_events", kind, [own for own in logged if own[1].kind == kind]
            )
            for order, day, *rest in session.fetch("event_extents"):
                self._extents[order, kind, day] = Extent(*rest)

    def extent(self, order: int, rows: DayRows) -> Extent:
        return self._extents[order, rows.kind, rows.day]

    def related_pairs(self, logged: Logged) -> set[tuple[int, int]]:
        """The pairs of these files that `compare` may find related, in one pass over all."""
        found, unexplained = self._match(logged, self._fields(logged))
        return unexplained | {pair for pair, own in found.items() if 2 * own.shared >= own.rows}

    def compare(self, both: Both) -> Comparison:
        fields = self._fields(both)
        found, unexplained = self._match(both, fields)
        keys = self._show(both, set.intersection(*fields.values()))
        self._session.set(earlier=both[0][0])
        earlier, later = (Share(*row) for row in self._session.fetch("shared_events"))

        is_contained = bool(earlier.shared) and (earlier.is_contained or later.is_contained)
        is_ragged = earlier.shared >= _MANY_SHARED and (earlier.is_ragged or later.is_ragged)
        # Even where every row is bound to find a match, equal numbers of each are no coincidence.
        most = 0.5 if earlier.is_contained and later.is_contained else 1
        chance = min([most, *(own.rate for own in found.values())]) ** earlier.shared_moments
        is_copy = all(rows.counted == earlier.shared for _, rows in both)
        details = [[name in fields[order] for name in _FIELDS] for order, _ in both]
        return Comparison(
            (earlier, later),
            (details[0], details[1]),
            keys,
            is_related=is_contained or bool(unexplained),
            is_same=is_copy
            or (is_contained and chance < _UNLIKELY)
            or (is_ragged and bool(unexplained)),
        )

    def _match(
        self, logged: Logged, fields: dict[int, set[str]]
    ) -> tuple[dict[tuple[int, int], Matches], set[tuple[int, int]]]:
        """The equal rows of each pair of files, and the pairs that have too many for chance."""
        tick, shared_fields = self._tick(logged), set.intersection(*fields.values())
        self._show(logged, shared_fields)
        found = find_matches(self._session, tick)
        unexplained = {pair for pair, own in found.items() if not own.are_chance()}
        if shared_fields:
            self._show(logged, set())
            alike = find_matches(self._session, tick).items()
            unexplained |= {pair for pair, own in alike if not own.are_chance(_DIFFERING_ROWS)}
        return found, unexplained

    def _fields(self, logged: Logged) -> dict[int, set[str]]:
        filled = self._session.filled_columns(logged[0][1].kind, logged, _FIELDS)
        contexts = {tuple(self._catalog.files[order].context_columns) for order, _ in logged}
        if len(contexts) > 1:
            return {order: names - {"context"} for order, names in filled.items()}
        return filled

    def _tick(self, logged: Logged) -> int:
        return max(self.extent(*own).tick for own in logged)

    def _show(self, logged: Logged, fields: set[str]) -> str:
        """Define `keyed_rows`, and return the SQL of its keys."""
        key = ", ".join(["job_id", *sorted(fields)])
        keys = f"epoch_us(timestamp) // {self._tick(logged)} as moment, hash({key}) as key"
        self._session.show_keyed(logged[0][1].kind, logged, keys)
        return keys
