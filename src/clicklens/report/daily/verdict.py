"""The top of the page: is the new model live, how good is it, and what needs attention."""

from collections.abc import Iterator

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.validation.results import CrossValidation
from clicklens.lifecycle.nights import Night
from clicklens.report.daily.data import Intake
from clicklens.report.page import Callout, Fact, Tone
from clicklens.report.wording import count

_DECISIONS: dict[str, tuple[str, Tone]] = {
    "promoted": ("The new model is live.", "good"),
    "accepted": ("The new model passed the gate, but is not live.", "neutral"),
    "withheld": ("The new model was trained, and kept from going live.", "neutral"),
    "refused": ("The new model was refused, and the earlier one stays live.", "warning"),
}
_CALIBRATION_SLACK = 0.15


def verdict(night: Night, cv: CrossValidation | None, intake: Intake) -> list[Callout]:
    text, tone, reason = _outcome(night)
    details = [_quality(cv), reason] if cv and night.model else [reason]
    concerns = list(_concerns(night, cv, intake))
    if not concerns and tone != "warning":
        details.append("Nothing needs attention.")
    callouts = [Callout(text, tone, [detail for detail in details if detail])]
    if concerns:
        needs = "needs" if len(concerns) == 1 else "need"
        heading = f"{count(len(concerns), 'thing')} {needs} attention."
        callouts.append(Callout(heading, "warning", concerns))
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
        is_doubtful = night.decision.is_weak and tone == "good"
        return text, "warning" if is_doubtful else tone, night.decision.reason
    tone = "warning" if night.outcome == "too few jobs" else "neutral"
    if night.scores:
        return "No model was trained. The live one scored the day's jobs.", tone, night.reason
    return "No model was trained, and no job was scored.", tone, night.reason


def _quality(cv: CrossValidation) -> str:
    if cv.test_gain < 0.0005:
        return "It predicts unseen jobs no better than one CTR for all jobs would."
    gains = [one.test_gain for one in cv.rounds]
    spread = f" ({min(gains):z.0%} to {max(gains):z.0%} across the rounds)"
    return (
        f"It predicts unseen jobs with {cv.test_gain:.1%} less error than one CTR for all jobs "
        f"would{spread if len(gains) > 1 else ''}."
    )


def _concerns(night: Night, cv: CrossValidation | None, intake: Intake) -> Iterator[str]:
    yield from (alert.message for alert in night.alerts)
    ratio = cv.predicted_over_observed if cv and night.model else None
    if ratio is not None and abs(ratio - 1) > _CALIBRATION_SLACK:
        side = "more" if ratio > 1 else "fewer"
        yield f"The model predicts {abs(ratio - 1):.0%} {side} clicks than unseen jobs received."
    if intake.newly_rejected:
        rows = count(intake.newly_rejected, "row")
        yield f"{rows} of the day's files could not be loaded: see Rejects."
