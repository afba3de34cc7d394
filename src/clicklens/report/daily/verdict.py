"""The top of the page: what became of the night's model, how good it is, and what went wrong.

A report is never rewritten, so it speaks of its own night. The front page says what is live now.
"""

from collections.abc import Iterator

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.validation.results import CrossValidation
from clicklens.lifecycle.gate import NO_GAIN
from clicklens.lifecycle.nights import Night
from clicklens.report.daily.data import Intake
from clicklens.report.page import Callout, Fact, Tone
from clicklens.report.wording import count, needing_attention

_DECISIONS: dict[str, tuple[str, Tone]] = {
    "promoted": ("Model {} went live that night.", "good"),
    "accepted": ("Model {} passed the gate, but a newer one stayed live.", "neutral"),
    "withheld": ("Model {} was trained, and kept from going live.", "neutral"),
    "refused": ("Model {} was refused, and the earlier one stayed live.", "warning"),
}
_CALIBRATION_SLACK = 0.15


def verdict(night: Night, cv: CrossValidation | None, intake: Intake) -> list[Callout]:
    text, tone, reason = _outcome(night)
    details = [_quality(cv), reason] if cv and night.model else [reason]
    concerns = list(_concerns(night, cv, intake))
    if concerns and tone == "good":
        tone = "warning" if _weakness(night, cv) else "neutral"
    elif not concerns and tone != "warning":
        details.append("Nothing needed attention that night.")
    callouts = [Callout(text, tone, [detail for detail in details if detail])]
    if concerns:
        callouts.append(Callout(needing_attention(len(concerns)), "warning", concerns))
    return callouts


def facts(
    night: Night, cv: CrossValidation | None, funnel: Funnel, intake: Intake
) -> Iterator[Fact]:
    if cv:
        whose = "on unseen jobs" if night.model else "the live model's"
        yield Fact("Gain over a constant", f"{cv.test_gain:z.1%}", whose)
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


def _outcome(night: Night) -> tuple[str, Tone, str | None]:
    if night.decision:
        text, tone = _DECISIONS[night.decision.action]
        return text.format(night.model), tone, night.decision.reason
    tone = "warning" if night.outcome == "too few jobs" else "neutral"
    if night.scores:
        text = f"No model was trained that night. Model {night.live} scored the day's jobs."
        return text, tone, night.reason
    return "No model was trained, and no job was scored.", tone, night.reason


def _quality(cv: CrossValidation) -> str:
    if cv.test_gain < NO_GAIN:
        return "It predicts unseen jobs no better than one CTR for all jobs would."
    gains = [one.test_gain for one in cv.rounds]
    spread = f" ({min(gains):z.0%} to {max(gains):z.0%} across the rounds)"
    return (
        f"It predicts unseen jobs with {cv.test_gain:.1%} less error than one CTR for all jobs "
        f"would{spread if len(gains) > 1 else ''}."
    )


def _weakness(night: Night, cv: CrossValidation | None) -> str | None:
    if not (cv and night.decision):
        return None
    if cv.test_gain < NO_GAIN:
        text = (
            f"The model does not beat one CTR for all jobs: its test gain is {cv.test_gain:z.1%}."
        )
        if cv.valid_gain >= NO_GAIN:
            text += (
                f" Its validation gain of {cv.valid_gain:.1%} is too hopeful, since the validation "
                "jobs chose the penalties."
            )
        return text
    return "The model is weak: it needs more days or more jobs." if night.decision.is_weak else None


def _concerns(night: Night, cv: CrossValidation | None, intake: Intake) -> Iterator[str]:
    if weakness := _weakness(night, cv):
        yield weakness
    yield from (alert.message for alert in night.alerts)
    ratio = cv.predicted_over_observed if cv and night.model else None
    if ratio is not None and abs(ratio - 1) > _CALIBRATION_SLACK:
        side = "more" if ratio > 1 else "fewer"
        yield f"The model predicts {abs(ratio - 1):.0%} {side} clicks than unseen jobs received."
    if intake.newly_rejected:
        rows = count(intake.newly_rejected, "row")
        yield f"{rows} of the day's files could not be loaded: see Rejects."
