"""The experiment in the warehouse's logs, and the lift that the nights have stored."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from clicklens.context import Context
from clicklens.errors import ClicklensError, UsageError
from clicklens.evidence.experiment import Experiment, compare_arms
from clicklens.evidence.headline import LIVE_THEN, Headline, NightLift
from clicklens.lifecycle.days.exclusions import unusable_days
from clicklens.lifecycle.days.staleness import spans
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import State
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.visits import days_with_variants, visits_on


def chosen_days(
    warehouse: Warehouse, start: date | None, end: date | None, usual_days: int
) -> tuple[date, date]:
    """A command's --start and --end. By default, the `usual_days` that end on the newest day."""
    if (end := end or warehouse.newest_day()) is None:
        root = warehouse.context.workspace.root
        raise ClicklensError(f"{root} holds no views. Load your logs with `clicklens ingest`.")
    if start and start > end:
        raise UsageError(f"--start {start} is after the last day, {end}.")
    return start or end - timedelta(min(usual_days, end.toordinal()) - 1), end


def measure_experiment(
    warehouse: Warehouse, first: date, last: date, control: str | None = None
) -> Experiment | None:
    """None if no view of these days has a variant.

    A day whose click rate only looks odd stays in. A fault in tracking hits both arms alike, and a
    collapse of the model's arm, which is most of the traffic, must not pass for one.
    """
    settings = warehouse.context.settings.experiment
    control = control or settings.control
    if not (logged := {day for day in days_with_variants(warehouse) if first <= day <= last}):
        return None
    unsound = logged & unusable_days(warehouse, first, last).keys()
    notes = (
        [f"These days are left out, as they are kept out of training: {spans(unsound)}."]
        if unsound
        else []
    )
    if logged == unsound:
        reason = "no day with a variant is sound. See `clicklens status`"
        return Experiment(control=control, reason=reason, notes=tuple(notes))
    visits = visits_on(warehouse, sorted(logged - unsound), last)
    found = compare_arms(visits, control, settings.control_share)
    goal = warehouse.context.settings.ranking.goal
    return found.model_copy(update={"notes": (*found.notes, *notes), "goal": goal})


def lift_of(context: Context, night: Night) -> NightLift | None:
    """None if the night has none stored, or its artifact is gone."""
    with suppress(ClicklensError):
        if monitoring := night.artifact(context, "monitoring"):
            return NightLift.read(monitoring)
    return None


def latest_headline(context: Context, state: State) -> Headline | None:
    """The newest night's headline, leaving out the forecasts of models that were rolled back."""
    rolled_back, nights = state.rolled_back(), reversed(state.nights_in_order())
    for lift in filter(None, (lift_of(context, night) for night in nights)):
        is_void = lift.replay and not rolled_back.isdisjoint(lift.replay.models.values())
        if headline := (lift.model_copy(update={"replay": None}) if is_void else lift).headline():
            arm = lift.experiment.headline if lift.experiment else None
            if arm and headline.about == LIVE_THEN and (model := _only_model(state, arm.days)):
                return replace(headline, about=f"model {model}")
            return headline
    return None


def _only_model(state: State, days: list[date]) -> str | None:
    """The model that was live on all these days. After a change by hand, any older one may be."""
    models = {state.accepted_before(day) for day in days}
    if any(one.rule == "by hand" or one.replaced for one in state.decisions):
        went_live = (one for one in state.decisions if one.makes_live)
        models = {one.model for one in went_live if one.day and one.day < days[-1]}
    return models.pop() if len(models) == 1 else None
