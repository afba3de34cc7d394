"""Which days of a range a backfill trains on and which it skips, and what came of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import lacks_clicks
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.nights import Night, read_night, settings_digest
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.staleness import is_stale
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class RangeResult:
    """What a backfill did. It is known even when some days failed."""

    nights: list[Night]
    up_to_date: set[date]
    refused: list[str]

    @property
    def faults(self) -> list[str]:
        if all(night.outcome == "empty" for night in self.nights):
            empty = (
                "No day of the range has logs. Check --start and --end against `clicklens "
                "status`, or name the folder of logs in --logs."
            )
            return [*self.refused, empty]
        return [*self.refused, *(str(night.reason) for night in self.nights if night.is_bad)]


class BadDaysError(ClicklensError):
    def __init__(self, result: RangeResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(self.result.faults)


def days_to_train(
    warehouse: Warehouse, days: Sequence[date], every: int, last_only: bool
) -> set[date]:
    """Every Nth of the days that can be run, and always the last of them."""
    loaded = set(warehouse.days())
    runnable = [day for day in days if day in loaded and not lacks_clicks(warehouse, day)]
    return {*runnable[-1:], *([] if last_only else runnable[::every])}


def up_to_date(
    warehouse: Warehouse, options: RunOptions, days: Sequence[date], to_train: Collection[date]
) -> dict[date, Night]:
    """The records of the days that running again would not change."""
    context = warehouse.context
    digest = settings_digest(context)

    def is_current(night: Night) -> bool:
        if night.settings != digest or night.is_bad or night.is_held_back:
            return False
        if night.outcome == "scored" and night.day in to_train and night.day not in night.excluded:
            return False
        has_model = night.model is None or context.artifacts.at("model", night.model).is_whole()
        return has_model and not is_stale(warehouse, night)

    kinds = (True, False) if options.is_trial(Registry(context.workspace)) else (False,)
    nights = (read_night(context.workspace, day, trials) for trials in kinds for day in days)
    return {night.day: night for night in nights if night and is_current(night)}
