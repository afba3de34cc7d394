"""`clicklens replay`."""

from datetime import date
from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import day_option


@command
def replay(
    call: Invocation,
    start: Annotated[date | None, day_option("The first day. Default: the same as --end.")] = None,
    end: Annotated[date | None, day_option("The last day. Default: the newest with views.")] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="The version of a stored model. Default: the one that was live before each day.",
        ),
    ] = None,
) -> None:
    """Forecast the lift, by putting logged pages in the order that would be served."""
    from clicklens.evidence.wording import describe_replay, replay_in_words
    from clicklens.lifecycle.measuring.replays import replay_days

    found = replay_days(call.context, start, end, model)
    call.emit(describe_replay(found), *replay_in_words(found))
