"""An experiment and a replay as sentences for a reader who is no statistician, and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from clicklens.evidence.experiment import SMALLEST_LIFT, Experiment, Variant
from clicklens.evidence.lift import Goal, Lift, goal_first
from clicklens.evidence.replay import Replay
from clicklens.ranking.variants import MODEL

_NO_FIGURES = dict.fromkeys(Lift.model_fields)
_LONG_WAIT = 28  # days
_FEW_APPLICATIONS = "The goal is applications, but these pages have too few of them for a figure."


def replay_in_words(replay: Replay) -> list[str]:
    """The forecast, or why there is none, and then whatever qualifies it."""
    if replay.clicks is None:
        return [f"The logs give no forecast of the lift: {replay.reason}.", *replay.notes]
    versions = {*replay.models.values()}
    whose = f"model {min(versions)}" if len(versions) == 1 else "each day's live model"
    pages = f"the {replay.pages:,} pages of {_span(sorted(replay.models))}"
    first, *others = _gains(replay.goal, replay.clicks, replay.applications)
    lines = [f"Forecast: on {pages}, the order of {whose} would win {first}."]
    lines += [f"It would win {other}." for other in others]
    if replay.goal == "applications" and not replay.applications:
        lines.append(_FEW_APPLICATIONS)
    if replay.revenue:
        lines.append(f"It would earn {_gain(replay.revenue, 'revenue')}.")
    lines.append("This only reorders the ads that were shown. More candidates can win more.")
    return [*lines, *replay.notes]


def experiment_in_words(experiment: Experiment) -> list[str]:
    """The headline's variant comes first."""
    variants = sorted(experiment.variants, key=lambda one: one != experiment.headline)
    lines = [line for variant in variants for line in _variant_in_words(variant, experiment.goal)]
    if experiment.reason:
        lines = [f"No lift is measured: {experiment.reason}."]
    return [*lines, *filter(None, [share_warning(experiment)]), *experiment.notes]


def share_warning(experiment: Experiment) -> str | None:
    if experiment.intended_share is None:
        return None
    return (
        f"The arms' shares are off: the control group has {experiment.control_share:.1%} of the "
        f"visitors, not {experiment.intended_share:.1%}, so the lift may be wrong. Check that both "
        "arms log every page with its variant. If the share is meant, put it in "
        "experiment.control_share."
    )


def loss_warning(variant: Variant) -> str | None:
    if variant.worse_since is None:
        return None
    return (
        f"Since {variant.worse_since}, {_name(variant)} has done clearly worse than the control "
        f"group. See `clicklens experiment --start {variant.worse_since}`. If a "
        "new model is the cause, run `clicklens models rollback`. To give every search your "
        "engine's order, set experiment.control_share to 1 and restart the API."
    )


def describe_replay(replay: Replay) -> dict[str, Any]:
    return {
        **(replay.clicks.model_dump() if replay.clicks else _NO_FIGURES),
        "revenue": replay.revenue and replay.revenue.model_dump(),
        "applications": replay.applications and replay.applications.model_dump(),
        "pages": replay.pages,
        "models": {str(day): version for day, version in replay.models.items()},
        "reason": replay.reason,
        "summary": replay_in_words(replay),
    }


def describe_experiment(experiment: Experiment) -> dict[str, Any]:
    return experiment.model_dump(exclude={"notes", "goal"}) | {
        "variants": [one.model_dump() for one in experiment.variants],
        "summary": experiment_in_words(experiment),
    }


def _variant_in_words(variant: Variant, goal: Goal) -> Iterator[str]:
    pages = f"{variant.pages:,} pages of {_span(variant.days)}"
    if variant.clicks is None:
        yield f"The {pages} are too few to judge {_name(variant)}."
        return
    first, *others = _gains(goal, variant.clicks, variant.applications)
    yield (
        f"Measured: on {pages}, {_name(variant)} won {first} against the control "
        f"group's {variant.control_pages:,} pages."
    )
    yield from (f"It won {other}." for other in others)
    if goal == "applications" and not variant.applications:
        yield _FEW_APPLICATIONS
    if variant.revenue:
        yield f"It earned {_gain(variant.revenue, 'revenue')}."
    if variant.worse_since and variant.worse_since > variant.days[0]:
        yield f"But since {variant.worse_since}, it has done clearly worse than the control group."
    if days := variant.more_days:
        wait = "over a year" if days > 365 else f"roughly {days} more day{'s' * (days > 1)}"
        is_slow = days > _LONG_WAIT and variant.control_pages < variant.pages / 2
        advice = " A larger control group would be quicker." if is_slow else ""
        yield f"A clear answer on clicks needs {wait} of such traffic.{advice}"
    elif not variant.clicks.side:
        yield f"These days are enough to find {SMALLEST_LIFT:.0%} more clicks, and show no lift."


def _gains(goal: Goal, clicks: Lift, applications: Lift | None) -> list[str]:
    return [_gain(figure, what) for what, figure in goal_first(goal, clicks, applications).items()]


def _gain(figure: Lift, what: str) -> str:
    """Such as "14% more clicks (9% to 19%)". A narrow interval gets a decimal."""
    lift, low, high = figure.lift, figure.low, figure.high
    share = ".0%" if min(high - low, 4 * abs(low), 4 * abs(high)) >= 0.02 else ".1%"
    less = "less" if what == "revenue" else "fewer"
    if figure.side > 0:
        return f"{lift:{share}} more {what} ({low:{share}} to {high:{share}})"
    if figure.side < 0:
        return f"{-lift:{share}} {less} {what} ({-high:{share}} to {-low:{share}})"
    figures = f"{lift:+z{share}}, from {low:+z{share}} to {high:+z{share}}"
    return f"neither clearly more nor {less} {what} ({figures})"


def _name(variant: Variant) -> str:
    is_ours = variant.variant.lower() == MODEL
    return "the model's order" if is_ours else f"the variant {variant.variant[:40]!r}"


def _span(days: Sequence[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{days[0]} to {days[-1]}"
