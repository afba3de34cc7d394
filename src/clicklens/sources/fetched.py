"""What was fetched, and the receipts that say what need not be fetched again."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from clicklens.errors import ClicklensError
from clicklens.settings import Settings
from clicklens.settings.sources import LogSource
from clicklens.store.artifacts import digest
from clicklens.store.workspace import Workspace


class SourceUnavailableError(ClicklensError):
    """A source is down or was cut short. Nothing has changed, and it may answer later."""


@dataclass(frozen=True)
class FetchedFile:
    path: Path
    """A temporary copy."""
    receipt: Path
    """The warehouse knows the file by this path."""
    kind: str | None
    version: str
    """What the receipt will say once the file is loaded. If empty, it is fetched again."""
    refusal: str | None = None


@dataclass
class Delivery:
    """All that the sources gave for one ingest."""

    files: list[FetchedFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    local_files: set[Path] = field(default_factory=set)
    """Files on disk that a source matches. They must not be loaded from the logs folder too."""
    withdrawn: list[Path] = field(default_factory=list)
    """The receipts of files that their source no longer has."""

    def announce(self) -> None:
        """Write empty receipts, since the warehouse takes a file without one for deleted."""
        for receipt in self.withdrawn:
            receipt.unlink(missing_ok=True)
        for file in self.files:
            write_receipt(file.receipt, "")

    def confirm(self, refused: Collection[Path]) -> None:
        """Call this after the warehouse has committed. A refused file will be fetched again."""
        for file in self.files:
            if file.path not in refused:
                write_receipt(file.receipt, file.version)


@dataclass(frozen=True)
class Inbox:
    """What is wanted from one source, and where its files and receipts go."""

    workspace: Workspace
    settings: Settings
    source: LogSource
    days: Collection[date]  # those that are being run
    today: date
    is_reloading: bool

    @cached_property
    def version(self) -> str:
        zone = [self.zone] if self.source.database and self.zone != "UTC" else []
        return digest([self.source.kind, self.source.select, self.settings.context_columns, *zone])

    @property
    def zone(self) -> str:
        """The zone in which the source dates its rows."""
        return self.settings.log_timezone or self.settings.timezone

    def window(self) -> list[date]:
        """The days being run (or yesterday) and the window before them, up to today.

        A source in another zone has some of those days' events under the day before or after.
        """
        yesterday = self.today - timedelta(1)
        first = min(self.days, default=yesterday) - timedelta(self.settings.window_days - 1)
        last = min(max(self.days, default=yesterday), self.today)
        if self.source.kind not in ("counts", "jobs"):
            own, theirs = ZoneInfo(self.settings.timezone), ZoneInfo(self.zone)
            first = datetime.combine(first, time.min, own).astimezone(theirs).date()
            last = datetime.combine(last, time.max, own).astimezone(theirs).date()
        return [first + timedelta(number) for number in range((last - first).days + 1)]

    @property
    def receipts(self) -> Path:
        return self.workspace.receipts / self.source.name

    def has(self, name: str, version: str) -> bool:
        if self.is_reloading or not version:
            return False
        receipt = self.receipts / name
        return receipt.is_file() and receipt.read_text() == version

    def file(self, name: str, version: str) -> FetchedFile:
        """Where to write a fetched file."""
        path = self.workspace.fetched / self.source.name / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return FetchedFile(path, self.receipts / name, self.source.kind, version)


def write_receipt(receipt: Path, version: str) -> None:
    """The write need not be atomic: a partial receipt only causes another fetch."""
    receipt.parent.mkdir(parents=True, exist_ok=True)
    receipt.write_text(version)
