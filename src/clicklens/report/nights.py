"""What became of a day, in the past tense: a record of the night, not of what is live now."""

from clicklens.lifecycle.state.nights import Night

_DECISIONS = {
    "promoted": "Trained, promoted",
    "accepted": "Trained; a newer model stayed live",
    "withheld": "Trained, withheld",
    "refused": "Trained, refused",
}
_OUTCOMES = {
    "scored": "Scored, without training",
    "too few jobs": "Skipped: too few jobs",
    "empty": "Skipped: no logs",
    "not ready": "Failed: files missing",
}


def what_happened(night: Night) -> str:
    if night.decision:
        return "Trial run" if night.is_trial else _DECISIONS[night.decision.action]
    return _OUTCOMES.get(night.outcome, night.outcome.capitalize())
