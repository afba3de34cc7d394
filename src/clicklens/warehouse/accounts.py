"""What has become of each file's rows, and which files are still refused."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import Accounting


class FileAccount(Accounting):
    """What became of the rows of one loaded file."""

    replaced: int = 0
    """Those of `duplicate` that a later copy has replaced, or a later export has restated."""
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
    duplicates: Counter[int] = Counter()
    restated: Counter[int] = Counter()
    for built in catalog.days.values():
        duplicates.update(built.duplicates)
        restated.update(built.restated)
    accounts = []
    for order, source in enumerate(catalog.sources):
        replaced = restated[order] + sum(r.rows for r in source.logged if r.replaced_by is not None)
        figures, days = source.accounting.model_dump(), source.days
        figures["loaded"] -= duplicates[order] + replaced
        figures["duplicate"] += duplicates[order] + replaced
        accounts.append(
            FileAccount(
                **figures,
                replaced=replaced,
                path=source.paths[0],
                kind=source.kind,
                first_day=min(days, default=None),
                last_day=max(days, default=None),
                notes=source.notes,
                reasons=source.reasons,
            )
        )
    return accounts
