"""`clicklens demo`."""

from clicklens.cli import recsys, run, simulate
from clicklens.cli.invocation import Invocation, command


@command
def demo(call: Invocation) -> None:
    """Simulate logs and ratings, and run the daily and recommender flows on them."""
    from clicklens.console import note, progress_bar
    from clicklens.ctr.simulator import PageScenario, recorded_scenario, write_logs
    from clicklens.flows.runtime.compiling import compiling_ahead
    from clicklens.flows.runtime.connection import prefect_api
    from clicklens.flows.runtime.launch import launch
    from clicklens.recsys.simulator import write_ratings

    context = call.context
    workspace, seed = context.workspace, context.settings.seed
    with compiling_ahead() as wait_for_kernels:
        scenario = recorded_scenario(workspace.root) or PageScenario(seed=seed)
        with progress_bar("Simulating") as progress:
            board = write_logs(scenario, workspace.root, progress)
        if isinstance(scenario, PageScenario):
            simulate.name_page_columns(context)
        ratings = write_ratings(workspace.root / "ratings", seed=seed)
        note(f"Simulated {board.jobs:,} job ads with {board.views:,} views, and film ratings.")
        with prefect_api(workspace):
            if scenario.days > 1:  # the last day is replayed by a model that has not seen it
                launch(context, "daily", day=scenario.dates[-2])
            night = launch(context, "daily")
            wait_for_kernels()
            outcome = launch(context, "recsys", ratings=ratings)

    if not call.as_json:
        call.emit(None, "", "CLICK-THROUGH RATES")
        run.show(call, night)
        call.emit(None, "", "RECOMMENDERS")
        recsys.show(call, outcome)
    call.emit(
        {"run": run.describe(context, night), "recsys": outcome, "index": workspace.index_page},
        "",
        f"Open {workspace.index_page} to read both reports.",
        "This workspace now holds made-up logs. Give your own another one, with --workspace.",
    )
