"""`clicklens backfill`."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import LogsOption, NoPromoteOption, day_option, unused_view_columns
from clicklens.errors import UsageError

if TYPE_CHECKING:
    from clicklens.context import Context
    from clicklens.lifecycle.days.backfills import RangeResult


@command
def backfill(
    call: Invocation,
    start: Annotated[date, day_option("The first day.")],
    end: Annotated[date, day_option("The last day, which is included.")],
    logs: LogsOption = None,
    every: Annotated[
        int, typer.Option(min=1, metavar="N", help="Train on every Nth day and on the last.")
    ] = 1,
    last_only: Annotated[
        bool, typer.Option("--last-only", help="Train on the last day alone.")
    ] = False,
    no_promote: NoPromoteOption = False,
) -> None:
    """Run each day of a range. Days that are up to date are skipped, so it can be resumed."""
    from clicklens.flows.runtime.launch import launch
    from clicklens.lifecycle.days.backfills import BadDaysError

    if end < start:
        raise UsageError(f"--end {end} is before --start {start}.")
    days = {"start": start, "end": end, "every": every, "last_only": last_only}
    options = {"logs": logs and logs.absolute(), "no_promote": no_promote}
    try:
        _show(call, launch(call.context, "backfill", **days, **options))
    except BadDaysError as error:
        _show(call, error.result)
        raise


def _show(call: Invocation, result: RangeResult) -> None:
    from clicklens.lifecycle.days.staleness import spans, stale_days
    from clicklens.lifecycle.state.storage import read_state
    from clicklens.warehouse import Warehouse

    days = [
        {
            "day": night.day,
            "outcome": night.outcome,
            "up_to_date": night.day in result.up_to_date,
            "model": night.model,
            "decision": night.decision.action if night.decision else None,
            "reason": night.reason,
            "alerts": [alert.as_json() for alert in night.alerts],
        }
        for night in result.nights
    ]
    titles = {
        "trained": "Trained",
        "scored": "Scored, without training",
        "too few jobs": "Skipped, too few jobs",
        "empty": "Skipped, empty",
        "not ready": "Failed, clicks missing",
        "failed": "Failed",
    }
    groups = {
        **{t: [n.day for n in result.nights if n.outcome == o] for o, t in titles.items()},
        "Up to date already": sorted(result.up_to_date),
        "With alerts": [night.day for night in result.nights if night.alerts],
        "Logs changed, so still to be run again": (
            stale := stale_days(Warehouse.open(call.context))
        ),
    }
    live = read_state(call.context.workspace).live
    document = {
        "days": days,
        "skipped": sorted(groups[titles["empty"]] + groups[titles["too few jobs"]]),
        "failed": [night.day for night in result.nights if night.has_failed],
        "refused": result.refused,
        "stale": stale,
        "live_model": live,
        "notes": (notes := _unused_columns(call.context, result)),
    }
    lines = [f"{title} ({len(some)}): {spans(some)}" for title, some in groups.items() if some]
    page = f"Front page: {call.context.workspace.index_page}"
    call.emit(document, *lines, *notes, f"Live model: {live or 'none'}", page)


def _unused_columns(context: Context, result: RangeResult) -> list[str]:
    """Those of the jobs, as the newest model found them, and those of the views."""
    from clicklens.ctr.ad.model.summary import ModelSummary

    models = (night.artifact(context, "model") for night in reversed(result.nights))
    notes = ModelSummary.read(model).notes if (model := next(filter(None, models), None)) else []
    of_jobs = [note for note in notes if note.startswith("Unused columns")]
    days = [night.day for night in result.nights]
    return of_jobs + (unused_view_columns(context, min(days), max(days)) if days else [])
