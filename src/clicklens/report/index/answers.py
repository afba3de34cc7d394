"""The front page's three questions: is it working, what has it won, and what needs me."""

from collections.abc import Iterator, Sequence

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.wording import less_error
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.status.summary import Status
from clicklens.report.lift import lift_facts, live_lift
from clicklens.report.page import Block, Callout, PageSection, tone_of
from clicklens.report.wording import count, needing_attention


def answers(state: State, status: Status, history: Sequence[DatedMeasure]) -> Iterator[PageSection]:
    live = _live_model(state, status)
    yield PageSection("Is it working?", [live, *against_last_week(state, history)])
    if lift := live_lift(status):
        tiles: list[Block] = [facts] if (facts := lift_facts(status)) else []
        yield PageSection("What has it won?", [*tiles, lift])
    if concerns := list(map(str, status.attention)):
        attention = Callout(needing_attention(len(concerns)), "warning", concerns)
        yield PageSection("What needs me?", [attention])
    elif status.live_model:
        yield PageSection("What needs me?", [Callout("Nothing needs attention.", "good")])


def scores_in_words(status: Status) -> str:
    if status.scores_day is None:
        return "No scores are published."
    jobs = count(status.scores_jobs or 0, "job")
    refreshed = f", and refreshed up to {status.refreshed_day}" if status.refreshed_day else ""
    return (
        f"Its predicted click rates (scores) are published for {jobs}, as they stood in the "
        f"logs up to {status.scores_day}{refreshed}."
    )


def _live_model(state: State, status: Status) -> Callout:
    if status.live_model is None:
        return Callout("No model is live.", details=["To train one, run `clicklens run`."])
    text = f"The model of {status.live_model_day} ({status.live_model}) is live."
    if status.attention:
        text = f"{text[:-1]}, but {needing_attention(len(status.attention))}"
    went = "It went live"
    if status.rolled_back_from:
        went = f"A rollback restored it in place of {state.name_of(status.rolled_back_from)}"
    details = [
        f"It learned from the logs up to {status.live_model_day}. {went} on "
        f"{status.live_since:%Y-%m-%d at %H:%M} UTC.",
        *filter(None, [status.comparison]),
        scores_in_words(status),
    ]
    return Callout(text, "neutral" if status.attention else "good", details)


def against_last_week(state: State, history: Sequence[DatedMeasure]) -> Iterator[Callout]:
    """The live model's comparison, or else that of the newest model that was not rolled back.

    A model is judged on a day that it has not learned from, so this is seldom the live one's.
    """
    rolled_back = state.rolled_back()
    found = [m for m in history if m.metric == "against_last_week" and m.model not in rolled_back]
    if not found:
        return
    latest = max(found, key=lambda one: (one.model == state.live, one.day))
    side = int((latest.high or 0) < 0) - int((latest.low or 0) > 0)
    verdict = {1: "better than", 0: "about as well as", -1: "worse than"}[side]
    whose = "the live model" if latest.model == state.live else f"model {latest.model}"
    yield Callout(
        f"Over a week, the models have {('stayed level', 'improved', 'got worse')[side]}.",
        tone_of(side),
        [
            f"On {latest.day}, {whose} predicted clicks {verdict} model {latest.segment}, which is "
            f"a week older ({less_error(-(latest.value or 0))})."
        ],
    )
