"""What a backfill did. It is known even when some days failed."""

from dataclasses import dataclass
from datetime import date

from clicklens.errors import ClicklensError
from clicklens.lifecycle.nights import Night


@dataclass(frozen=True)
class RangeResult:
    nights: list[Night]
    up_to_date: set[date]
    refused: list[str]

    @property
    def faults(self) -> list[str]:
        return [*self.refused, *(str(night.reason) for night in self.nights if night.is_bad)]


class BadDaysError(ClicklensError):
    def __init__(self, result: RangeResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(self.result.faults)
