"""The bookkeeping around one day's pipeline."""

from collections.abc import Callable
from datetime import date

from prefect import Flow

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.webhook import notify
from clicklens.lifecycle.exclusions import exclusions
from clicklens.lifecycle.gate import Terms
from clicklens.lifecycle.nights import Night, read_night, settings_digest, write_night
from clicklens.lifecycle.registry import Registry
from clicklens.store.artifacts import Artifact
from clicklens.tasks.ctr.load import obstacle
from clicklens.warehouse import Warehouse

RunDay = Callable[[date], Night]


def open_night(context: Context, day: date, terms: Terms) -> Night:
    warehouse = Warehouse.open(context)
    if missing := warehouse.missing_kinds(day):
        warn(f"{day} may be incomplete: it has no file of {' or '.join(sorted(missing))}.")
    return Night(
        day=day,
        outcome="trained",
        is_trial=terms.make_trial(Registry(context.workspace)),
        settings=settings_digest(context),
        excluded=list(exclusions(warehouse, day, context.settings.window_days)),
    )


def reason_not_to_train(
    context: Context, night: Night, filtered: Artifact, should_train: bool
) -> Night | None:
    """The night's record if no model is to be trained; else None."""
    if not should_train:
        return night.having(outcome="scored", reason="The backfill does not train on this day.")
    if night.day in night.excluded and Registry(context.workspace).live():
        cause = exclusions(Warehouse.open(context), night.day)[night.day]
        return night.having(outcome="scored", reason=f"{night.day} is kept out: {cause}.")
    funnel, rules = Funnel.read(filtered), context.settings.filter
    if funnel.jobs_kept < rules.min_jobs:
        reason = (
            f"Too few jobs to train on {night.day}: {funnel.jobs_kept:,} of "
            f"{funnel.jobs_seen:,} pass the filter, and filter.min_jobs is {rules.min_jobs}. "
            "Load more logs, raise window_days, or lower filter.min_views or filter.min_clicks."
        )
        return night.having(outcome="too few jobs", reason=reason)
    return None


def close_night(context: Context, night: Night) -> Night:
    """Tell of the alerts, to the webhook once only, and record the night."""
    before = read_night(context.workspace, night.day)
    for alert in night.alerts:
        warn(alert.message)
        if not night.is_trial and not (before and alert in before.alerts):
            notify(context, "alert", alert.message, day=night.day, kind=alert.kind)
    if night.decision and night.decision.is_weak and night.decision.action == "promoted":
        warn(f"The model of {night.day} is live, but weak: it needs more days or more jobs.")
    write_night(context.workspace, night)
    return night


def require_model(night: Night) -> Night:
    """A single run fails on a day that should have given a model and could not."""
    if night.outcome not in ("trained", "scored"):
        scored = " The live model has scored the day's jobs." if night.scores else ""
        raise ClicklensError(f"{night.reason}{scored}")
    return night


def attempt(context: Context, day: date, run_day: RunDay) -> Night:
    """One of many days: a run of its own in the UI, whose failure is recorded and not raised."""

    def one_day(day: date) -> Night:
        return run_day(day)

    subflow = Flow(one_day, name="day", flow_run_name="{day}", persist_result=False)
    try:
        night = obstacle(context, day) or subflow(day)
    except Exception as error:
        cause = str(error) if isinstance(error, ClicklensError) else repr(error)
        night = Night(day=day, outcome="failed", reason=f"{day} failed: {cause}")
    if night.snapshot is None:
        with context.workspace.lock():
            write_night(context.workspace, night)
    return night
