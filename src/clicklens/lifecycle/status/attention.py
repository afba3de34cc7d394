"""Which parts of a workspace's state need a person, and what that person can do."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from clicklens.context import Context
from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.lifecycle.days.staleness import spans
from clicklens.lifecycle.publishing.scores_file import scores_in_file
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.status.concerns import Concern, model_concerns, rejected_rows, row_concerns
from clicklens.lifecycle.status.summary import Status
from clicklens.lifecycle.stored import stored_cv
from clicklens.warehouse import Warehouse

_OLDEST_SCORES_DAYS = 2  # the age that a nightly run's scores reach just before the next run
_NEXT_MODEL = (
    "The next model learns from that day, which usually mends this. If the alert comes back, "
    "check what has changed on the site or in the logs."
)
_REMEDIES = {
    "volume": "Check that all of that day's log files arrived, and that none came twice.",
    "level": "Check whether the site or its click tracking has changed.",
    "drift": "Check that the jobs files are exported as before. If they are, nothing is wrong.",
    **dict.fromkeys(("gain", "search_gain", "application_gain"), _NEXT_MODEL),
    **dict.fromkeys(("calibration", "search_calibration", "application_calibration"), _NEXT_MODEL),
}
"""For the kinds of alert whose message has no remedy of its own."""


def needing_attention(warehouse: Warehouse, state: State, status: Status) -> list[Concern]:
    context = warehouse.context
    last = next((night for night in reversed(state.nights_in_order()) if night.snapshot), None)
    return [
        *_about_scores(context, state, status),
        *_about_live_model(context, state),
        *(_about_last_night(warehouse, state, last) if last else ()),
        *(Concern("failed", one.reason) for one in status.failed),
        *_about_alerts(state, status),
        *_about_days(context, status),
    ]


def _about_scores(context: Context, state: State, status: Status) -> Iterator[Concern]:
    run = "Run `clicklens run`."
    if state.published is None:
        if state.live:
            yield Concern("scores", f"Model {state.live} is live, but has no scores.", run)
        return
    day, age = state.published.day, status.scores_age_days or 0
    if age > _OLDEST_SCORES_DAYS and not status.is_simulated:
        text = f"The published scores come from logs that are {age:,} days old."
        yield Concern("scores", text, "Check that new logs arrive, and that they are run nightly.")
    if status.newest_day and day > (status.unfinished_day or status.newest_day):
        text = f"The published scores are dated {day}, which is not a real day of logs."
        yield Concern("scores", text, run)
    if not scores_in_file(context, state.published):
        text = f"{context.workspace.latest_scores} is missing, damaged or out of date."
        yield Concern("scores", text, "Write it again with `clicklens models publish`.")


def _about_live_model(context: Context, state: State) -> Iterator[Concern]:
    if state.live is None:
        return
    if state.is_promotion_paused:
        yield _about_pause(state)
    if context.artifacts.at("model", state.live).is_whole():
        yield from _about_model(context, state, state.live)
    else:
        text = f"The live model {state.live} is missing or damaged."
        yield Concern("damaged model", text, "Run `clicklens run`, or `clicklens models rollback`.")


def _about_pause(state: State) -> Concern:
    text = (
        f"Since a rollback, model {state.live} stays live even if a new model is better. New "
        "models are held back because they may have the same fault as the one that was taken out."
    )
    remedy = (
        "Once you have mended the cause, run `clicklens models release`. That changes no model by "
        "itself: the next run's model goes live if it passes its checks."
    )
    replaced = next((one.replaced for one in reversed(state.decisions) if one.replaced), None)
    if replaced in state.rolled_back():
        remedy += (
            f" It does not bring back {state.name_of(replaced)}, unless you run that day again. "
            f"To have that model back now, run `clicklens models promote {replaced}`."
        )
    return Concern("hold", text, remedy)


def _about_last_night(warehouse: Warehouse, state: State, night: Night) -> Iterator[Concern]:
    """All that the night's report names, unless a rollback has taken its model out."""
    if night.outcome == "too few jobs":
        yield Concern("failed", night.reason)
    if night.model and night.model not in {state.live, *state.rolled_back()}:
        if night.decision and night.decision.action == "refused":
            why = night.decision.main_reason
            text = f"The new model of {night.day} failed its checks, and did not go live. {why}"
            remedy = (
                "The next run tries again. To put this model live anyway, run "
                f"`clicklens models promote {night.model}`."
            )
            yield Concern("refused model", text, remedy)
        for concern in _about_model(warehouse.context, state, night.model):
            yield Concern(concern.kind, concern.text, "That model is not live.")
    yield from row_concerns(night.day, rejected_rows(warehouse, night.day))


def _about_model(context: Context, state: State, version: str) -> Iterator[Concern]:
    cv = stored_cv(context, context.artifacts.at("model", version))
    is_weak = any(one.model == version and one.is_weak for one in state.decisions)
    return model_concerns(version, CrossValidation.read(cv) if cv else None, is_weak)


def _about_alerts(state: State, status: Status) -> Iterator[Concern]:
    """Of each kind, the alerts of the last day that had any. A fatal one is listed as a failure."""
    nights = state.nights.values()
    fatal = {
        (night.day, alert.kind) for night in nights for alert in night.alerts if alert.is_fatal
    }
    last_days = {alert.kind: alert.day for alert in status.alerts}
    for alert in reversed(status.alerts):
        if alert.day == last_days[alert.kind] and (alert.day, alert.kind) not in fatal:
            yield Concern(alert.kind, alert.dated_message, _REMEDIES.get(alert.kind, ""))


def _about_days(context: Context, status: Status) -> Iterator[Concern]:
    """A day without sound logs matters for as long as it is in the window."""
    if status.newest_day is None:
        return
    failed = {one.day for one in status.failed}
    if status.stale:
        text = f"The logs have changed since these days were run: {spans(status.stale)}."
        yield Concern("stale", text, _backfill(status.stale))
    if not_run := [day for day in status.not_run if day not in {*failed, *status.stale}]:
        text = f"The logs of these days are loaded, but have not been run: {spans(not_run)}."
        yield Concern("not run", text, _backfill(not_run))

    first = status.newest_day - timedelta(context.settings.window_days - 1)
    explained = {*context.settings.exclude_days, *failed, *(alert.day for alert in status.alerts)}
    if gaps := [day for day in status.gaps if day >= first and day not in explained]:
        text = f"These days have no logs: {spans(gaps)}."
        yield Concern("missing", text, "Add their files, or list them in the setting exclude_days.")
    if old := [day for day in status.old_rules if day >= first]:
        text = f"These days were loaded before the settings for reading changed: {spans(old)}."
        yield Concern("old rules", text, "Load their files again, if you still have them.")
    for one in status.excluded:
        if one.day >= first and one.day not in explained:
            yield Concern("kept out", f"{one.day} is kept out of training: {one.reason}.")


def _backfill(days: Sequence[date]) -> str:
    return (
        f"To catch up on those days, run `clicklens backfill --start {days[0]} --end {days[-1]}`."
    )
