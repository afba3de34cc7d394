"""What an ingest did: to each file that it found, and to the days."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

from clicklens.warehouse.loading.arrivals import Arrival, Status
from clicklens.warehouse.storage.accounts import FileAccount, file_accounts
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import CreditedDay, DayTotals

FILES_NAMED = 3


@dataclass(frozen=True)
class FileOutcome:
    """What this ingest did with one file."""

    path: str
    status: Status
    account: FileAccount | None
    """Present if this ingest loaded the file."""
    refusal: str | None
    is_newly_refused: bool

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"path": self.path, "status": self.status}
        if self.refusal:
            document |= {"message": self.refusal, "is_new": self.is_newly_refused}
        if self.account:
            document |= self.account.model_dump(mode="json", exclude={"path", "reasons"})
        return document


@dataclass(frozen=True)
class IngestSummary:
    files: list[FileOutcome]
    days: list[date]
    """The days whose content changed."""
    totals: DayTotals
    """The sum over those days. `capped` includes the capped rows of counts files."""
    replaced: dict[str, int]
    """For each file, the number of its rows that this ingest found repeated or replaced."""
    notes: list[str]
    applications: dict[str, int]
    """What became of the applications of each day on which that has changed."""
    read_again: int
    """How many of the files were loaded before, and have been parsed anew."""

    @classmethod
    def of(
        cls,
        arrivals: list[Arrival],
        before: Catalog,
        after: Catalog,
        held: dict[int, str],
        notes: list[str],
    ) -> "IngestSummary":
        accounts = [] if after is before else file_accounts(after)
        outcomes = {arrival.name: _outcome(arrival, accounts, after) for arrival in arrivals}
        were_held = {order for order, file in enumerate(before.files) if file.conflict}
        for order, name in ((order, after.name_of(order)) for order in were_held | held.keys()):
            if order in held:
                outcomes[name] = FileOutcome(
                    name, "held", None, held[order], order not in were_held
                )
            elif not after.files[order].conflict:
                outcomes[name] = FileOutcome(name, "loaded", accounts[order], None, False)
        files = list(outcomes.values())
        days = changed_days(before, after)
        capped_rows = DayTotals(capped=sum(file.account.capped for file in files if file.account))
        totals = sum((after.days[day].totals for day in days if day in after.days), capped_rows)
        replaced: Counter[str] = Counter()
        for account in accounts:
            replaced[account.path] += account.replaced
        for account in file_accounts(before) if accounts else ():
            replaced[account.path] -= account.replaced
        credited = _changed_credits(before, after)
        applications = {
            "credited": sum(sum(own.by_view_day.values()) for own in credited.values()),
            "repeats": sum(own.repeats for own in credited.values()),
            "uncredited": sum(own.uncredited for own in credited.values()),
        }
        if lost := sorted(day for day, own in credited.items() if own.uncredited):
            span = " to ".join(map(str, sorted({lost[0], lost[-1]})))
            warning = (
                f"Applications of {span} that do not count: {applications['uncredited']:,}. They "
                f"found no click, or came more than {after.application_days} days after it "
                "(`applications.window_days`). They will count if their click is loaded later."
            )
            notes = [*notes, warning]
        read_again = sum(one.is_read_again and one.status == "loaded" for one in arrivals)
        return cls(files, days, totals, +replaced, notes, applications, read_again)

    @property
    def loaded(self) -> list[FileAccount]:
        return [file.account for file in self.files if file.account]

    @property
    def refused(self) -> list[str]:
        """The message of each file that is refused or held back."""
        return [file.refusal for file in self.files if file.refusal]

    @property
    def newly_refused(self) -> list[str]:
        """Those of `refused` that no earlier ingest has reported."""
        return [file.refusal for file in self.files if file.refusal and file.is_newly_refused]

    @property
    def warnings(self) -> list[str]:
        """What a user should hear about the ingest, apart from its refusals."""
        noted: dict[str, list[str]] = {}
        for file in self.files:
            for note in file.account.notes if file.account else ():
                noted.setdefault(note, []).append(file.path)
        warnings = [f"{_some(paths)}: {note}" for note, paths in noted.items()]
        growing = (file.path for file in self.files if file.status == "growing")
        warnings += map("{} is still being written. The next ingest will load it.".format, growing)
        if self.replaced:
            named = [f"{rows:,} of {path}" for path, rows in self.replaced.items()]
            more = f" and those of {len(named) - FILES_NAMED:,} more files" * (
                len(named) > FILES_NAMED
            )
            warnings.append(
                "These rows no longer count, as other files repeat or replace them: "
                f"{', '.join(named[:FILES_NAMED])}{more}."
            )
        return warnings + self.notes

    def to_json(self) -> dict[str, Any]:
        """The document that `ingest --json` prints."""
        return {
            "files": [file.to_json() for file in self.files],
            "refused": self.refused,
            "newly_refused": self.newly_refused,
            "days": [str(day) for day in self.days],
            "totals": self.totals.model_dump(),
            "applications": self.applications,
            "replaced": dict(self.replaced),
        }


def changed_days(before: Catalog, after: Catalog) -> list[date]:
    old, new = (
        {
            day: (built.digest, built.context_digests, built.totals)
            for day, built in each.days.items()
        }
        for each in (before, after)
    )
    days = {day for day in old.keys() | new.keys() if old.get(day) != new.get(day)}
    was, now = (
        {(day, *pair) for day, own in each.credited.items() for pair in own.by_view_day.items()}
        for each in (before, after)
    )
    return sorted(days | {view_day for _, view_day, _ in was ^ now})


def _changed_credits(before: Catalog, after: Catalog) -> dict[date, CreditedDay]:
    old, new = (
        {day: (own.by_view_day, own.repeats, own.uncredited) for day, own in each.credited.items()}
        for each in (before, after)
    )
    return {day: after.credited[day] for day in new if old.get(day) != new[day]}


def _outcome(arrival: Arrival, accounts: list[FileAccount], catalog: Catalog) -> FileOutcome:
    order = arrival.order if arrival.status == "loaded" else None
    account = None if order is None or catalog.files[order].conflict else accounts[order]
    return FileOutcome(
        arrival.name, arrival.status, account, arrival.refusal, arrival.is_newly_refused
    )


def _some(paths: list[str]) -> str:
    more = len(paths) - FILES_NAMED
    return ", ".join(paths[:FILES_NAMED]) + f" and {more:,} more" * (more > 0)
