"""The daily flow: from a folder of logs to a live model and a score for every active job."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from clicklens.context import Context
from clicklens.flows.runtime.night import (
    close_night,
    open_night,
    reason_not_to_train,
    require_model,
)
from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.flows.runtime.schedule import (
    daily_run_name,
    newest_day,
    run_on_schedule,
    scheduled_day,
)
from clicklens.flows.runtime.workers import Workers, workers
from clicklens.lifecycle.gate import Terms
from clicklens.lifecycle.nights import Night
from clicklens.tasks.ctr.gate import pass_gate
from clicklens.tasks.ctr.load import ingest_logs, obstacle, require_accepted
from clicklens.tasks.ctr.monitor import alerts_of, monitor_day
from clicklens.tasks.ctr.prepare import build_features, filter_jobs, take_snapshot
from clicklens.tasks.ctr.publish import publish_scores, scoring_model
from clicklens.tasks.ctr.report import write_daily_report
from clicklens.tasks.ctr.score import score_jobs
from clicklens.tasks.ctr.train import fit_model, run_round, summarise_rounds
from clicklens.tasks.index import show_report, update_index


@pipeline(daily_run_name)
def daily(
    day: date | None = None,
    no_promote: bool = False,
    logs: Path | None = None,
    preset: Literal["classic"] | None = None,
    settings: list[str] | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
) -> Night:
    """Load new logs, train and validate a model, and score the day's jobs.

    Args:
        day: The day to run. If empty: the newest day with views, or on schedule the day before.
        no_promote: Train and report, but leave the live model as it is.
        logs: A folder or file to load. If empty: the workspace's logs folder.
        preset: The method as first published. It never replaces a live model.
        settings: Overrides for this run, each as key=value.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
    """
    context = load_context(workspace, preset, config, settings)
    terms = Terms(no_promote, bool(context.overrides.preset))
    with workers(context) as pool:
        run_day = partial(process_day, context, pool, terms)
        if day is None and (due := scheduled_day(context)):
            return require_model(run_on_schedule(context, due, logs, run_day))
        require_accepted(ingest_logs(context, logs))
        return require_model(run_day(day or newest_day(context, logs)))


def process_day(
    context: Context, pool: Workers, terms: Terms, day: date, should_train: bool = True
) -> Night:
    """The whole pipeline for one loaded day. A step whose artifact exists costs nothing."""
    with context.workspace.lock():
        if unfit := obstacle(context, day):
            return unfit
        night = open_night(context, day, terms)

        snapshot = take_snapshot(context, day, night.excluded)
        filtered = filter_jobs(context, snapshot)
        features = build_features(context, filtered)
        monitoring = monitor_day(context, day, features, night.is_trial)
        night = night.having(snapshot, filtered, features, monitoring, alerts=alerts_of(monitoring))

        if skipped := reason_not_to_train(context, night, filtered, should_train):
            night = skipped
        else:
            repeats = [(context, features, repeat) for repeat in range(context.settings.cv.repeats)]
            cv = summarise_rounds(context, pool.map("Validating", run_round, repeats))
            model = fit_model(context, features, cv)
            night = night.having(cv, model, decision=pass_gate(context, day, model, terms))

        if live := scoring_model(context, night):
            scores = score_jobs(context, live, features)
            publish_scores(context, scores, day)
            night = night.having(scores, live=live.version)

        report = write_daily_report(context, night)
        show_report(report)
        update_index(context)
        return close_night(context, night.having(report))
