"""`clicklens experiment`."""

from datetime import date
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import day_option


@command
def experiment(
    call: Invocation,
    start: Annotated[
        date | None, day_option("The first day. Default: the first of the last window_days days.")
    ] = None,
    end: Annotated[date | None, day_option("The last day. Default: the newest with views.")] = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The variant that the others are compared with. Default: experiment.control.",
        ),
    ] = None,
) -> None:
    """Measure the lift: compare each logged variant with the control group."""
    from clicklens.evidence.experiment import Experiment
    from clicklens.evidence.wording import describe_experiment, experiment_in_words
    from clicklens.lifecycle.measuring.experiments import chosen_days, measure_experiment
    from clicklens.warehouse import Warehouse

    control = control or call.context.settings.experiment.control
    warehouse = Warehouse.open(call.context)
    first, last = chosen_days(warehouse, start, end, call.context.settings.window_days)
    found = measure_experiment(warehouse, first, last, control) or Experiment(
        control=control,
        reason=f"no view from {first} to {last} has a variant. Log the variant that /rank answers "
        "with, or name your own column in the setting columns.variant",
    )
    call.emit(describe_experiment(found), *experiment_in_words(found))
