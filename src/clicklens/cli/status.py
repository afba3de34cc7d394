"""`clicklens status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.lifecycle.status import Status


@command
def status(call: Invocation) -> None:
    """Show the live model, the days that are loaded, missing or out of date, and any alerts."""
    from dataclasses import asdict

    from clicklens.lifecycle.status import read_status

    state = read_status(call.context)
    call.emit(asdict(state), *_lines(state))


def _lines(state: Status) -> Iterator[str]:
    from clicklens.lifecycle.staleness import spans

    days, stale = state.days, state.stale
    live = f"{state.live_model}, of {state.live_model_day}" if state.live_model else "none"
    hold = " (held by a rollback, until `clicklens models release`)" if state.is_held else ""
    mend = f" (`clicklens backfill --start {stale[0]} --end {stale[-1]}`)" if stale else ""
    facts: dict[str, list[str]] = {
        "Workspace": [str(state.workspace)],
        "Live model": [live + hold],
        "Scores": [str(state.scores_day or "none")],
        "Days loaded": [f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"],
        "Gaps": [spans(state.gaps) or "none"],
        "Not run": [spans(state.not_run)] if state.not_run else [],
        "Stale": [(spans(stale) or "none") + mend],
        "Kept out": [f"{one.day}: {one.reason}" for one in state.excluded],
        "Failed": [one.reason for one in state.failed],
        "Alerts": [f"{one.day}: {one.message}" for one in state.alerts] or ["none"],
    }
    for title, values in facts.items():
        for at, value in enumerate(values):
            yield f"{'' if at else title:<13}{value}"
