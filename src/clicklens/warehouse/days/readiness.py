"""Whether a day is ready: each kind of file that the board usually sends is there."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from clicklens.warehouse.storage.catalog import Catalog

RECENT_DAYS = 14
"""What a board usually sends is judged on this many of the loaded days before."""
SERIES_DAYS = 3
"""After this many days in a row with a jobs file, the next day is expected to have one."""
_KINDS_IN = {"events": {"views", "clicks"}, "jobs": set[str]()}


@dataclass(frozen=True)
class Readiness:
    loaded_days: list[date]
    logs: dict[date, set[str]]
    jobs_days: set[date | None]
    """The dates in the names of jobs files."""

    @classmethod
    def of(cls, catalog: Catalog, loaded_days: list[date], strays: set[date]) -> "Readiness":
        logs: dict[date, set[str]] = {}
        for _, file in catalog.counting():
            kinds = {rows.kind for rows in file.logged} or _KINDS_IN.get(file.kind, {file.kind})
            kinds = kinds | {"clicks"} if file.has_click_flags else kinds
            days = set(file.delivered_days) - {
                r.day for r in file.logged if r.superseded_by and not r.counted
            }
            for day in days - strays or days:  # stray rows in another day's file deliver nothing
                logs.setdefault(day, set()).update(kinds - {"applications"})  # they come late
        jobs_days = {
            seen.named_day
            for seen in catalog.paths.values()
            if seen.order is not None and catalog.files[seen.order].kind == "jobs"
            if not (seen.is_unloaded or catalog.files[seen.order].conflict)
        }
        return cls(loaded_days, logs, jobs_days)

    def kinds(self, day: date) -> frozenset[str]:
        return frozenset(self.logs.get(day, ()))

    def usual_kinds(self, day: date) -> frozenset[str]:
        recent = self._before(day)
        seen = Counter(kind for earlier in recent for kind in self.kinds(earlier))
        return frozenset(kind for kind, days in seen.items() if 2 * days > len(recent))

    def missing_kinds(self, day: date) -> frozenset[str]:
        present, expected = self.kinds(day), self.usual_kinds(day)
        # Views always need a clicks file: a missing one must not pass for a day without clicks.
        if "counts" not in present and (present or "counts" not in expected):
            expected |= {"views", "clicks"}
        return expected - present | ({"jobs"} if self._awaits_jobs(day) else set())

    def _awaits_jobs(self, day: date) -> bool:
        """Many boards send jobs only when they change, so only an unbroken series counts."""
        recent = self._before(day)
        is_series = len(recent) >= SERIES_DAYS and self.jobs_days.issuperset(recent)
        return is_series and day not in self.jobs_days

    def _before(self, day: date) -> list[date]:
        return [earlier for earlier in self.loaded_days if earlier < day][-RECENT_DAYS:]
