"""Compare new files with those that count, one file at a time and the earliest first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from clicklens.reading import EVENT_KINDS
from clicklens.settings import Settings
from clicklens.warehouse.overlap.counts import CountJudge
from clicklens.warehouse.overlap.declarations import changed_declarations
from clicklens.warehouse.overlap.events import EventJudge
from clicklens.warehouse.overlap.held import is_abandoned
from clicklens.warehouse.overlap.jobs import JobJudge
from clicklens.warehouse.overlap.pairs import Finding, Judge, Pair, Removal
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
    abandoned = {order for order in held if is_abandoned(catalog, order, settings.ignore)}
    pending = newcomers | held | redeclared | restore_superseded_by(catalog, redeclared)
    for order in held:
        files[order].conflict = None
    while pending:
        conflicts = _judge_in_turn(builder, catalog, pending, abandoned)
        for order, conflict in conflicts.items():
            files[order].conflict = conflict
        pending = restore_superseded_by(catalog, set(conflicts))
        pending = {order for order in pending if not files[order].conflict}
    for _, file in catalog.counting():
        file.has_counted = True


def _judge_in_turn(
    builder: Builder, catalog: Catalog, newcomers: set[int], abandoned: Collection[int]
) -> dict[int, Conflict]:
    """Remove the rows that are repeated or replaced, and return the files to hold back."""
    events = [own for kind in EVENT_KINDS for own in _on_shared_days(catalog, kind, newcomers)]
    judges: list[Judge] = [
        EventJudge(builder, catalog, events),
        CountJudge(builder, catalog, _on_shared_days(catalog, "counts", newcomers)),
        JobJudge(builder, catalog, newcomers),
    ]
    suspects = {frozenset(pair) for judge in judges for pair in judge.suspects()}
    counting = {order for order, _ in catalog.counting()}

    def findings(pair: Pair) -> list[Finding]:
        return [finding for judge in judges for finding in judge.judge(pair)]

    # Overwrites go first. Where all parts of an export are written anew, a new part must not be
    # held back for the old copy of another.
    for order, file in catalog.counting():
        for other in sorted(counting.intersection(file.overwrote)):
            if newcomers & (both := frozenset((order, other))):
                suspects.discard(both)
                if not _apply(builder, catalog, findings(Pair.of(catalog, *both))):
                    suspects.add(both)

    partners: dict[int, set[int]] = defaultdict(set)
    for both in suspects:
        for order in both:
            partners[order] |= both - {order}
    counting -= newcomers
    to_hold: dict[int, Conflict] = {}
    for order in sorted(newcomers, key=lambda o: (o in abandoned, catalog.files[o].recency, o)):
        pairs = [Pair.of(catalog, order, other) for other in sorted(partners[order] & counting)]
        judged = [(pair, finding) for pair in pairs for finding in findings(pair)]
        for pair, finding in judged:
            if isinstance(finding, Conflict):
                for each in [order] if order in abandoned else pair.held_on_conflict:
                    to_hold.setdefault(each, finding)
        if order not in to_hold:
            counting.add(order)
            _apply(builder, catalog, [each for _, each in judged if isinstance(each, Removal)])
    return to_hold


def _apply(builder: Builder, catalog: Catalog, findings: Sequence[Finding]) -> bool:
    """Make the removals, unless a conflict is among the findings."""
    removals = [finding for finding in findings if isinstance(finding, Removal)]
    if len(removals) < len(findings):
        return False
    for removal in removals:
        remove(builder, removal)
        _drop_older_copies(catalog, removal)
    return True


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
