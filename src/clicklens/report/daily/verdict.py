"""The top of the page: what became of the night's model, how good it is, and what went wrong.

A report is never rewritten, so it speaks of its own night. The front page says what is live now.
"""

from collections.abc import Iterator, Sequence

from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.state.decisions import NO_GAIN
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.status.concerns import WEAK_MODEL, Concern, model_concerns, row_concerns
from clicklens.report.daily.data import Intake
from clicklens.report.page import Callout, Fact, Tone
from clicklens.report.wording import count, needing_attention

_DECISIONS: dict[str, tuple[str, Tone]] = {
    "promoted": ("Model {} went live that night.", "good"),
    "accepted": ("Model {} passed the gate, but a newer one stayed live.", "neutral"),
    "withheld": ("Model {} was trained, and kept from going live.", "neutral"),
    "refused": ("Model {} was refused, and the earlier one stayed live.", "warning"),
}


def verdict(
    night: Night, cv: CrossValidation | None, intake: Intake, earlier_models: Sequence[str] = ()
) -> list[Callout]:
    """`earlier_models` went live after other runs of the same day."""
    text, tone = _outcome(night)
    details = [_quality(cv), night.reason] if cv and night.model else [night.reason]
    details += map("Model {}, from an earlier run of this day, went live.".format, earlier_models)
    concerns = list(_concerns(night, cv, intake))
    if concerns and tone == "good":
        tone = "warning" if any(one.kind == WEAK_MODEL for one in concerns) else "neutral"
    elif not concerns and tone != "warning":
        details.append("Nothing needed attention that night.")
    callouts = [Callout(text, tone, details)]
    if concerns:
        texts = [concern.text for concern in concerns]
        callouts.append(Callout(needing_attention(len(texts)), "warning", texts))
    return callouts


def facts(
    night: Night, cv: CrossValidation | None, funnel: Funnel, intake: Intake
) -> Iterator[Fact]:
    if cv:
        whose = "on unseen jobs" if night.model else "the live model's"
        yield Fact("Gain over a constant", f"{cv.test_gain:z.1%}", whose)
        for kind, ads in (("Known", cv.known_employers), ("New", cv.new_employers)):
            if ads.is_measured:
                yield Fact(f"{kind} employers", f"{ads.gain:z.1%}", "the gain on their ads")
        if (ratio := cv.predicted_over_observed) is not None:
            yield Fact(
                "Calibration", f"{ratio:.2f}", "predicted / real clicks" if night.model else whose
            )
    yield Fact("Jobs kept", f"{funnel.jobs_kept:,}", f"of {funnel.jobs_seen:,} seen")
    if night.day in intake.days:
        views, clicks = (intake.totals[-1][name] for name in ("views", "clicks"))
        yield Fact("Views", f"{views:,}", "on the day")
        if views:
            yield Fact("CTR", f"{clicks / views:.2%}", f"{count(clicks, 'click')} on the day")


def _outcome(night: Night) -> tuple[str, Tone]:
    if night.decision and night.decision.rule == "by hand":
        return f"Model {night.model} was made live by hand.", "good"
    if night.decision:
        text, tone = _DECISIONS[night.decision.action]
        return text.format(night.model), tone
    tone = "warning" if night.outcome == "too few jobs" else "neutral"
    if night.live:
        return f"This run trained no model. Model {night.live} scored the day's jobs.", tone
    return "This run trained no model, and scored no job.", tone


def _quality(cv: CrossValidation) -> str:
    if cv.test_gain < NO_GAIN:
        return "It predicts unseen jobs no better than one CTR for all jobs would."
    gains = [one.test_gain for one in cv.rounds]
    spread = f" ({min(gains):z.0%} to {max(gains):z.0%} across the rounds)"
    return (
        f"It predicts unseen jobs with {cv.test_gain:.1%} less error than one CTR for all jobs "
        f"would{spread if len(gains) > 1 else ''}."
    )


def _concerns(night: Night, cv: CrossValidation | None, intake: Intake) -> Iterator[Concern]:
    if night.model and night.decision:
        yield from model_concerns(night.model, cv, night.decision.is_weak)
    yield from (Concern(alert.kind, alert.message) for alert in night.alerts)
    yield from row_concerns(night.day, intake.newly_rejected)
