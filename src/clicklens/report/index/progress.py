"""Whether the model is getting better: its lift, against last week's, and day by day.

A model can only be judged on a day that it has not learned from. So the newest figures are often
those of the model before the live one, and each says whose it is.
"""

from collections.abc import Iterator, Sequence

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.monitoring.wording import comparison_sentence
from clicklens.lifecycle.state import Status
from clicklens.report.daily.monitoring import trend_charts
from clicklens.report.lift import lift_facts
from clicklens.report.page import Block, Callout, Fact, PageSection, tone_of

_NO_COMPARISON = (
    "There is no comparison with last week's model yet. It takes a model that is a week old, and "
    "a day that was run after it. `clicklens models compare A B` compares any two."
)
_NO_LIFT = (
    "There is no lift yet. A forecast needs a day of result pages that was run after the first "
    "model went live. A measured lift needs a control group."
)


def progress_facts(status: Status, history: Sequence[DatedMeasure]) -> Iterator[Fact]:
    yield from lift_facts(status.headline)
    if compared := _latest(status, history, "against_last_week"):
        word = {1: "Worse", 0: "Similar", -1: "Better"}[_side(compared)]
        note = f"log loss {compared.value:+z.2%}, on {compared.day}"
        yield Fact("Against last week", word, note)
    if views := _latest(status, history, "views"):
        yield Fact("Views", f"{views.value:,.0f}", f"on {views.day}")
    if rate := _latest(status, history, "click_rate"):
        yield Fact("CTR", f"{rate.value:.2%}", f"on {rate.day}")


def progress_sections(status: Status, history: Sequence[DatedMeasure]) -> Iterator[PageSection]:
    if status.live_model:
        blocks: list[Block] = [_NO_COMPARISON]
        if compared := _latest(status, history, "against_last_week"):
            whose = [_whose(status, compared), f"Last week's was model {compared.segment}."]
            blocks[0] = Callout(comparison_sentence(compared), tone_of(-_side(compared)), whose)
        if not (status.headline and status.headline.kind):  # a figure is at the top of the page
            blocks += status.headline.summary if status.headline else [_NO_LIFT]
        yield PageSection("Is it better?", blocks)
    # One point is no trend.
    if charts := [chart for chart in trend_charts(history) if len(chart.series[0].x) > 1]:
        yield PageSection("Trends", charts)


def _latest(status: Status, history: Sequence[DatedMeasure], metric: str) -> DatedMeasure | None:
    """The newest figure. After a rollback, the restored model's newest, if it has one."""
    found = [one for one in history if one.metric == metric and one.value is not None]
    is_of_a_model = metric == "against_last_week"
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
