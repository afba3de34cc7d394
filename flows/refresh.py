"""The command `refresh` as a flow, for Prefect's UI and for the schedule."""

from pathlib import Path
from typing import Any

from prefect import State
from prefect.states import Completed

from clicklens.flows.runtime.parameters import load_context
from clicklens.flows.runtime.pipeline import pipeline
from clicklens.lifecycle.days.runs import require_accepted
from clicklens.tasks.ctr.live import refresh_board
from clicklens.tasks.run_log import log_result


@pipeline("refresh")
def refresh(
    logs: Path | None = None,
    workspace: Path | None = None,
    config: Path | None = None,
    settings: list[str] | None = None,
) -> State[Any]:
    """Load new files, and publish the live model on the board as it stands. It trains nothing.

    Args:
        logs: A folder or file to load. If empty: the workspace's logs folder.
        workspace: The workspace's folder. If empty: $CLICKLENS_WORKSPACE, else ./data.
        config: A YAML file of settings, applied over the workspace's own.
        settings: Overrides for this run, each as key=value.
    """
    result = refresh_board(load_context(workspace, None, config, settings), logs)
    log_result(str(result))
    require_accepted(result.refused)
    name = "Skipped" if result.outcome == "skipped" else "Completed"
    return Completed(name=name, message=str(result), data=result)
