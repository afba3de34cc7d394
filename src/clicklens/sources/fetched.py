"""What was fetched, and the receipts that say what need not be fetched again."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from clicklens.errors import ClicklensError
from clicklens.settings.sources import LogSource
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
    """Those that belong to a source, and so must not be loaded from the logs folder too."""
    withdrawn: list[Path] = field(default_factory=list)
    """The receipts of files that their source no longer has."""

    def announce(self) -> None:
        """A file is there for the warehouse as long as its receipt is, even an empty one."""
        for receipt in self.withdrawn:
            receipt.unlink(missing_ok=True)
        for file in self.files:
            write_receipt(file.receipt, "")

    def confirm(self, refused: Collection[Path]) -> None:
        """After the warehouse has committed. A refused file is fetched again next time."""
        for file in self.files:
            if file.path not in refused:
                write_receipt(file.receipt, file.version)


@dataclass(frozen=True)
class Inbox:
    """One source's places in a workspace."""

    workspace: Workspace
    source: LogSource
    is_reloading: bool

    @property
    def receipts(self) -> Path:
        return self.workspace.receipts / self.source.name

    def has(self, name: str, version: str) -> bool:
        receipt = self.receipts / name
        return not self.is_reloading and receipt.is_file() and receipt.read_text() == version

    def file(self, name: str, version: str) -> FetchedFile:
        """A place to write to."""
        path = self.workspace.fetched / self.source.name / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return FetchedFile(path, self.receipts / name, self.source.kind, version)


def write_receipt(receipt: Path, version: str) -> None:
    """One that a kill leaves unfinished only has its file fetched again."""
    receipt.parent.mkdir(parents=True, exist_ok=True)
    receipt.write_text(version)
