"""`clicklens models compare`."""

from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.printable import plain_table


@command
def compare(
    call: Invocation,
    a: Annotated[str, typer.Argument(help="The version of a stored model.")],
    b: Annotated[str, typer.Argument(help="The version of the model to compare it with.")],
) -> None:
    """Say which of two models predicts clicks better, on days that neither learned from."""
    from clicklens.lifecycle.comparisons import compare_models
    from clicklens.lifecycle.staleness import spans
    from clicklens.warehouse import Warehouse

    models = [call.context.artifacts.get("model", version) for version in (a, b)]
    found = compare_models(Warehouse.open(call.context), *models)
    (a, b), losses = (model.version for model in models), found.losses
    better = a if losses.high < 0 else b if losses.low > 0 else None
    rows = [(a, f"{losses.log_loss_a:.6f}"), (b, f"{losses.log_loss_b:.6f}")]
    call.emit(
        {"a": a, "b": b, "better": better, "compared": found.compared, "days": found.days}
        | losses.model_dump(),
        f"Their {found.compared}, on {losses.views:,} views of {spans(found.days)}:",
        plain_table(("Model", "Log loss"), rows, ["Log loss"]),
        f"The first less the second: {losses.difference:+z.6f} "
        f"(95% interval {losses.low:+z.6f} to {losses.high:+z.6f}).",
        f"Model {better} is better." if better else "Neither is clearly better.",
    )
