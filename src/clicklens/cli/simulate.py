"""`clicklens simulate`: logs of a made-up job board."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import UsageError


def _date_option(text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=text, show_default=False)


@command
def simulate(
    call: Invocation,
    days: Annotated[
        int,
        typer.Option(min=1, help="How many days to simulate. To add days, run again with more."),
    ] = 14,
    start: Annotated[datetime | None, _date_option("The first day. Default: 2026-03-01.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many jobs are open on any day.")] = 2000,
    mean_views: Annotated[
        float, typer.Option(help="The mean number of views of a job in a day.")
    ] = 20,
    positions: Annotated[
        bool, typer.Option(help="Log each view's position, and make lower ones less seen.")
    ] = True,
    drift: Annotated[
        float, typer.Option(help="How much every job's log-odds of a click rise each day.")
    ] = 0,
    broken_day: Annotated[
        list[datetime] | None, _date_option("A day on which clicks go unlogged. May be repeated.")
    ] = None,
) -> None:
    """Write logs of a made-up job board whose true CTRs are known.

    The logs go to WORKSPACE/logs and the truth to WORKSPACE/truth. Each value of the setting
    `seed` gives another board.
    """
    from pydantic import ValidationError

    from clicklens.console import progress_bar
    from clicklens.ctr.simulator import Scenario, write_logs

    try:
        scenario = Scenario(
            days=days,
            start=start.date() if start else Scenario().start,
            jobs=jobs,
            mean_views=mean_views,
            positions=positions,
            drift=drift,
            broken_days=tuple(moment.date() for moment in broken_day or ()),
            seed=call.context.settings.seed,
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"--{fault['loc'][0]}: {fault['msg']}.".replace("_", "-")) from None
    if strays := sorted(set(scenario.broken_days) - set(scenario.dates)):
        raise UsageError(
            f"--broken-day {strays[0]} is not simulated. "
            f"Name a day from {scenario.start} to {scenario.end}."
        )

    workspace = call.context.workspace
    with workspace.lock(), progress_bar("Simulating days") as progress:
        written = write_logs(scenario, workspace.root, progress)
    call.emit(
        {"start": scenario.start, "end": scenario.end} | asdict(written),
        f"Simulated {scenario.start} to {scenario.end}: {written.jobs:,} jobs, "
        f"{written.views:,} views, {written.clicks:,} clicks.",
        f"Logs:  {written.logs}",
        f"Truth: {written.truth}",
    )
