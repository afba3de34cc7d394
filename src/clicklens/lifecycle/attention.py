"""Which parts of a workspace's state need a person, and what that person can do."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta

from clicklens.context import Context
from clicklens.ctr.validation.results import CrossValidation
from clicklens.lifecycle.gate import NO_GAIN
from clicklens.lifecycle.nights import Night
from clicklens.lifecycle.staleness import spans
from clicklens.lifecycle.state import Concern, Status
from clicklens.lifecycle.stored import has_search_model, stored_cv

_LONGEST_SILENCE = timedelta(days=2)


def concerns(context: Context, status: Status, nights: Sequence[Night]) -> list[Concern]:
    return [
        *_about_scores(status),
        *_about_model(context, status, nights),
        *(Concern("failed", one.reason) for one in status.failed),
        *_about_alerts(status),
        *_about_days(context, status),
    ]


def _about_scores(status: Status) -> Iterator[Concern]:
    run = "Run `clicklens run`."
    if status.live_model and status.scores_model != status.live_model:
        whose = (
            f"are those of model {status.scores_model}" if status.scores_model else "are missing"
        )
        text = f"The published scores {whose}, but model {status.live_model} is live."
        yield Concern("scores", text, run)
    if status.scores_day and status.newest_day and status.scores_day > status.newest_day:
        text = f"The published scores are of {status.scores_day}, which is not a real day of logs."
        yield Concern("scores", text, run)
    written_at = status.scores_written_at
    if written_at and (silence := datetime.now(UTC) - written_at) > _LONGEST_SILENCE:
        text = f"No scores have been published for {silence.days} days."
        yield Concern("scores", text, "Check that the logs arrive, and that the schedule runs.")


def _about_model(context: Context, status: Status, nights: Sequence[Night]) -> Iterator[Concern]:
    if status.is_held:
        text = f"A rollback holds: no run replaces model {status.live_model}."
        yield Concern("hold", text, "End the hold with `clicklens models release`.")
    if status.live_model:
        yield from _about_live_model(context, status.live_model, nights)
    last = next((night for night in reversed(nights) if night.snapshot), None)
    if last and last.outcome == "too few jobs":
        yield Concern("failed", str(last.reason))
    elif (
        last
        and last.decision
        and last.decision.action == "refused"
        and last.model != status.live_model
    ):
        text = f"The model of {last.day} was refused. {last.decision.reason}"
        yield Concern(
            "refused model", text, f"To overrule: `clicklens models promote {last.model}`."
        )


def _about_live_model(context: Context, version: str, nights: Sequence[Night]) -> Iterator[Concern]:
    model = context.artifacts.at("model", version)
    if not model.is_whole():
        text = f"The live model {version} is missing or damaged."
        yield Concern("damaged model", text, "Run `clicklens run`, or `clicklens models rollback`.")
        return
    remedy = "Give it more days or more jobs, or go back with `clicklens models rollback`."
    cv = stored_cv(context, model)
    least_gain = -NO_GAIN if has_search_model(model) else NO_GAIN
    if cv and (gain := CrossValidation.read(cv).test_gain) < least_gain:
        text = f"The live model does not beat one CTR for all jobs: its test gain is {gain:z.1%}."
        yield Concern("weak model", text, remedy)
    elif any(one.model == version and one.decision and one.decision.is_weak for one in nights):
        yield Concern(
            "weak model", "The live model gains too little over a constant to be trusted.", remedy
        )


def _about_alerts(status: Status) -> Iterator[Concern]:
    """Of each kind, the alerts of the last day that had any. A failure has told its own."""
    last_days = {alert.kind: alert.day for alert in status.alerts}
    for alert in reversed(status.alerts):
        is_told = any(alert.message in one.reason for one in status.failed)
        if alert.day == last_days[alert.kind] and not is_told:
            yield Concern(alert.kind, alert.dated_message)


def _about_days(context: Context, status: Status) -> Iterator[Concern]:
    """A day without sound logs matters for as long as it is in the window."""
    if status.newest_day is None:
        return
    failed = {one.day for one in status.failed}
    if status.stale:
        text = f"The logs have changed since these days were run: {spans(status.stale)}."
        yield Concern("stale", text, _backfill(status.stale))
    if not_run := [day for day in status.not_run if day not in {*failed, *status.stale}]:
        text = f"These days are loaded, but have not been run: {spans(not_run)}."
        yield Concern("not run", text, _backfill(not_run))

    first = status.newest_day - timedelta(context.settings.window_days - 1)
    explained = {*context.settings.exclude_days, *failed, *(alert.day for alert in status.alerts)}
    if gaps := [day for day in status.gaps if day >= first and day not in explained]:
        text = f"These days have no logs: {spans(gaps)}."
        yield Concern("missing", text, "Add their files, or name the days in exclude_days.")
    for one in status.excluded:
        if one.day >= first and one.day not in explained:
            yield Concern("kept out", f"{one.day} is kept out of training: {one.reason}.")


def _backfill(days: Sequence[date]) -> str:
    return f"Run `clicklens backfill --start {days[0]} --end {days[-1]}`."
