"""Whether a candidate goes live.

It must beat a constant on validation, and must not be clearly worse than the live model.
"""

from dataclasses import dataclass

from clicklens.ctr.validation.estimates import Estimate
from clicklens.lifecycle.nights import Decision
from clicklens.lifecycle.registry import Action, Registry
from clicklens.settings.monitoring import GateSettings

_RISK = 0.02  # of a two-sided interval, so a model that is no worse is refused 1% of the time
_SLIGHT_GAIN = 0.01  # validation chose the penalties, so even noise gains a little there
NO_GAIN = 0.0005  # anything less is shown as 0.0%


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
    test_gain: float | None = None
    """Its gain on the test jobs. That refuses no model, so that it stays an unbiased figure."""

    @property
    def fails_on_test_jobs(self) -> bool:
        return self.test_gain is not None and self.test_gain < NO_GAIN


def decide(
    findings: GateFindings,
    options: RunOptions,
    registry: Registry,
    settings: GateSettings,
    is_live_model_newer: bool = False,
) -> Decision:
    has_gain = findings.gain > settings.min_gain
    is_worse = bool(findings.excess and findings.excess.interval(_RISK)[0] > settings.tolerance)

    def decision(
        action: Action, cause: str = "", least_gain: float = settings.min_gain
    ) -> Decision:
        reason = f"{cause} {_describe(findings, settings.min_gain, is_worse)}".lstrip()
        is_weak = findings.gain <= least_gain or findings.fails_on_test_jobs
        return Decision(action=action, reason=reason, is_weak=is_weak)

    if options.is_trial(registry):
        option = "--no-promote" if options.no_promote else "--preset"
        return decision("withheld", f"A run with {option} does not promote.")
    if registry.live() is None:
        least_gain = max(settings.min_gain, _SLIGHT_GAIN)
        return decision("promoted", "The first model always goes live.", least_gain)
    if is_worse or not has_gain:
        return decision("refused")
    if is_live_model_newer:
        return decision("accepted", "The live model is newer.")
    if registry.is_held():
        return decision("withheld", "A rollback holds until `clicklens models release`.")
    return decision("promoted")


def _describe(findings: GateFindings, min_gain: float, is_worse: bool) -> str:
    passes = "passes" if findings.gain > min_gain else "does not pass"
    text = f"Its validation gain of {findings.gain:.1%} {passes} gate.min_gain ({min_gain:.1%})."
    if findings.fails_on_test_jobs:
        text += f" On the test jobs it does not beat a constant (gain {findings.test_gain:z.1%})."
    if findings.excess:
        excess = findings.excess.value
        verdict = "clearly worse" if is_worse else "not clearly worse" if excess > 0 else "no worse"
        text += (
            f" On {findings.jobs:,} jobs that are new to both, it is {verdict} than the model "
            f"before it (KL {excess:+.1%})."
        )
    return text
