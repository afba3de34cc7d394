"""Whether a candidate goes live.

It must beat the constant on validation, and must not be clearly worse than the live model. The
final model has seen every job, so the first round's model stands in for it, and the two meet on
held-out jobs that are new to both.
"""

from dataclasses import dataclass
from datetime import date

from clicklens.ctr.validation.estimates import Estimate
from clicklens.lifecycle.nights import Decision
from clicklens.lifecycle.registry import Registry
from clicklens.settings.monitoring import GateSettings

_RISK = 0.02  # only its lower half can refuse a model
_SLIGHT_GAIN = 0.01  # validation chose the penalties, so there even noise gains a little


@dataclass(frozen=True)
class Terms:
    """What a run was asked, that bears on promotion."""

    no_promote: bool = False
    has_preset: bool = False

    def make_trial(self, registry: Registry) -> bool:
        return self.no_promote or (self.has_preset and registry.live() is not None)


@dataclass(frozen=True)
class Evidence:
    """`excess` is the candidate's divergence over its rival's, less one, on `jobs` jobs."""

    gain: float
    jobs: int = 0
    excess: Estimate | None = None


def decide(
    evidence: Evidence, day: date, terms: Terms, registry: Registry, settings: GateSettings
) -> Decision:
    is_weak = evidence.gain <= settings.min_gain
    is_worse = bool(evidence.excess and evidence.excess.interval(_RISK)[0] > settings.tolerance)
    findings = _findings(evidence, settings.min_gain, is_worse)
    live = registry.live_entry()

    if terms.make_trial(registry):
        option = "--no-promote" if terms.no_promote else "--preset"
        reason = f"A run with {option} does not promote. {findings}"
        return Decision(action="withheld", reason=reason, is_weak=is_weak)
    if live is None:
        reason = f"The first model always goes live. {findings}"
        is_weak |= evidence.gain <= _SLIGHT_GAIN
        return Decision(action="promoted", reason=reason, is_weak=is_weak)
    if is_weak or is_worse:
        return Decision(action="refused", reason=findings, is_weak=is_weak)
    if live.day and day < live.day:
        return Decision(action="accepted", reason=f"The live model is newer. {findings}")
    if registry.is_held():
        reason = f"A rollback holds until `clicklens models release`. {findings}"
        return Decision(action="withheld", reason=reason)
    return Decision(action="promoted", reason=findings)


def _findings(evidence: Evidence, min_gain: float, is_worse: bool) -> str:
    passes = "passes" if evidence.gain > min_gain else "does not pass"
    gain = f"Its validation gain of {evidence.gain:.1%} {passes} gate.min_gain ({min_gain:.1%})."
    if evidence.excess is None:
        return gain
    excess = evidence.excess.value
    verdict = "clearly worse" if is_worse else "not clearly worse" if excess > 0 else "no worse"
    return (
        f"{gain} On {evidence.jobs:,} jobs that are new to both, it is {verdict} than the model "
        f"before it (KL {excess:+.1%})."
    )
