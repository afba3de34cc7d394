"""Whether a candidate goes live.

Its ad model must beat a constant on validation, and its search model must not clearly lose to
position alone. Neither may be clearly worse than the live one.
"""

from dataclasses import dataclass

from clicklens.ctr.search.results import ForwardValidation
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
    search: ForwardValidation | None = None
    search_excess: Estimate | None = None
    """Its search model's log loss on the held-out days over the other model's, less one."""

    @property
    def fails_on_test_jobs(self) -> bool:
        return self.test_gain is not None and self.test_gain < NO_GAIN

    @property
    def loses_on_test_jobs(self) -> bool:
        """No search model makes up for that, since the published rates are the ad model's."""
        return self.test_gain is not None and self.test_gain <= -NO_GAIN

    def rests_on_search(self, min_gain: float) -> bool:
        """Whether the ad model is just a constant, as for jobs without text, but searches gain."""
        is_constant = abs(self.gain) <= _SLIGHT_GAIN
        return is_constant and self.search is not None and self.search.gain_low > max(min_gain, 0)


def decide(
    findings: GateFindings,
    options: RunOptions,
    registry: Registry,
    settings: GateSettings,
    is_live_model_newer: bool = False,
) -> Decision:
    rests_on_search = findings.rests_on_search(settings.min_gain)
    has_gain = findings.gain > settings.min_gain or rests_on_search
    is_worse = _is_clearly_above(findings.excess, settings.tolerance)
    search_fails = bool(findings.search and findings.search.gain_high < min(settings.min_gain, 0))
    is_search_worse = _is_clearly_above(findings.search_excess, settings.search_tolerance)
    summary = _describe(findings, settings.min_gain, is_worse)
    summary += _describe_search(findings, rests_on_search, is_search_worse)

    def decision(
        action: Action, cause: str = "", least_gain: float = settings.min_gain
    ) -> Decision:
        reason = f"{cause} {summary}".lstrip()
        is_weak = findings.gain <= least_gain or findings.fails_on_test_jobs
        is_weak = (is_weak and not rests_on_search) or search_fails or findings.loses_on_test_jobs
        return Decision(action=action, reason=reason, is_weak=is_weak)

    if options.is_trial(registry):
        option = "--no-promote" if options.no_promote else "--preset"
        return decision("withheld", f"A run with {option} does not promote.")
    if registry.live() is None:
        least_gain = max(settings.min_gain, _SLIGHT_GAIN)
        return decision("promoted", "The first model always goes live.", least_gain)
    if is_worse or is_search_worse or search_fails or not has_gain:
        return decision("refused")
    if is_live_model_newer:
        return decision("accepted", "The live model is newer.")
    if registry.is_held():
        return decision("withheld", "A rollback holds until `clicklens models release`.")
    return decision("promoted")


def _is_clearly_above(excess: Estimate | None, tolerance: float) -> bool:
    return excess is not None and excess.interval(_RISK)[0] > tolerance


def _verdict(excess: float, is_worse: bool) -> str:
    return "clearly worse" if is_worse else "not clearly worse" if excess > 0 else "no worse"


def _describe(findings: GateFindings, min_gain: float, is_worse: bool) -> str:
    passes = "passes" if findings.gain > min_gain else "does not pass"
    text = f"Its validation gain of {findings.gain:.1%} {passes} gate.min_gain ({min_gain:.1%})."
    if findings.fails_on_test_jobs:
        text += f" On the test jobs it does not beat a constant (gain {findings.test_gain:z.1%})."
    if findings.excess:
        excess = findings.excess.value
        verdict = _verdict(excess, is_worse)
        text += (
            f" On {findings.jobs:,} jobs that are new to both, it is {verdict} than the model "
            f"before it (KL {excess:+.1%})."
        )
    return text


def _describe_search(findings: GateFindings, rests_on_search: bool, is_worse: bool) -> str:
    if findings.search is None:
        return ""
    text = f" Its search model gains {findings.search.gain:.1%} over position alone"
    text += ", which is enough by itself." if rests_on_search else "."
    if findings.search_excess:
        excess = findings.search_excess.value
        verdict = _verdict(excess, is_worse)
        text += f" That is {verdict} than the one before it (log loss {excess:+.1%})."
    return text
