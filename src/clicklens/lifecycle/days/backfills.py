"""Which days of a range a backfill trains on and which it skips, and what came of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import lacks_clicks
from clicklens.lifecycle.days.staleness import is_stale
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.obstacles import mend_refused
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.steps import settings_digest
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class RangeResult:
    """What a backfill did. If some days failed, `BadDaysError` carries it."""

    nights: list[Night]
    up_to_date: set[date]
    refused: list[str]

    @property
    def faults(self) -> list[str]:
        if all(night.outcome == "empty" for night in self.nights):
            paths = (path for n in self.nights for path in getattr(n.obstacle, "refused", ()))
            remedy = mend_refused(sorted(set(paths))) or (
                "Check --start and --end against `clicklens status`, or name the folder of logs "
                "in --logs."
            )
            return [*self.refused, f"No day of the range has logs. {remedy}"]
        return [*self.refused, *(night.reason for night in self.nights if night.has_failed)]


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
    """The nights of the days that running again would not change."""
    context = warehouse.context
    state, digest = read_state(context.workspace), settings_digest(context.settings)

    def is_current(night: Night) -> bool:
        if night.settings != digest or night.has_failed or night.is_held_back:
            return False
        if night.outcome == "scored" and night.day in to_train and night.day not in night.excluded:
            return False
        has_model = night.model is None or context.artifacts.at("model", night.model).is_whole()
        return has_model and not is_stale(warehouse, night)

    kinds = (state.trials, state.nights) if options.is_trial(state) else (state.nights,)
    nights = (kind[day] for kind in kinds for day in days if day in kind)
    return {night.day: night for night in nights if is_current(night)}
