"""`clicklens status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.lifecycle.state import Status


@command
def status(call: Invocation) -> None:
    """Show the live model, its lift, the days that are missing or out of date, and any alerts."""
    from dataclasses import asdict

    from clicklens.lifecycle.status import read_status

    state = read_status(call.context)
    call.emit(asdict(state), *_lines(state))


def _lines(state: Status) -> Iterator[str]:
    from clicklens.lifecycle.staleness import spans
    from clicklens.report.wording import count

    days, live, scores = state.days, "none", "none"
    if state.live_model:
        live = f"{state.live_model}, of {state.live_model_day}"
        live += f", rolled back from {state.rolled_back_from}" if state.rolled_back_from else ""
        live += " (held by a rollback, until `clicklens models release`)" if state.is_held else ""
    if state.scores_day:
        scores = (
            f"{state.scores_day}, {count(state.scores_age_days or 0, 'day')} old: "
            f"{count(state.scores_jobs or 0, 'job')}, "
            f"published {state.scores_written_at:%Y-%m-%d %H:%M} UTC"
        )
    attention = [f"{one.text} {one.remedy}".strip() for one in state.attention]
    alerts = (one.dated_message for one in state.alerts)
    facts: dict[str, list[str]] = {
        "Workspace": [str(state.workspace)],
        "Live model": [live],
        "Scores": [scores],
        "Lift": state.headline.summary if state.headline else [],
        "Days loaded": [f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"],
        "Stray rows": [f"dated {spans(state.stray_days)}"] if state.stray_days else [],
        "Gaps": [spans(state.gaps) or "none"],
        "Stale": [spans(state.stale) or "none"],
        "Kept out": [f"{one.day}: {one.reason}" for one in state.excluded],
        "Attention": attention or ["Nothing needs attention."],
        "Other alerts": [text for text in alerts if text not in attention],
    }
    for title, values in facts.items():
        for at, value in enumerate(values):
            yield f"{'' if at else title:<13}{value}"
