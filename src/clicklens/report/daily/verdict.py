"""How far to trust the report, what became of the night's model, and what went wrong.

A report is never rewritten, so it speaks of its own night. The front page says what is live now.
"""

from collections.abc import Iterator, Sequence

from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.ctr.wording import ONE_RATE, less_error
from clicklens.lifecycle.state.decisions import NO_GAIN
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.status.concerns import Concern, model_concerns, row_concerns
from clicklens.report.nights import outcome_and_reason
from clicklens.report.page import Callout, Tone
from clicklens.report.wording import NO_PROMISES, count


def trust(model: str, cv: CrossValidation, search: SearchSummary | None) -> Callout:
    """Of the findings of this model."""
    details = [
        f"They come from model {model}. {quality(cv)} This figure depends on the day's ads. To "
        "see whether the model beats the one before it, open the front page."
    ]
    helps_searches = False
    if search and search.validation:
        helps_searches = search.validation.gain_low > 0
        how = "clearly better" if helps_searches else "not clearly better"
        details.append(f"On unseen searches, it is {how} than judging by position alone.")
    tone: Tone = "warning"
    if cv.test_gain < NO_GAIN:
        text = "Do not rely on these findings yet: they did not hold for other ads."
        if helps_searches:
            text = "Rely on the findings about searches, but not yet on those about what ads say."
    elif (held := sum(one.test_gain >= NO_GAIN for one in cv.rounds)) < len(cv.rounds):
        text = f"Use these findings with care: they held in {held} of {len(cv.rounds)} tests."
    elif search and not helps_searches:
        text = (
            "Rely on the findings about what ads say, but not yet on those about searches or age."
        )
    else:
        text, tone = "These patterns are probably real.", "good"
    return Callout(text, tone, [*details, NO_PROMISES])


def quality(cv: CrossValidation) -> str:
    if cv.test_gain < NO_GAIN:
        return f"On ads that it has not seen, it does no better than {ONE_RATE}."
    return f"On ads that it has not seen, it makes {less_error(cv.test_gain)} than {ONE_RATE}."


def that_night(
    night: Night, cv: CrossValidation | None, rejected: int, earlier_models: Sequence[str] = ()
) -> Iterator[Callout]:
    """`earlier_models` went live after other runs of the same day, and `rejected` counts rows."""
    text, *details = outcome_and_reason(night)
    details += map("Model {}, from an earlier run of this day, went live.".format, earlier_models)
    decision = night.decision
    concerns = [
        *(model_concerns(night.model, cv, decision.is_weak) if night.model and decision else ()),
        *(Concern(alert.kind, alert.message) for alert in night.alerts),
        *row_concerns(night.day, rejected),
    ]
    has_failed = night.has_failed or night.outcome == "too few jobs"
    is_refused = decision is not None and decision.action == "refused"
    if not (concerns or has_failed or is_refused):
        details.append("Nothing needed attention that night.")
    yield Callout(text, "warning" if has_failed or is_refused else "neutral", details)
    if concerns:
        needed = f"{count(len(concerns), 'thing')} needed attention that night."
        yield Callout(needed, "warning", [concern.text for concern in concerns])
