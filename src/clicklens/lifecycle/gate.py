"""Whether a candidate goes live.

It must beat a constant on validation, and must not be clearly worse than the live model.
"""

from dataclasses import dataclass
from datetime import date

from clicklens.ctr.validation.estimates import Estimate
from clicklens.lifecycle.nights import Decision
from clicklens.lifecycle.registry import Registry
from clicklens.settings.monitoring import GateSettings

_RISK = 0.02  # of a two-sided interval, so a model that is no worse is refused 1% of the time
_SLIGHT_GAIN = 0.01  # validation chose the penalties, so even noise gains a little there


@dataclass(frozen=True)
class RunOptions:
    """The run's options that affect promotion."""

    no_promote: bool = False
    has_preset: bool = False

    def is_trial(self, registry: Registry) -> bool:
        """A trial may not promote. A preset may, but only to give a workspace its first model."""
        return self.no_promote or (self.has_preset and registry.live() is not None)


@dataclass(frozen=True)
class GateFindings:
    """What was measured of a candidate."""

    gain: float
    """Its gain over a constant, on the validation jobs."""
    jobs: int = 0
    """How many jobs were new both to it and to the model before it."""
    excess: Estimate | None = None
    """Its divergence on those jobs over the other model's, less one. Above 0 it is worse."""


def decide(
    findings: GateFindings,
    day: date,
    options: RunOptions,
    registry: Registry,
    settings: GateSettings,
) -> Decision:
    is_weak = findings.gain <= settings.min_gain
    is_worse = bool(findings.excess and findings.excess.interval(_RISK)[0] > settings.tolerance)
    summary = _describe(findings, settings.min_gain, is_worse)
    live = registry.live_entry()

    if options.is_trial(registry):
        option = "--no-promote" if options.no_promote else "--preset"
        reason = f"A run with {option} does not promote. {summary}"
        return Decision(action="withheld", reason=reason, is_weak=is_weak)
    if live is None:
        reason = f"The first model always goes live. {summary}"
        is_weak |= findings.gain <= _SLIGHT_GAIN
        return Decision(action="promoted", reason=reason, is_weak=is_weak)
    if is_weak or is_worse:
        return Decision(action="refused", reason=summary, is_weak=is_weak)
    if live.day and day < live.day:
        return Decision(action="accepted", reason=f"The live model is newer. {summary}")
    if registry.is_held():
        reason = f"A rollback holds until `clicklens models release`. {summary}"
        return Decision(action="withheld", reason=reason)
    return Decision(action="promoted", reason=summary)


def _describe(findings: GateFindings, min_gain: float, is_worse: bool) -> str:
    passes = "passes" if findings.gain > min_gain else "does not pass"
    gain = f"Its validation gain of {findings.gain:.1%} {passes} gate.min_gain ({min_gain:.1%})."
    if findings.excess is None:
        return gain
    excess = findings.excess.value
    verdict = "clearly worse" if is_worse else "not clearly worse" if excess > 0 else "no worse"
    return (
        f"{gain} On {findings.jobs:,} jobs that are new to both, it is {verdict} than the model "
        f"before it (KL {excess:+.1%})."
    )
