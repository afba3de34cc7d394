"""An experiment and a replay as sentences for a reader who is no statistician, and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from clicklens.evidence.experiment import SMALLEST_LIFT, Experiment, Variant, sought_change
from clicklens.evidence.lift import Goal, Lift, goal_first
from clicklens.evidence.replay import Replay
from clicklens.ranking.variants import MODEL

_NO_FIGURES = dict.fromkeys(Lift.model_fields)
_LONG_WAIT = 28  # days


def no_lift_yet(model_day: date) -> list[str]:
    """For a board whose live model has learned from every day that was run."""
    return [
        "What the model wins is not known yet.",
        f"A forecast comes with the first run of logs from after {model_day}, if they hold pages "
        "of search results with positions.",
        "A measurement comes once your site lets the model order its searches, and logs which "
        "visitors were in the control group that keeps the site's own order.",
    ]


def replay_in_words(replay: Replay) -> list[str]:
    """The forecast, or why there is none, and then whatever qualifies it."""
    if replay.clicks is None:
        return [
            f"The logs give no forecast of what the model wins: {replay.reason}.",
            *replay.notes,
        ]
    first, *others = _results(replay, replay.clicks, replay.goal, is_forecast=True)
    return [
        f"Forecast: compared with your site's own order, {whose_forecast(replay)} {first}.",
        *(f"It {other}." for other in others),
        *_too_few_applications(replay, replay.goal),
        f"This is an estimate, not a measurement. It comes from reordering the ads on "
        f"{replay.pages:,} logged pages of results ({_span(sorted(replay.models))}). "
        "A launch also chooses among candidates that were not shown, so it can win more.",
        *replay.notes,
    ]


def whose_forecast(replay: Replay) -> str:
    versions = {*replay.models.values()}
    return f"model {min(versions)}" if len(versions) == 1 else "each day's live model"


def experiment_in_words(experiment: Experiment) -> list[str]:
    """The headline's variant comes first."""
    variants = sorted(experiment.variants, key=lambda one: one != experiment.headline)
    lines = [line for variant in variants for line in _variant_in_words(variant, experiment.goal)]
    if experiment.reason:
        lines = [f"Nothing is measured yet: {experiment.reason}."]
    return [*lines, *filter(None, [share_warning(experiment)]), *experiment.notes]


def share_warning(experiment: Experiment) -> str | None:
    if experiment.intended_share is None:
        return None
    return (
        f"The groups' shares are off: the control group has {experiment.control_share:.1%} of the "
        f"visitors, not {experiment.intended_share:.1%}, so the measurement may be wrong. Check "
        "that every page is logged with its variant. If you chose this share, put it in the "
        "setting experiment.control_share."
    )


def loss_warning(variant: Variant) -> str | None:
    if variant.worse_since is None:
        return None
    return (
        f"Since {variant.worse_since}, {_name(variant)} has done clearly worse than the control "
        f"group. See `clicklens experiment --start {variant.worse_since}`. If a "
        "new model is the cause, run `clicklens models rollback`. To give every search your "
        "site's own order, set experiment.control_share to 1 and restart the API."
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
    pages, days = f"{variant.pages:,} pages of results", _span(variant.days)
    if variant.clicks is None:
        yield f"The {pages} ({days}) are too few to judge {_name(variant)}."
        return
    first, *others = _results(variant, variant.clicks, goal, is_forecast=False)
    yield f"Measured: compared with the control group, {_name(variant)} {first}."
    yield from (f"It {other}." for other in others)
    yield from _too_few_applications(variant, goal)
    if variant.worse_since and variant.worse_since > variant.days[0]:
        yield f"But since {variant.worse_since}, it has done clearly worse than the control group."
    yield from _waits(variant, goal)
    if (own := variant.clicks_per_page) is not None and (base := variant.control_clicks_per_page):
        yield (
            f"Per 100 pages of results, {_name(variant)} got {100 * own:.1f} clicks. On the same "
            f"days, the control group got {100 * base:.1f}."
        )
    who = ", the visitors who keep your site's own order" if is_ours(variant) else ""
    yield (
        f"This compares {pages} ({days}) with {variant.control_pages:,} pages of the control "
        f"group{who}."
    )


def _waits(variant: Variant, goal: Goal) -> Iterator[str]:
    """How long each outcome that is still unclear will take, with the goal's first."""
    outcomes = {
        "clicks": (variant.clicks, variant.more_days),
        "applications": (variant.applications, variant.more_days_for_applications),
    }
    longest = 0
    for what, (figure, more) in sorted(outcomes.items(), key=lambda pair: pair[0] != goal):
        if more:
            wait = "over a year" if more > 365 else f"roughly {more} more day{'s' * (more > 1)}"
            answer = "a clear answer" if figure else "a first figure"
            size = f", if the true difference is {sought_change(figure):.0%}" if figure else ""
            yield f"At this traffic, {answer} on {what} needs {wait}{size}."
            longest = max(longest, more)
        elif figure and not figure.side:
            gain = f"a gain of {SMALLEST_LIFT:.0%} in {what}"
            yield f"Waiting will not help: {gain} would show by now."
    if longest > _LONG_WAIT and variant.control_pages < variant.pages / 2:
        yield "A larger control group would shorten the wait."


def _results(found: Variant | Replay, clicks: Lift, goal: Goal, is_forecast: bool) -> Iterator[str]:
    """Such as "won 14% more clicks (likely 9% to 19%)". The goal's outcome comes first."""
    revenue = {"revenue": found.revenue} if found.revenue else {}
    for what, figure in (goal_first(goal, clicks, found.applications) | revenue).items():
        lift, low, high, share = figure.lift, figure.low, figure.high, figure.percent_format
        if figure.side > 0:
            verb = "would win" if is_forecast else "won"
            yield f"{verb} {lift:{share}} more {what} (likely {low:{share}} to {high:{share}})"
        elif figure.side < 0:
            verb = "would get" if is_forecast else "got"
            less = f"{-lift:{share}} {'less' if what == 'revenue' else 'fewer'} {what}"
            yield f"{verb} {less} (likely {-high:{share}} to {-low:{share}})"
        else:
            verb = "would make" if is_forecast else "made"
            figures = f"{lift:+z{share}}, likely between {low:+z{share}} and {high:+z{share}}"
            yield f"{verb} no clear difference to {what} ({figures})"


def _too_few_applications(found: Variant | Replay, goal: Goal) -> Iterator[str]:
    if goal == "applications" and not found.applications:
        yield "The goal is applications, but these pages have too few of them for a figure."


def is_ours(variant: Variant) -> bool:
    """False for an arm of the board's own experiment."""
    return variant.variant.lower() == MODEL


def _name(variant: Variant) -> str:
    return "the model's order" if is_ours(variant) else f"the variant {variant.variant[:40]!r}"


def _span(days: Sequence[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{days[0]} to {days[-1]}"
