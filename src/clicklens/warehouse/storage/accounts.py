"""What has become of each file's rows, and which files are still refused."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import Accounting


class FileAccount(Accounting):
    """What became of the rows of one loaded file."""

    replaced: int = 0
    """Those of `duplicate` that another file repeats or replaces, or that were extracted again."""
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
    is_held: bool = False
    """It was read, and is held back because it overlaps another file."""


def file_accounts(catalog: Catalog) -> list[FileAccount]:
    """The account of every file, in load order."""
    duplicates: Counter[int] = Counter()
    restated: Counter[int] = Counter()
    for built in catalog.days.values():
        duplicates.update(built.duplicates)
        restated.update(built.restated)
    accounts = []
    for order, file in enumerate(catalog.files):
        replaced = restated[order] + sum(rows.superseded for rows in file.logged)
        figures, days = file.accounting.model_dump(), file.days
        figures["loaded"] -= duplicates[order] + replaced
        figures["duplicate"] += duplicates[order] + replaced
        accounts.append(
            FileAccount(
                **figures,
                replaced=replaced,
                path=file.paths[0],
                kind=file.kind,
                first_day=min(days, default=None),
                last_day=max(days, default=None),
                notes=file.notes,
                reasons=file.reasons,
            )
        )
    return accounts
