"""`clicklens status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.lifecycle.status.summary import Status


@command
def status(call: Invocation) -> None:
    """Show which model is live, what it has won, and what needs attention."""
    from dataclasses import asdict

    from clicklens.lifecycle.state.storage import read_state
    from clicklens.lifecycle.status.reading import read_status
    from clicklens.report.commands import for_terminal

    found = read_status(call.context, read_state(call.context.workspace))
    call.emit(asdict(found), *(for_terminal(line, found.workspace) for line in _lines(found)))


def _lines(status: Status) -> Iterator[str]:
    from clicklens.lifecycle.days.staleness import spans
    from clicklens.report.index.answers import scores_in_words
    from clicklens.report.lift import live_lift

    days, live, lift = status.days, "none", live_lift(status)
    if status.live_model:
        live = f"{status.live_model}, which learned from the logs up to {status.live_model_day}"
        if status.rolled_back_from:
            live += f". A rollback restored it in place of model {status.rolled_back_from}."
    shown = {one.text for one in status.attention}
    facts: dict[str, list[str]] = {
        "Workspace": [str(status.workspace)],
        "Live model": [live, *filter(None, [status.comparison])],
        "Scores": [scores_in_words(status)],
        "Simulated": ["The logs are made up, so their age does not matter."] * status.is_simulated,
        "What it won": [lift.text, *lift.details] if lift else [],
        "Attention": list(map(str, status.attention)) or ["Nothing needs attention."],
        "Older alerts": [a.dated_message for a in status.alerts if a.dated_message not in shown],
        "Days loaded": [f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"],
        "Arriving": [str(status.unfinished_day)] if status.unfinished_day else [],
        "Stray rows": [f"dated {spans(status.stray_days)}"] if status.stray_days else [],
        "No logs": [spans(status.gaps)] if status.gaps else [],
        "Old rules": [spans(status.old_rules)] if status.old_rules else [],
        "Kept out": [f"{one.day}: {one.reason}" for one in status.excluded],
    }
    for title, values in facts.items():
        for at, value in enumerate(values):
            yield f"{'' if at else title:<13}{value}"
