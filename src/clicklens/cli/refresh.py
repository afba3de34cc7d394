"""`clicklens refresh`."""

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import LogsOption


@command
def refresh(call: Invocation, logs: LogsOption = None) -> None:
    """Load new files, and publish new and changed ads and today's clicks, without training."""
    from clicklens.lifecycle.days.runs import require_accepted
    from clicklens.lifecycle.upkeep.refreshing import refresh_board

    result = refresh_board(call.context, logs)
    call.may_have_written = bool(result.outcome == "published" or result.files or result.refused)
    document = {name: getattr(result, name) for name in ("outcome", "files", "refused")}
    if published := result.published:
        served, counted = published.served, ("new", "edited", "closed", "views", "clicks")
        document |= {"model": published.model, "ranker": served.ranker, "day": served.day}
        document |= {"jobs": served.jobs} | {name: getattr(served, name, 0) for name in counted}
    call.emit(document, str(result))
    require_accepted(result.refused)
