"""The top of the front page: the live model, and what needs attention."""

from collections.abc import Iterator

from clicklens.lifecycle.status.summary import Status
from clicklens.report.page import Callout
from clicklens.report.wording import count, needing_attention


def live_model(status: Status) -> Callout:
    if status.live_model is None:
        return Callout("No model is live.", details=["`clicklens run` trains one on the logs."])
    text = f"Model {status.live_model} is live, trained on the logs up to {status.live_model_day}."
    return Callout(text, "neutral" if status.attention else "good", list(_details(status)))


def attention(status: Status) -> Iterator[Callout]:
    if status.attention:
        details = [f"{one.text} {one.remedy}".strip() for one in status.attention]
        yield Callout(needing_attention(len(details)), "warning", details)
    elif status.live_model:
        yield Callout("Nothing needs attention.", "good")


def _details(status: Status) -> Iterator[str]:
    since = f"{status.live_since:%Y-%m-%d %H:%M} UTC"
    if status.rolled_back_from:
        yield f"A rollback restored it at {since}, in place of model {status.rolled_back_from}."
    else:
        yield f"It went live at {since}."
    if status.is_held:
        yield "Promotion is paused, so no run replaces it."
    if status.scores_day is None:
        yield "No scores are published."
    else:
        yield (
            f"The published scores are of {status.scores_day}, "
            f"{count(status.scores_age_days or 0, 'day')} old: "
            f"{count(status.scores_jobs or 0, 'job')}, "
            f"published at {status.scores_written_at:%Y-%m-%d %H:%M} UTC."
        )
