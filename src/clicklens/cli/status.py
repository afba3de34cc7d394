"""`clicklens status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clicklens.cli.invocation import Invocation, command

if TYPE_CHECKING:
    from clicklens.lifecycle.status.summary import Status


@command
def status(call: Invocation) -> None:
    """Show the live model, its lift, the days that are missing or out of date, and any alerts."""
    from dataclasses import asdict

    from clicklens.lifecycle.state.storage import read_state
    from clicklens.lifecycle.status.reading import read_status

    found = read_status(call.context, read_state(call.context.workspace))
    call.emit(asdict(found), *_lines(found))


def _lines(status: Status) -> Iterator[str]:
    from clicklens.lifecycle.days.staleness import spans
    from clicklens.report.wording import count

    days, live, scores = status.days, "none", "none"
    if status.live_model:
        live = f"{status.live_model}, of {status.live_model_day}"
        live += f", rolled back from {status.rolled_back_from}" if status.rolled_back_from else ""
        live += " (promotion is paused)" if status.is_held else ""
    if status.scores_day:
        scores = (
            f"{status.scores_day}, {count(status.scores_age_days or 0, 'day')} old: "
            f"{count(status.scores_jobs or 0, 'job')}, "
            f"published {status.scores_written_at:%Y-%m-%d %H:%M} UTC"
        )
        scores += f", refreshed up to {status.refreshed_day}" if status.refreshed_day else ""
    attention = [f"{one.text} {one.remedy}".strip() for one in status.attention]
    alerts = (one.dated_message for one in status.alerts)
    facts: dict[str, list[str]] = {
        "Workspace": [str(status.workspace)],
        "Live model": [live],
        "Scores": [scores],
        "Lift": status.headline.summary if status.headline else [],
        "Days loaded": [f"{len(days):,}, from {days[0]} to {days[-1]}" if days else "none"],
        "Unfinished": [str(status.unfinished_day)] if status.unfinished_day else [],
        "Stray rows": [f"dated {spans(status.stray_days)}"] if status.stray_days else [],
        "Gaps": [spans(status.gaps) or "none"],
        "Stale": [spans(status.stale) or "none"],
        "Old rules": [spans(status.old_rules)] if status.old_rules else [],
        "Kept out": [f"{one.day}: {one.reason}" for one in status.excluded],
        "Attention": attention or ["Nothing needs attention."],
        "Other alerts": [text for text in alerts if text not in attention],
    }
    for title, values in facts.items():
        for at, value in enumerate(values):
            yield f"{'' if at else title:<13}{value}"
