"""`clicklens models`: the history of the live model, and changing it by hand."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import RenderableType
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import day_option
from clicklens.cli.tables import plain_table

if TYPE_CHECKING:
    from clicklens.ctr.monitoring.losses import PairedLosses

app = typer.Typer(help="List, compare, promote and roll back models.", no_args_is_help=True)


@app.command()
@command
def compare(
    call: Invocation,
    a: Annotated[str, typer.Argument(help="The version of a stored model.")],
    b: Annotated[str, typer.Argument(help="The version of the model to compare it with.")],
) -> None:
    """Say which of two models predicts better, on days that neither learned from."""
    from clicklens.lifecycle.days.staleness import spans
    from clicklens.lifecycle.measuring.comparisons import compare_models
    from clicklens.warehouse import Warehouse

    models = [call.context.artifacts.get("model", version) for version in (a, b)]
    found = compare_models(Warehouse.open(call.context), *models)
    a, b = (model.version for model in models)
    clicks, lines = _judged(a, b, found.losses, "clicks")
    lines.insert(
        0, f"Their {found.compared}, on {found.losses.views:,} views of {spans(found.days)}:"
    )
    applications = None
    if losses := found.applications:
        applications, more = _judged(a, b, losses, "applications")
        applications |= {"clicks": applications.pop("views"), "applications": losses.clicks}
        counts = f"{losses.views:,} clicks, which led to {losses.clicks:,} applications that day"
        lines += ["", f"On {counts}:", *more]
    heading = {"a": a, "b": b, "compared": found.compared, "days": found.days}
    call.emit(heading | clicks | {"applications": applications}, *lines)


def _judged(
    a: str, b: str, losses: "PairedLosses", outcome: str
) -> tuple[dict[str, Any], list[RenderableType]]:
    """One outcome's comparison, as JSON and for the terminal."""
    better = a if losses.high < 0 else b if losses.low > 0 else None
    rows = [(a, f"{losses.log_loss_a:.6f}"), (b, f"{losses.log_loss_b:.6f}")]
    return {"better": better} | losses.model_dump(), [
        plain_table(("Model", "Log loss"), rows, ["Log loss"]),
        f"The first less the second: {losses.difference:+z.6f} "
        f"(95% interval {losses.low:+z.6f} to {losses.high:+z.6f}).",
        f"{f'Model {better} is' if better else 'Neither is clearly'} better on {outcome}.",
    ]


@app.command("list")
@command
def list_models(call: Invocation) -> None:
    """List every promotion, refusal and rollback of a model."""
    from clicklens.lifecycle.state.storage import read_state

    state = read_state(call.context.workspace)
    live, history = None, []
    table = Table("When (UTC)", "Action", "Model", "Day", "Live then", "Why", box=None)
    for column in table.columns[:-1]:
        column.no_wrap = True
    for one in state.decisions:
        live = one.model if one.makes_live else live
        row = {"action": one.action, "model": one.model, "day": one.day}
        row |= {"live_model": live, "reason": one.reason}
        history.append({"at": f"{one.at:%Y-%m-%dT%H:%M:%SZ}", **row})
        table.add_row(f"{one.at:%Y-%m-%d %H:%M}", *(str(cell or "") for cell in row.values()))
    call.emit(
        {"live_model": live, "is_held": state.is_promotion_paused, "history": history},
        *([table, f"Live model: {live or 'none'}"] if history else ["No model has been trained."]),
    )


@app.command()
@command
def promote(
    call: Invocation, version: Annotated[str, typer.Argument(help="The version of a stored model.")]
) -> None:
    """Make a model live, even if it failed the checks for promotion."""
    from clicklens.lifecycle.publishing import by_hand

    _report(call, by_hand.promote(call.context, version))


@app.command()
@command
def rollback(call: Invocation) -> None:
    """Go back to the previous live model. No run replaces it until `models release`."""
    from clicklens.lifecycle.publishing import by_hand

    _report(call, by_hand.roll_back(call.context))


@app.command()
@command
def release(
    call: Invocation,
    day: Annotated[date | None, day_option("Let this day back into training instead.")] = None,
) -> None:
    """Let runs promote again after a rollback, or end a day's tracking alert."""
    from clicklens.lifecycle.publishing import by_hand

    _report(call, by_hand.release(call.context, day))


@app.command()
@command
def publish(call: Invocation) -> None:
    """Publish the scores that a run held back because they lose most of the jobs."""
    from clicklens.lifecycle.publishing import by_hand

    _report(call, by_hand.publish_held_back(call.context))


def _report(call: Invocation, text: str) -> None:
    from clicklens.lifecycle.state.storage import read_state

    state = read_state(call.context.workspace)
    is_held = state.is_promotion_paused
    hold = ["No run will replace it until `clicklens models release`."] if is_held else []
    call.emit({"live_model": state.live, "is_held": is_held}, text, *hold)
