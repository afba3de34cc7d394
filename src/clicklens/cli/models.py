"""`clicklens models`: the history of the live model, and changing it by hand."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import day_option
from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from clicklens.lifecycle.registry import Action

app = typer.Typer(help="List, promote and roll back models.", no_args_is_help=True)


@app.command("list")
@command
def list_models(call: Invocation) -> None:
    """List every promotion, refusal and rollback of a model."""
    from rich.table import Table

    from clicklens.lifecycle.registry import Registry

    registry = Registry(call.context.workspace)
    live, history = None, []
    table = Table("When (UTC)", "Action", "Model", "Day", "Live then", "Why", box=None)
    for column in table.columns[:-1]:
        column.no_wrap = True
    for entry in registry.entries():
        live = entry.model if entry.makes_live else live
        history.append({**entry.model_dump(mode="json"), "live_model": live})
        cells = (entry.action, entry.model, entry.day, live, entry.reason)
        table.add_row(f"{entry.at:%Y-%m-%d %H:%M}", *(str(cell or "") for cell in cells))
    call.emit(
        {"live_model": live, "is_held": registry.is_held(), "history": history},
        *([table, f"Live model: {live or 'none'}"] if history else ["No model has been trained."]),
    )


@app.command()
@command
def promote(
    call: Invocation, version: Annotated[str, typer.Argument(help="The version of a stored model.")]
) -> None:
    """Make a model live, even if it failed the checks for promotion."""
    from clicklens.lifecycle.registry import Registry
    from clicklens.serving.scoring import find_model

    model = find_model(call.context, version)
    with call.context.workspace.lock():
        if Registry(call.context.workspace).live() == model.version:
            _report(call, f"Model {model.version} is live already.")
        else:
            _make_live(call, "promoted", model.version, "By hand.")


@app.command()
@command
def rollback(call: Invocation) -> None:
    """Go back to the previous live model. No run replaces it until `models release`."""
    from clicklens.lifecycle.registry import Registry

    with call.context.workspace.lock():
        lineage = Registry(call.context.workspace).lineage()
        if len(lineage) < 2:
            raise ClicklensError("No model was live before this one. See `clicklens models list`.")
        _make_live(call, "rolled back", str(lineage[-2].model), f"From {lineage[-1].model}.")


@app.command()
@command
def release(
    call: Invocation,
    day: Annotated[
        date | None, day_option("Instead, let this excluded day back into training.")
    ] = None,
) -> None:
    """Let runs promote again after a rollback, or end a day's tracking alert."""
    from clicklens.lifecycle.exclusions import suspect_days
    from clicklens.lifecycle.registry import Registry
    from clicklens.warehouse import Warehouse

    registry = Registry(call.context.workspace)
    with call.context.workspace.lock():
        suspects = suspect_days(Warehouse.open(call.context))
        if day and day not in suspects:
            raise ClicklensError(f"No tracking alert keeps {day} out. See `clicklens status`.")
        if day or registry.is_held():
            reason = f"{day} counts again from the next run." if day else "Runs may promote again."
            registry.record("released", None, day, reason)
        else:
            hint = f" To release a day, add --day {max(suspects)}." if suspects else ""
            reason = f"No rollback is holding.{hint}"
    _report(call, reason)


def _make_live(call: Invocation, action: Action, version: str, reason: str) -> None:
    """The published scores follow at once: a rollback must not wait for the next night."""
    from clicklens.ctr.model.summary import ModelSummary
    from clicklens.lifecycle.published import publish, published_day, published_scores
    from clicklens.lifecycle.registry import Registry
    from clicklens.lifecycle.stored import score_window
    from clicklens.serving.scoring import find_model

    context = call.context
    model = find_model(context, version)
    model.verify()
    model_day = ModelSummary.read(model).day
    Registry(context.workspace).record(action, version, model_day, reason)
    try:
        features = context.artifacts.input_of(published_scores(context) or model, "features")
        scores = score_window(context, model, features)
    except ClicklensError as error:
        raise ClicklensError(
            f"Model {version} is live, but its scores are not published until the next run: {error}"
        ) from None
    publish(context, scores, published_day(context) or model_day)
    _report(call, f"Model {version} of {model_day} is live, and has scored the jobs anew.")


def _report(call: Invocation, text: str) -> None:
    from clicklens.lifecycle.registry import Registry

    registry = Registry(call.context.workspace)
    is_held = registry.is_held()
    hold = ["No run will replace it until `clicklens models release`."] if is_held else []
    call.emit({"live_model": registry.live(), "is_held": is_held}, text, *hold)
