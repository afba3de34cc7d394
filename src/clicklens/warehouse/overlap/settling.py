"""Compare new files with those that count, one file at a time and the earliest first."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date

from clicklens.settings import Settings
from clicklens.warehouse.overlap.counts import CountJudge
from clicklens.warehouse.overlap.declarations import changed_declarations
from clicklens.warehouse.overlap.events import EventJudge
from clicklens.warehouse.overlap.held import is_withdrawn
from clicklens.warehouse.overlap.jobs import JobJudge
from clicklens.warehouse.overlap.pairs import Judge, Pair, Removal
from clicklens.warehouse.overlap.removing import remove, restore, restore_superseded_by
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.entries import Conflict


def settle(builder: Builder, catalog: Catalog, settings: Settings, newcomers: set[int]) -> None:
    """Judge the files with these load orders, those held back, and those declared anew."""
    files = catalog.files
    declared = changed_declarations(catalog, settings)
    redeclared = declared.keys() - newcomers
    for order, declaration in declared.items():
        files[order].declared = declaration
    for rows in (rows for order in redeclared for rows in files[order].logged):
        restore(catalog, rows)
    held = {order for order, file in enumerate(files) if file.conflict}
    withdrawn = {order for order in held if is_withdrawn(catalog, order, settings.ignore)}
    pending = newcomers | held | redeclared | restore_superseded_by(catalog, redeclared)
    for order in held:
        files[order].conflict = None
    while pending:
        conflicts = _judge_in_turn(builder, catalog, pending, withdrawn)
        for order, conflict in conflicts.items():
            files[order].conflict = conflict
        pending = restore_superseded_by(catalog, set(conflicts))
        pending = {order for order in pending if not files[order].conflict}
    for _, file in catalog.counting():
        file.has_counted = True


def _judge_in_turn(
    builder: Builder, catalog: Catalog, newcomers: set[int], withdrawn: Collection[int]
) -> dict[int, Conflict]:
    """Remove the rows that are repeated or replaced, and return the files to hold back."""
    judges: list[Judge] = [
        EventJudge(builder, catalog, "views", _on_shared_days(catalog, "views", newcomers)),
        EventJudge(builder, catalog, "clicks", _on_shared_days(catalog, "clicks", newcomers)),
        CountJudge(builder, catalog, _on_shared_days(catalog, "counts", newcomers)),
        JobJudge(builder, catalog, newcomers),
    ]
    overwrites = {(order, other) for order, file in catalog.counting() for other in file.overwrote}
    partners: dict[int, set[int]] = defaultdict(set)
    for one, other in overwrites.union(*(judge.suspects() for judge in judges)):
        partners[one].add(other)
        partners[other].add(one)

    counting = {order for order, _ in catalog.counting()} - newcomers
    to_hold: dict[int, Conflict] = {}
    for order in sorted(newcomers, key=lambda o: (o in withdrawn, catalog.files[o].recency, o)):
        removals: list[Removal] = []
        for pair in (Pair.of(catalog, order, o) for o in sorted(partners[order] & counting)):
            for finding in (finding for judge in judges for finding in judge.judge(pair)):
                if isinstance(finding, Removal):
                    removals.append(finding)
                elif order in withdrawn:
                    to_hold.setdefault(order, finding)
                else:
                    to_hold.setdefault(pair.later.order, finding)
                    if pair.is_tie:  # to load either would be a guess
                        to_hold.setdefault(pair.earlier.order, finding)
        if order not in to_hold:
            counting.add(order)
            for removal in removals:
                remove(builder, removal)
                _drop_older_copies(catalog, removal)
    return to_hold


def _on_shared_days(catalog: Catalog, kind: str, newcomers: set[int]) -> Logged:
    """The rows that count on the days that a newcomer shares with another file."""
    logged = catalog.active(kind)
    files: Counter[date] = Counter(rows.day for _, rows in logged)
    days = {rows.day for order, rows in logged if order in newcomers and files[rows.day] > 1}
    return [(order, rows) for order, rows in logged if rows.day in days]


def _drop_older_copies(catalog: Catalog, removal: Removal) -> None:
    """Of a path that is overwritten again and again, only the last copy is kept for `unload`."""
    (loser, lost), (winner, _) = removal.losing, removal.standing
    if lost.counted or loser not in catalog.files[winner].overwrote:
        return
    for order in catalog.files[loser].overwrote:
        for rows in catalog.files[order].logged:
            if rows.day == lost.day and loser in rows.superseded_by and not rows.counted:
                rows.part = None
