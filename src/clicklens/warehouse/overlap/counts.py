"""Judge files of counts. Rows for different keys add up, and rows for the same key do not.

The key is the day, the job, and whatever else both files split their counts by.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import combinations_with_replacement
from typing import NamedTuple

from clicklens.warehouse.overlap.pairs import Finding, Pair, Removal
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.session import Session

_ENOUGH_BITS, _SURE_BITS = 5, 10
"""The evidence that equal figures must give for a repeat: usually, and against a declared `add`."""


@dataclass(frozen=True)
class Layout:
    """What a file splits its counts by."""

    fields: frozenset[str]
    breakdown: str
    has_hours: bool
    is_added: bool

    def key_with(self, other: "Layout") -> list[str]:
        shared = set(self.fields & other.fields)
        if self.breakdown and self.breakdown == other.breakdown:
            shared.add("segment")
        # Where all else is comparable, a day's latest extraction is picked when the day is built.
        is_comparable = (self.fields, self.breakdown) == (other.fields, other.breakdown)
        if self.is_added or other.is_added or not is_comparable:
            shared.discard("extracted_at")
        return ["day", "job_id", *sorted(shared)]


class SharedCounts(NamedTuple):
    """The keys that two files share."""

    days: list[date]
    is_copy: bool
    """All their figures are equal."""
    is_nested: bool
    """One file has no other keys."""
    telling: int
    """How many have more than one view. A single view is equal too often to tell anything."""
    telling_equal: int
    bits: float
    """The evidence of the equal figures. Larger ones are less often equal by chance."""
    extraction_order: int | None
    """1 if the later file was extracted later, and -1 if earlier."""
    examples: list[str]


class CountJudge:
    def __init__(self, session: Session, catalog: Catalog, logged: Logged) -> None:
        """`logged` is all that counts on the days in question."""
        self._session, self._logged = session, logged
        self._layouts: dict[int, Layout] = {}
        if logged:
            session.show_logged("logged_counts", "counts", logged)
            for order, fields, has_hours in session.fetch("count_layouts"):
                file = catalog.files[order]
                is_added = file.declared == "add"
                self._layouts[order] = Layout(
                    frozenset(fields), file.breakdown, has_hours, is_added
                )

    def suspects(self) -> set[tuple[int, int]]:
        by_layout: dict[Layout, list[tuple[int, DayRows]]] = defaultdict(list)
        for order, rows in self._logged:
            by_layout[self._layouts[order]].append((order, rows))
        found = set()
        for one, other in combinations_with_replacement(by_layout, 2):
            logged = by_layout[one] if one == other else by_layout[one] + by_layout[other]
            self._show(logged, one.key_with(other))
            self._session.set(
                these_files=sorted({order for order, _ in by_layout[one]}),
                those_files=sorted({order for order, _ in by_layout[other]}),
            )
            found.update(self._session.fetch("files_sharing_keys"))
        return found

    def judge(self, pair: Pair) -> Iterator[Finding]:
        if not (days := list(pair.days("counts"))):
            return
        old, new = self._layouts[pair.earlier.order], self._layouts[pair.later.order]
        key = old.key_with(new)
        self._show([rows for logged in days for rows in logged], key)
        last_day = pair.earlier.file.last_day
        goes_further = pair.later.file.last_day > last_day
        unfinished_day = last_day if goes_further else None
        self._session.set(earlier=pair.earlier.order, unfinished_day=unfinished_day)
        [shared] = (SharedCounts(*row) for row in self._session.fetch("shared_counts"))
        if pair.is_overwrite:  # it corrects its days, or goes on with other hours, segments or days
            for logged in days:
                (_, old_rows), (_, new_rows) = logged
                goes_on = (
                    ("period" in key and (old.has_hours or new.has_hours))
                    or ("segment" in key and old_rows.day not in shared.days)
                    or (goes_further and 2 * new_rows.counted < old_rows.counted)
                )
                yield self.restatement(*logged) if goes_on else Removal(*logged)
            return
        if not shared.days:
            return
        later_stands = _later_stands(pair, shared, has_less_detail=new.fields < old.fields)
        if later_stands is None and pair.declared != "add":
            yield pair.conflict("counts", None, *shared.examples)
        elif later_stands is not None:
            for logged in (logged for logged in days if logged[0][1].day in shared.days):
                yield self.restatement(*(logged if later_stands else reversed(logged)))

    def restatement(self, losing: tuple[int, DayRows], standing: tuple[int, DayRows]) -> Removal:
        """The removal of one file's counts of a day, for the keys that another file has."""
        key = self._layouts[losing[0]].key_with(self._layouts[standing[0]])
        return Removal(losing, standing, "unrestated_counts", _key_sql(key))

    def _show(self, logged: Logged, key: list[str]) -> None:
        self._session.show_keyed("counts", logged, _key_sql(key))


def _key_sql(key: list[str]) -> str:
    return f"hash({', '.join(key)}) as key"


def _later_stands(pair: Pair, shared: SharedCounts, has_less_detail: bool) -> bool | None:
    """False if the earlier file's figures stand, and None if the rows do not tell."""
    if pair.declared == "replace":
        return True
    if shared.extraction_order and pair.declared is None:
        return shared.extraction_order > 0
    is_mostly_equal = 2 * shared.telling_equal > shared.telling
    if pair.declared == "add":
        is_restated = is_mostly_equal and shared.bits >= _SURE_BITS
    else:
        is_restated = is_mostly_equal and shared.bits >= _ENOUGH_BITS
        is_restated |= shared.is_copy and shared.is_nested
    if not is_restated or (pair.is_tie and not shared.is_copy):
        return None
    return not (shared.is_copy and has_less_detail)
