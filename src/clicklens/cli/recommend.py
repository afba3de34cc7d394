"""`clicklens recommend`."""

from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.rank import ads_table, named_values
from clicklens.cli.run import ModelOption


@command
def recommend(
    call: Invocation,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="A user of the logs. Default: a stranger.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many jobs to list.")] = 10,
    context: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="A context column's value, as in device=mobile. May be repeated.",
        ),
    ] = None,
    model: ModelOption = None,
) -> None:
    """List the open jobs that a user may like, and say why."""
    from clicklens.console import warn
    from clicklens.ranking.search import EXPLAINED
    from clicklens.serving.loading import ranker_in

    values = named_values(context, "--context", "device=mobile")
    call.warn_of_training_settings("window_days", "exclude_days")
    ranker = ranker_in(call.context, model)
    listed = ranker.job_list(user, warn, context=values, top=top)
    ads = listed.rows(EXPLAINED)
    document = {"model": ranker.version, "is_personal": listed.is_personal, "ads": ads}
    headline = "Jobs for this user:" if listed.is_personal else "Jobs for a user without a history:"
    shown = [headline, ads_table(listed, ads)] if ads else ["No open job is left to recommend."]
    call.emit(document, *shown)
