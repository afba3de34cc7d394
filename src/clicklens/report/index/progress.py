"""Whether the model is getting better: against last week's, in the replay, and day by day.

A model can only be judged on a day that it has not learned from. So the newest figures are often
those of the model before the live one, and each says whose it is.
"""

from collections.abc import Iterator, Sequence

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.monitoring.wording import comparison_sentence, lift_sentence
from clicklens.lifecycle.state import Status
from clicklens.report.daily.monitoring import trend_charts
from clicklens.report.page import Block, Callout, Fact, PageSection, Tone

_NO_COMPARISON = (
    "There is no comparison with last week's model yet. It takes a model that is a week old, and "
    "a day that was run after it. `clicklens models compare A B` compares any two."
)
_NO_LIFT = (
    "There is no lift from the replay yet. It takes a day's pages of results, with positions, and "
    "a model that was live before that day. `clicklens replay` says what the logs lack."
)


def progress_facts(status: Status, history: Sequence[DatedMeasure]) -> Iterator[Fact]:
    if compared := _latest(status, history, "against_last_week"):
        word = {1: "Worse", 0: "Similar", -1: "Better"}[_side(compared)]
        note = f"log loss {compared.value:+z.2%}, on {compared.day}"
        yield Fact("Against last week", word, note)
    if lift := _latest(status, history, "lift"):
        doubt = "" if _side(lift) else ", within noise"
        yield Fact("Lift in the replay", f"{lift.value:+z.0%}", f"clicks on {lift.day}{doubt}")
    if views := _latest(status, history, "views"):
        yield Fact("Views", f"{views.value:,.0f}", f"on {views.day}")
    if rate := _latest(status, history, "click_rate"):
        yield Fact("CTR", f"{rate.value:.2%}", f"on {rate.day}")


def progress_sections(status: Status, history: Sequence[DatedMeasure]) -> Iterator[PageSection]:
    if status.live_model:
        blocks: list[Block] = [_NO_COMPARISON, _NO_LIFT]
        if compared := _latest(status, history, "against_last_week"):
            whose = [_whose(status, compared), f"Last week's was model {compared.segment}."]
            blocks[0] = Callout(comparison_sentence(compared), _tone(-_side(compared)), whose)
        if lift := _latest(status, history, "lift"):
            blocks[1] = Callout(lift_sentence(lift), _tone(_side(lift)), [_whose(status, lift)])
        yield PageSection("Is it better?", blocks)
    # One point is no trend.
    if charts := [chart for chart in trend_charts(history) if len(chart.series[0].x) > 1]:
        yield PageSection("Trends", charts)


def _latest(status: Status, history: Sequence[DatedMeasure], metric: str) -> DatedMeasure | None:
    """The newest figure. After a rollback, the restored model's newest, if it has one."""
    found = [one for one in history if one.metric == metric and one.value is not None]
    is_of_a_model = metric in ("against_last_week", "lift")
    own = [one for one in found if is_of_a_model and one.model == status.live_model]
    return max(own or found, key=lambda one: one.day, default=None)


def _whose(status: Status, measure: DatedMeasure) -> str:
    if measure.model == status.live_model:
        return f"That was model {measure.model}, which is live now."
    if measure.model == status.rolled_back_from:
        return f"That was model {measure.model}, which has been rolled back."
    return f"That was model {measure.model}. The live one is judged on the next day that is run."


def _side(measure: DatedMeasure) -> int:
    """1 if the whole interval is above zero, -1 if it is below, and else 0."""
    return int((measure.low or 0) > 0) - int((measure.high or 0) < 0)


def _tone(direction: int) -> Tone:
    return "good" if direction > 0 else "warning" if direction < 0 else "neutral"
