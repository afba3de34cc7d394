"""The gate's rules.

A candidate's ad model must beat a constant on validation, and its search model must not clearly
lose to position alone. Neither may be clearly worse than the live one. Nor may its chances of
an application, or its use of users' histories, clearly do harm.
"""

import math
from dataclasses import dataclass
from functools import partial

from clicklens.ctr.estimates import Estimate
from clicklens.ctr.search.training.results import ForwardValidation, UserGain, UserSummary
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.state.decisions import NO_GAIN, Decision, Excess, Gain, Grounds
from clicklens.lifecycle.state.record import State
from clicklens.settings.monitoring import GateSettings

_RISK = 0.02  # of a two-sided interval, so a model that is no worse is refused 1% of the time
_SLIGHT_GAIN = 0.01  # validation chose the penalties, so even noise gains a little there
_LEAST_APPLICATIONS = 50  # on the held-out days. With fewer, applications decide nothing.


@dataclass(frozen=True)
class GateFindings:
    """What was measured of a candidate."""

    gain: float
    """The gain over a constant, on the validation jobs."""
    jobs: int = 0
    """How many jobs were new both to the candidate and to the model before it."""
    excess: Estimate | None = None
    """The divergence on those jobs over the other model's, less one. Above 0 is worse."""
    test_gain: float | None = None
    """The gain on the test jobs. It refuses no model, so that it stays an unbiased figure."""
    search: ForwardValidation | None = None
    search_excess: Estimate | None = None
    """The search model's log loss on the held-out days over the other model's, less one."""
    applications: ForwardValidation | None = None
    application_excess: Estimate | None = None
    users: UserSummary | None = None

    def is_ad_model_weak(self, least_gain: float, rests_on_search: bool) -> bool:
        """A search model can make up for a tie with a constant, but not for a loss to one."""
        test_gain = math.inf if self.test_gain is None else self.test_gain
        gains_nothing = self.gain <= least_gain or test_gain < NO_GAIN
        return test_gain <= -NO_GAIN or (gains_nothing and not rests_on_search)

    def rests_on_search(self, min_gain: float) -> bool:
        """Whether the ad model is just a constant, as for jobs without text, but searches gain."""
        is_constant = abs(self.gain) <= _SLIGHT_GAIN
        return is_constant and self.search is not None and self.search.gain_low > max(min_gain, 0)


def decide(
    findings: GateFindings,
    options: RunOptions,
    state: State,
    settings: GateSettings,
    is_live_model_newer: bool = False,
) -> Decision:
    applied, tolerance = findings.applications, settings.search_tolerance
    if applied and applied.clicks < _LEAST_APPLICATIONS:
        applied = None
    users = findings.users
    by_users = (
        {"clicks": users.clicks, "applications": applied and users.applications} if users else {}
    )
    grounds = Grounds(
        gain=findings.gain,
        min_gain=settings.min_gain,
        test_gain=findings.test_gain,
        new_jobs=findings.jobs,
        excess=_judged(findings.excess, settings.tolerance),
        search_gain=findings.search.gain if findings.search else None,
        search_excess=_judged(findings.search_excess, tolerance),
        rests_on_search=findings.rests_on_search(settings.min_gain),
        application_gain=_gain(applied, tolerance) if applied else None,
        application_excess=_judged(findings.application_excess, tolerance) if applied else None,
        user_gains={outcome: _gain(one, tolerance) for outcome, one in by_users.items() if one},
    )
    has_gain = findings.gain > settings.min_gain or grounds.rests_on_search
    search_fails = bool(findings.search and findings.search.gain_high < min(settings.min_gain, 0))

    is_first = state.live is None and not options.is_trial(state)
    least_gain = max(settings.min_gain, _SLIGHT_GAIN) if is_first else settings.min_gain
    is_weak = search_fails or findings.is_ad_model_weak(least_gain, grounds.rests_on_search)
    decision = partial(Decision, grounds=grounds, is_weak=is_weak)

    if options.is_trial(state):
        return decision(action="withheld", rule="no promote" if options.no_promote else "preset")
    if is_first:
        return decision(action="promoted", rule="first model")
    if grounds.is_worse or search_fails or not has_gain:
        return decision(action="refused")
    if is_live_model_newer:
        return decision(action="accepted", rule="newer model")
    if state.is_promotion_paused:
        return decision(action="withheld", rule="paused")
    return decision(action="promoted")


def _gain(found: ForwardValidation | UserGain, tolerance: float) -> Gain:
    return Gain(value=found.gain, is_harmful=found.gain_high < -tolerance)


def _judged(excess: Estimate | None, tolerance: float) -> Excess | None:
    if excess is None:
        return None
    low, high = excess.interval(_RISK)
    side = int(low > 0) - int(high < 0)
    return Excess(value=excess.value, is_clear=bool(low > tolerance), side=side)
