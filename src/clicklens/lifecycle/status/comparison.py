"""Whether the live model is better than the one before it, from what the gate measured."""

from datetime import timedelta

from clicklens.ctr.wording import less_error
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State


def against_the_model_before(state: State) -> str | None:
    """None if no model is live."""
    if not (lineage := state.lineage()):
        return None
    *earlier, live = lineage
    if state.last_change and (replaced := state.last_change.replaced):
        tested = _as_tested(state.promotion_of(replaced), "this one")
        return f"The model that was rolled back {tested or 'had not been tested against this one.'}"
    if not earlier:
        return "It has no earlier model to be compared with. The next one will be compared with it."
    before = earlier[-1]
    if not (tested := _as_tested(live, f"the one before it, {state.name_of(str(before.model))}")):
        learned = [one.day for one in (live, before) if one.day]
        day = max(learned) + timedelta(1) if learned else "a later day"
        if any(one.model == live.model and one.action == "refused" for one in state.decisions):
            by_hand = "It failed its checks, and was made live by hand. "
        else:
            by_hand = ""
        return by_hand + (
            f"Whether it is better than the model before it ({before.model}) is not known yet. "
            f"With the logs of {day} loaded, `clicklens models compare {live.model} "
            f"{before.model}` will say."
        )
    return f"It {tested}"


def _as_tested(promotion: Decision | None, other: str) -> str | None:
    grounds = promotion.grounds if promotion else None
    if not (grounds and (excess := grounds.search_excess or grounds.excess)):
        return None
    verdict = {-1: "better than", 0: "about as well as", 1: "slightly worse than"}[excess.side]
    doubt = "" if excess.side else ", which could be chance"
    return (
        f"tested {verdict} {other}. On the same clicks, which neither had seen, it made "
        f"{less_error(-excess.value)}{doubt}."
    )
