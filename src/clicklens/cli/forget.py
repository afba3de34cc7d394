"""`clicklens forget`."""

from typing import Annotated

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.errors import ClicklensError


@command
def forget(
    call: Invocation,
    user: Annotated[str, typer.Option(metavar="ID", help="The user's id, as in the logs.")],
) -> None:
    """Erase a user's id from stored data and from later loads. logs/ is not changed."""
    from clicklens.console import warn
    from clicklens.flows.runtime.forgetting import forget_runs_of
    from clicklens.lifecycle.upkeep.forgetting import forget_user

    erased, artifacts = forget_user(call.context, user)
    for warning in erased.warnings:
        warn(warning)
    try:
        runs = forget_runs_of(call.context.workspace, user.strip())
    except ClicklensError as error:
        raise ClicklensError(
            f"The id is erased, except from Prefect's history of runs. {error} Then run this again."
        ) from None
    counts = {
        name: getattr(erased, name) for name in ("views", "clicks", "applications", "rejects")
    }
    lines = [
        f"Erased the id from {erased.views:,} views, {erased.clicks:,} clicks, "
        f"{erased.applications:,} applications and {erased.rejects:,} rejected rows. "
        "Later loads will leave it out.",
        "Your log files, any backups or copied rankers, and any lists or splits that were exported "
        "(--export-lists, --export-split) are unchanged. Remove the id from those yourself.",
    ]
    if not any(counts.values()):
        lines[0] = "No stored row holds that id, so check its spelling. Later loads leave it out."
    if artifacts:
        lines.insert(1, f"Deleted {artifacts:,} artifacts of `recsys --clicks`. Run it again.")
    if runs:
        lines.insert(1, f"Deleted {runs:,} runs that named the id from Prefect's history.")
    call.emit(counts | {"artifacts": artifacts}, *lines)
