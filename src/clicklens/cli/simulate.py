"""`clicklens simulate`: logs of a made-up job board."""

from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import day_option
from clicklens.errors import UsageError

if TYPE_CHECKING:
    from clicklens.context import Context
    from clicklens.ctr.simulator.browsing import Serve


@command
def simulate(
    call: Invocation,
    days: Annotated[
        int,
        typer.Option(min=1, help="How many days to simulate. To add days, run again with more."),
    ] = 14,
    start: Annotated[date | None, day_option("The first day. Default: 2026-03-01.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many jobs are open on any day. Default: 2000.")
    ] = None,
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
        list[date] | None, day_option("A day on which clicks go unlogged. May be repeated.")
    ] = None,
    pages: Annotated[
        bool | None,
        typer.Option(
            help="Pages of search results, whose clicks follow the query, salary, age and device. "
            "Default: on if the workspace's earlier days have pages.",
            show_default=False,
        ),
    ] = None,
    sponsored: Annotated[
        float | None, typer.Option(help="With pages: the share of the ads that bid. Default: all.")
    ] = None,
    stopping: Annotated[
        float | None,
        typer.Option(help="With pages: the chance that a user leaves after a click. Default: 0."),
    ] = None,
    tastes: Annotated[
        bool,
        typer.Option(
            "--tastes", help="With pages: users return, each with a home and likings of their own."
        ),
    ] = False,
    applications: Annotated[
        bool,
        typer.Option(
            "--applications",
            help="With pages: some clicks lead to an application, up to days later.",
        ),
    ] = False,
    ranked: Annotated[
        bool,
        typer.Option(
            "--ranked",
            help="With pages: the live model orders the added days, except for a control group.",
        ),
    ] = False,
) -> None:
    """Write logs of a made-up job board whose true CTRs are known.

    The logs go to WORKSPACE/logs and the truth to WORKSPACE/truth. Each value of the setting
    `seed` gives another board.
    """
    from pydantic import ValidationError

    from clicklens.console import progress_bar
    from clicklens.ctr.simulator import PageScenario, Scenario, recorded_scenario, write_logs

    workspace = call.context.workspace
    earlier = recorded_scenario(workspace.root)
    if pages is None:
        pages = isinstance(earlier, PageScenario)
    given = {"sponsored": sponsored, "stopping": stopping}
    given |= {"tastes": tastes or None, "applications": applications or None}
    page_options = {name: value for name, value in given.items() if value is not None}
    if (page_options or ranked) and not pages:
        raise UsageError(f"--{next(iter(page_options), 'ranked')} needs --pages.")
    if pages and earlier:  # added days are of the same users and ads
        page_options = earlier.model_dump(include={*given}) | page_options
    try:
        scenario = (PageScenario if pages else Scenario)(
            days=days,
            start=start or Scenario().start,
            jobs=jobs or (earlier or Scenario()).jobs,
            mean_views=mean_views,
            positions=positions,
            drift=drift,
            broken_days=tuple(broken_day or ()),
            seed=call.context.settings.seed,
            **page_options,
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"--{fault['loc'][0]}: {fault['msg']}.".replace("_", "-")) from None
    if strays := sorted(set(scenario.broken_days) - set(scenario.dates)):
        raise UsageError(
            f"--broken-day {strays[0]} is not simulated. "
            f"Name a day from {scenario.start} to {scenario.end}."
        )

    serve = live_order(call.context) if ranked else None
    with workspace.lock(), progress_bar("Simulating days") as progress:
        written = write_logs(scenario, workspace.root, progress, serve=serve)
    call.emit(
        {"start": scenario.start, "end": scenario.end} | asdict(written),
        f"Simulated {scenario.start} to {scenario.end}: {written.jobs:,} jobs, "
        f"{written.views:,} views, {written.clicks:,} clicks.",
        f"Logs:  {written.logs}",
        f"Truth: {written.truth}",
    )


def live_order(context: "Context") -> "Serve":
    from functools import partial

    from clicklens.serving.loading import ranker_in
    from clicklens.serving.rehearsal import serve_day

    return partial(serve_day, ranker_in(context))
