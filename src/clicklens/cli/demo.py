"""`clicklens demo`."""

import shlex
from dataclasses import replace
from datetime import timedelta

from clicklens.cli import recsys, run, simulate
from clicklens.cli.invocation import Invocation, command
from clicklens.cli.tables import AT_THE_TOP, plain_table

_ENGINE_DAYS, _LIVE_DAYS = 7, 2


@command
def demo(call: Invocation) -> None:
    """Launch a model on a simulated board, measure its lift, and evaluate recommenders."""
    from clicklens.console import note, progress_bar
    from clicklens.context import Context
    from clicklens.ctr.simulator import PageScenario, recorded_scenario, write_logs
    from clicklens.flows.runtime.connection import prefect_api
    from clicklens.flows.runtime.launch import launch
    from clicklens.recsys.simulator import write_ratings

    # Made-up data needs few lists of jobs, and little tuning.
    given = call.context.overrides
    assignments = ("recommendations.max_users=100", "recsys.tuning.budget=3", *given.assignments)
    context = Context.load(call.context.workspace, replace(given, assignments=assignments))
    workspace, seed = context.workspace, context.settings.seed
    scenario = recorded_scenario(workspace.root)
    scenario = scenario or PageScenario(
        days=_ENGINE_DAYS, jobs=1200, sponsored=0.2, tastes=True, applications=True, seed=seed
    )
    with progress_bar("Simulating") as progress:
        board = write_logs(scenario, workspace.root, progress)
    ratings = write_ratings(workspace.root / "ratings", seed=seed)
    note(f"Simulated {board.jobs:,} job ads with {board.views:,} views, and film ratings.")
    with prefect_api(workspace):
        night = launch(context, "daily")
        if isinstance(scenario, PageScenario) and not any(board.truth.glob("arms-*")):
            note(f"The model now orders {_LIVE_DAYS} more days, except for a control group.")
            launched = scenario.until(scenario.end + timedelta(_LIVE_DAYS))
            serve = simulate.live_order(context)
            with progress_bar("Serving") as progress:
                write_logs(launched, workspace.root, progress, serve=serve)
            days = {"start": scenario.end + timedelta(1), "end": launched.end}
            night = launch(context, "backfill", **days, last_only=True).nights[-1]
        outcome = launch(context, "recsys", ratings=ratings)

    if not call.as_json:
        call.emit(None, "", "CLICK-THROUGH RATES")
        run.show(call, night)
        _show_a_search(call)
        call.emit(None, "", "RECOMMENDERS")
        recsys.show(call, outcome)
    call.emit(
        {"run": run.describe(context, night), "recsys": outcome, "index": workspace.index_page},
        "",
        f"Open {workspace.index_page} to read both reports.",
        "This workspace now holds made-up logs. Give your own another one, with --workspace.",
    )


def _show_a_search(call: Invocation) -> None:
    """The first ads for a user who has come back often, and the reasons."""
    from clicklens.serving.loading import find_ranker, open_ranker
    from clicklens.sql import query
    from clicklens.warehouse import Warehouse

    with Warehouse.open(call.context).relations() as connection:
        searches = connection.execute(query("ctr/keenest_searcher")).fetchall()
    for user, words in searches:
        ads = open_ranker(call.context, find_ranker(call.context)).rank(words, user_id=user, top=3)
        chances = ads.filter(like="_chance").map("{:.1%}".format)
        table = ads[["title"]].join(chances).join(ads["why"])
        call.emit(
            None,
            "",
            f"A returning user searches: clicklens rank {shlex.quote(words)} --user {user}",
            plain_table(list(table.columns), table.to_numpy().tolist(), list(chances.columns)),
            AT_THE_TOP,
        )
