"""Whether the model is getting better: its lift, against last week's, and day by day.

A model can only be judged on a day that it has not learned from. So the newest figures are often
those of the model before the live one, and each says whose it is.
"""

from collections.abc import Iterator, Sequence

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.monitoring.wording import comparison_sentence
from clicklens.evidence.headline import Headline
from clicklens.lifecycle.state.record import State
from clicklens.report.daily.monitoring import trend_charts
from clicklens.report.lift import lift_facts
from clicklens.report.page import Block, Callout, Fact, PageSection, tone_of

_NO_COMPARISON = (
    "There is no comparison with last week's model yet. It is available after eight days of runs, "
    "and not for a model that was rolled back. `clicklens models compare A B` compares any two."
)
_NO_LIFT = (
    "There is no lift yet. A forecast needs a day of result pages that was run after the first "
    "model went live. A measured lift needs a control group."
)


def progress_facts(
    state: State, headline: Headline | None, history: Sequence[DatedMeasure]
) -> Iterator[Fact]:
    yield from lift_facts(headline)
    if compared := _latest_comparison(state, history):
        word = {1: "Worse", 0: "Similar", -1: "Better"}[_side(compared)]
        note = f"log loss {compared.value:+z.2%}, on {compared.day}"
        yield Fact("Against last week", word, note)
    if views := _latest(history, "views"):
        yield Fact("Views", f"{views.value:,.0f}", f"on {views.day}")
    if rate := _latest(history, "click_rate"):
        yield Fact("CTR", f"{rate.value:.2%}", f"on {rate.day}")


def progress_sections(
    state: State, headline: Headline | None, history: Sequence[DatedMeasure]
) -> Iterator[PageSection]:
    if state.live:
        blocks: list[Block] = [_NO_COMPARISON]
        if compared := _latest_comparison(state, history):
            whose = [_whose(state, compared), f"Last week's was model {compared.segment}."]
            blocks[0] = Callout(comparison_sentence(compared), tone_of(-_side(compared)), whose)
        if not (headline and headline.kind):  # a figure is at the top of the page
            blocks += headline.summary if headline else [_NO_LIFT]
        yield PageSection("Is it better?", blocks)
    # One point is no trend.
    if charts := [chart for chart in trend_charts(history) if len(chart.series[0].x) > 1]:
        yield PageSection("Trends", charts)


def _latest(history: Sequence[DatedMeasure], metric: str) -> DatedMeasure | None:
    found = (one for one in history if one.metric == metric and one.value is not None)
    return max(found, key=lambda one: one.day, default=None)


def _latest_comparison(state: State, history: Sequence[DatedMeasure]) -> DatedMeasure | None:
    """The live model's if it has one, else that of the newest model that was not rolled back."""
    live, rolled_back = state.live, state.rolled_back()
    own = [one for one in history if one.model == live]
    others = [one for one in history if one.model not in rolled_back]
    return _latest(own, "against_last_week") or _latest(others, "against_last_week")


def _whose(state: State, measure: DatedMeasure) -> str:
    if measure.model == state.live:
        return f"That was model {measure.model}, which is live now."
    return f"That was model {measure.model}. The live one is judged on the next day that is run."


def _side(measure: DatedMeasure) -> int:
    """1 if the whole interval is above zero, -1 if it is below, and else 0."""
    return int((measure.low or 0) > 0) - int((measure.high or 0) < 0)
