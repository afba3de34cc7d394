"""What an ingest did: to each file that it found, and to the days."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from clicklens.warehouse.arrivals import Arrival, Status
from clicklens.warehouse.catalog import Accounting, Catalog, DayTotals


class FileAccount(Accounting):
    """What became of the rows of one loaded file."""

    path: str
    kind: str
    first_day: date | None
    last_day: date | None
    notes: list[str]
    """Warnings from reading it, such as a guessed encoding."""
    reasons: dict[str, int]
    """The number of rejected rows for each cause."""


@dataclass(frozen=True)
class RefusedFile:
    path: str
    message: str
    """The cause and the remedy. It names the file."""


def file_accounts(catalog: Catalog) -> list[FileAccount]:
    """The account of every source, in load order."""
    return [
        FileAccount(
            **accounting.model_dump(),
            path=source.paths[0],
            kind=source.kind,
            first_day=min(source.days, default=None),
            last_day=max(source.days, default=None),
            notes=source.reading["notes"],
            reasons=source.reading["reasons"],
        )
        for source, accounting in zip(catalog.sources, catalog.accounts(), strict=True)
    ]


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

    @classmethod
    def of(cls, arrivals: list[Arrival], before: Catalog, after: Catalog) -> "IngestSummary":
        accounts = file_accounts(after)
        files = [_outcome(arrival, accounts) for arrival in arrivals]
        old, new = _contents(before), _contents(after)
        days = sorted(day for day in old.keys() | new.keys() if old.get(day) != new.get(day))
        capped_rows = DayTotals(capped=sum(file.account.capped for file in files if file.account))
        totals = sum((after.days[day].totals for day in days if day in after.days), capped_rows)
        return cls(files, days, totals)

    @property
    def loaded(self) -> list[FileAccount]:
        return [file.account for file in self.files if file.account]

    @property
    def refused(self) -> list[str]:
        """The message of each refused file."""
        return [file.refusal for file in self.files if file.refusal]

    @property
    def newly_refused(self) -> list[str]:
        """Those of `refused` that no earlier ingest has reported."""
        return [file.refusal for file in self.files if file.refusal and file.is_newly_refused]

    @property
    def warnings(self) -> list[str]:
        """What a user should hear about the ingest, apart from its refusals."""
        warnings = []
        for file in self.files:
            if file.account:
                warnings += [f"{file.path}: {note}" for note in file.account.notes]
            if file.status == "growing":
                warnings.append(
                    f"{file.path} is still being written. The next ingest will load it."
                )
        return warnings

    def to_json(self) -> dict[str, Any]:
        """The document that `ingest --json` prints."""
        return {
            "files": [file.to_json() for file in self.files],
            "refused": self.refused,
            "newly_refused": self.newly_refused,
            "days": [str(day) for day in self.days],
            "totals": self.totals.model_dump(exclude={"late_clicks"}),
        }


def _contents(catalog: Catalog) -> dict[date, tuple[str | None, DayTotals]]:
    return {day: (built.digest, built.totals) for day, built in catalog.days.items()}


def _outcome(arrival: Arrival, accounts: list[FileAccount]) -> FileOutcome:
    order = arrival.source if arrival.status == "loaded" else None
    account = None if order is None else accounts[order]
    return FileOutcome(
        arrival.name, arrival.status, account, arrival.refusal, arrival.is_newly_refused
    )
