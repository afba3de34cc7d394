"""What became of a day, in the past tense: a record of the night, not of what is live now."""

from clicklens.lifecycle.state.nights import Night

_DECISIONS = {
    "promoted": "went live",
    "accepted": "passed its checks, but a newer one stayed live",
    "withheld": "was not put live",
    "refused": "failed its checks, so the earlier one stayed live",
}
_OUTCOMES = {
    "scored": "Scored the jobs, without training",
    "too few jobs": "Skipped: too few jobs",
    "empty": "Skipped: no logs",
    "not ready": "Failed: files missing",
}


def what_happened(night: Night) -> str:
    if not night.decision:
        return _OUTCOMES.get(night.outcome, night.outcome.capitalize())
    if night.is_trial:
        return "Trial run"
    return f"Trained a model, which {_DECISIONS[night.decision.action]}"


def outcome_and_reason(night: Night) -> list[str]:
    """What became of the night's model, and then why, unless it simply passed its checks."""
    if not (decision := night.decision):
        scored = (
            f"Model {night.live} scored the day's jobs." if night.live else "No job was scored."
        )
        return [f"This run trained no model. {scored}", night.reason]
    done = "was made live by hand" if decision.rule == "by hand" else _DECISIONS[decision.action]
    return [f"Model {night.model} {done}.", *filter(None, [decision.main_reason])]
