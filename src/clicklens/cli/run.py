"""`clicklens run`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.console import RenderableType
from rich.table import Table

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.context import Context
    from clicklens.ctr.search.training.results import SearchSummary
    from clicklens.lifecycle.state.nights import Night


def day_option(help: str) -> Any:
    return typer.Option(parser=_parse_day, metavar="YYYY-MM-DD", help=help, show_default=False)


def _parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day such as 2026-03-01.") from None


LogsOption = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="A folder of logs, or one file. Default: WORKSPACE/logs."),
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="The version of a stored model. Default: the live one."),
]
NoPromoteOption = Annotated[
    bool, typer.Option("--no-promote", help="A trial: train and report, but publish nothing.")
]

_KL_COLUMNS = {
    "valid_kl_sum": ("Valid KL", ".3f"),
    "test_kl_sum": ("Test KL", ".3f"),
    "test_kl_mean": ("Per job", ".6f"),
    "baseline_kl_mean": ("Constant", ".6f"),
    "test_gain": ("Gain", ".1%"),
    "nonzero_weights": ("Weights", ",.0f"),
}


@command
def run(
    call: Invocation,
    day: Annotated[
        date | None, day_option("The day to run. Default: the newest with views.")
    ] = None,
    logs: LogsOption = None,
    no_promote: NoPromoteOption = False,
) -> None:
    """Load new logs, train and validate a model, and score the day's jobs."""
    from clicklens.flows.runtime.launch import launch

    options = {"logs": logs and logs.absolute(), "no_promote": no_promote}
    show(call, launch(call.context, "daily", day=day, **options))


def show(call: Invocation, night: Night) -> None:
    from clicklens.report.commands import for_terminal

    document = describe(call.context, night)
    parts = _summary(call.context, night, document)
    root = call.context.workspace.root
    call.emit(document, *(for_terminal(p, root) if isinstance(p, str) else p for p in parts))


def describe(context: Context, night: Night) -> dict[str, Any]:
    from clicklens.ctr.ad.validation.results import CrossValidation
    from clicklens.ctr.data.funnel import Funnel
    from clicklens.ctr.search.training.results import SearchSummary
    from clicklens.evidence.wording import describe_experiment, describe_replay
    from clicklens.lifecycle.measuring.experiments import lift_of
    from clicklens.lifecycle.state.storage import read_state
    from clicklens.lifecycle.stored import has_search_model
    from clicklens.report.files import HTML
    from clicklens.report.learned import applications_in_words, users_in_words

    filtered, cv, model, report = (
        night.artifact(context, kind) for kind in ("filtered", "cv", "model", "report")
    )
    lift = lift_of(context, night)
    headline = lift.headline() if lift else None
    funnel = Funnel.read(filtered) if filtered else None
    validation = CrossValidation.read(cv) if cv else None
    rounds = validation.rounds if validation else []
    figures = ("repeat", "train_jobs", "valid_jobs", "test_jobs", *_KL_COLUMNS)
    live = read_state(context.workspace).live
    notes = _notices(context, night, live)
    notes += [*validation.gains_by_employer(), *validation.worth_of_records()] if validation else []
    search = SearchSummary.read(model) if model and has_search_model(model) else None
    if search:
        notes += [*applications_in_words(search.applications), *users_in_words(search.users)]
    return {
        "day": night.day,
        "model": night.model,
        "promoted": night.model is not None and night.model == live,
        "live_model": live,
        "decision": night.decision.action if night.decision else "not trained",
        "reason": night.reason,
        "jobs_kept": funnel.jobs_kept if funnel else None,
        "funnel": funnel.model_dump() if funnel else {},
        "excluded_days": night.excluded,
        "cv": [{name: getattr(one, name) for name in figures} for one in rounds],
        "search": _describe_search(search) if search else None,
        "alerts": [alert.as_json() for alert in night.alerts],
        "notes": notes,
        "headline": asdict(headline) if headline else None,
        "experiment": describe_experiment(lift.experiment) if lift and lift.experiment else None,
        "replay": describe_replay(lift.replay) if lift and lift.replay else None,
        "scores": context.workspace.latest_scores if night.scores else None,
        "report": report.path / HTML if report else None,
    }


def _notices(context: Context, night: Night, live: str | None) -> list[str]:
    """What was unusual about the run. Unlike the statistics, these are printed."""
    from clicklens.ctr.ad.model.summary import ModelSummary
    from clicklens.ctr.data.funnel import Funnel
    from clicklens.lifecycle.days.staleness import spans
    from clicklens.report.learned import sparse_in_words

    filtered, model = (night.artifact(context, kind) for kind in ("filtered", "model"))
    notes = [*sparse_in_words(night, model, Funnel.read(filtered))] if filtered else []
    if summary := model and ModelSummary.read(model):
        notes += [*summary.notes, *(f"Warning: {warning}" for warning in summary.warnings)]
    notes += unused_view_columns(context, night.day, night.day)
    if night.excluded:
        notes.append(f"Kept out of training: {spans(night.excluded)}. See `clicklens status`.")
    if night.decision and night.decision.action == "promoted" and night.model != live:
        notes.append(f"This model went live earlier. Model {live} is live now.")
    if night.is_trial:
        notes.append("This run was a trial, so it published nothing.")
    return notes


def _describe_search(summary: SearchSummary) -> dict[str, Any]:
    described = summary.model_dump(
        include={"views", "clicks", "validation", "applications", "users"}
    )
    if held_out := (described["applications"] or {}).get("validation"):
        held_out["applications"], held_out["clicks"] = held_out["clicks"], held_out.pop("views")
        del held_out["new_ad_clicks"], held_out["new_ad_predicted_clicks"]
    return described


def unused_view_columns(context: Context, first: date, last: date) -> list[str]:
    """A note on the views in the windows of these days, if they have unused columns."""
    from clicklens.warehouse import Warehouse
    from clicklens.warehouse.loading.context_columns import unused_columns_note

    start = first - timedelta(min(context.settings.window_days, first.toordinal()) - 1)
    note = unused_columns_note(Warehouse.open(context).catalog, context.settings, start, last)
    return [note] if note else []


def _summary(context: Context, night: Night, run: dict[str, Any]) -> Iterator[RenderableType]:
    """The verdict, in the front page's words, and where to look."""
    from clicklens.ctr.ad.validation.results import CrossValidation
    from clicklens.lifecycle.state.storage import read_state
    from clicklens.lifecycle.status.reading import read_status
    from clicklens.report.daily.verdict import quality
    from clicklens.report.lift import live_lift
    from clicklens.report.nights import outcome_and_reason
    from clicklens.report.wording import count, needing_attention

    funnel, status = run["funnel"], read_status(context, read_state(context.workspace))
    yield (
        f"Day {night.day}: {count(funnel['views'], 'view')} and {count(funnel['clicks'], 'click')} "
        f"on {count(funnel['jobs_seen'], 'job')}, "
        f"over the last {count(context.settings.window_days, 'day')}."
    )
    if run["cv"] and context.overrides.preset == "classic":
        yield (
            f"Jobs: {funnel['dropped_few_views']:,} with too few views, "
            f"{funnel['dropped_few_clicks']:,} with too few clicks, {funnel['jobs_kept']:,} kept"
        )
        yield from ("", _kl_table(run["cv"]), "")
    yield " ".join(outcome_and_reason(night))
    if cv := night.artifact(context, "cv"):
        yield quality(CrossValidation.read(cv))
    if run["promoted"] and status.comparison:
        yield status.comparison
    yield from _notices(context, night, run["live_model"])
    if not night.is_trial:
        if lift := live_lift(status):
            yield from ("", lift.text, *lift.details)
        if status.attention:
            yield from ("", f"{needing_attention(len(status.attention))} See `clicklens status`.")
    yield ""
    if run["scores"]:
        ctr = "ctr is the click rate at the top position"
        yield f"Scores: {run['scores']} ({funnel['jobs_active']:,} jobs; {ctr})"
    yield f"Report: {run['report']}"
    yield f"Front page: {context.workspace.index_page}"


def _kl_table(rounds: list[dict[str, Any]]) -> RenderableType:
    table = Table(box=box.SIMPLE, show_edge=False, show_footer=True, pad_edge=False)
    table.add_column("Round", "Mean", justify="right")
    for name, (title, spec) in _KL_COLUMNS.items():
        mean = sum(one[name] for one in rounds) / len(rounds)
        table.add_column(title, format(mean, spec), justify="right")
    for one in rounds:
        cells = (format(one[name], spec) for name, (_, spec) in _KL_COLUMNS.items())
        table.add_row(str(one["repeat"]), *cells)
    return table
