"""Judge files of counts. Rows for different keys add up, and rows for the same key do not.

The key is the day, the job, and whatever else both files split their counts by.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import combinations_with_replacement
from typing import NamedTuple

from clicklens.warehouse.overlap.pairs import Both, Finding, Pair, Removal
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.session import Session

_SURE_REPEATS = 3
"""Files that are declared to add up may have fewer equal figures than this by chance."""


@dataclass(frozen=True)
class Layout:
    """What a file splits its counts by."""

    fields: frozenset[str]
    breakdown: str
    is_one_period: bool
    """It counts one time of the day, as a file for each hour does."""

    def key_with(self, other: "Layout") -> list[str]:
        shared = set(self.fields & other.fields)
        if self.is_one_period or other.is_one_period:  # no period then means the one from midnight
            shared.add("period")
        if self.breakdown and self.breakdown == other.breakdown:
            shared.add("segment")
        # Where all else is comparable, a day's latest extraction is picked when the day is built.
        if self.breakdown != other.breakdown or (self.fields ^ other.fields) - shared:
            shared.discard("extracted_at")
        return ["day", "job_id", *sorted(shared)]


class SharedCounts(NamedTuple):
    """The keys that two files share. A single view says nothing, since most keys have just one."""

    days: list[date]
    keys: int
    equal: int
    telling: int
    """Those with more than one view."""
    telling_equal: int
    is_nested: bool
    """One file has no other keys."""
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
            self._layouts = {
                order: Layout(frozenset(fields), catalog.files[order].breakdown, is_one_period)
                for order, fields, is_one_period in session.fetch("count_layouts")
            }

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
        self._session.set(earlier=pair.earlier.order)
        [shared] = (SharedCounts(*row) for row in self._session.fetch("shared_counts"))
        if pair.is_overwrite:
            for logged in days:
                is_whole = _corrects_day(pair, logged, key, shared)
                yield Removal(*logged) if is_whole else self.restatement(*logged)
            return
        if not shared.keys:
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
    is_copy = shared.equal == shared.keys
    if pair.declared == "replace":
        return True
    if pair.declared == "add" and shared.telling_equal < _SURE_REPEATS:
        return None
    if shared.extraction_order and pair.declared is None:
        return shared.extraction_order > 0
    if shared.telling:
        is_restated = 2 * shared.telling_equal > shared.telling
    else:
        is_restated = is_copy and shared.is_nested
    if not is_restated or (pair.is_tie and not is_copy):
        return None
    return not (is_copy and has_less_detail)


def _corrects_day(pair: Pair, logged: Both, key: list[str], shared: SharedCounts) -> bool:
    """False if an overwritten file goes on with other hours or segments, or with the next day."""
    (_, old), (_, new) = logged
    goes_further = pair.later.file.last_day > pair.earlier.file.last_day
    has_few_corrections = goes_further and 2 * new.counted < old.counted
    has_other_segments = "segment" in key and old.day not in shared.days
    return not ("period" in key or has_other_segments or has_few_corrections)
