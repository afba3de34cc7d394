"""The lift, and the comparison with last week's model, as sentences."""

from typing import Any

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.search.replay import Lift, Replay


def lift_in_words(lift: Lift | DatedMeasure) -> str:
    """Such as "would have won 14% more clicks (9% to 19%)"."""
    value, low, high = lift.value, lift.low, lift.high
    if value is None or low is None or high is None:
        return "could not be judged"
    if low > 0:
        return f"would have won {value:.0%} more clicks ({low:.0%} to {high:.0%})"
    if high < 0:
        return f"would have won {-value:.0%} fewer clicks ({-high:.0%} to {-low:.0%})"
    return f"shows no clear gain or loss in clicks: {value:+z.0%} ({low:+z.0%} to {high:+z.0%})"


def replay_in_words(replay: Replay) -> list[str]:
    """The lift, or why there is none, and then whatever qualifies it."""
    if replay.lift is None:
        return [
            f"The logs cannot tell what another order would win: {replay.reason}.",
            *replay.notes,
        ]
    first, last, versions = min(replay.models), max(replay.models), {*replay.models.values()}
    days = first if first == last else f"{first} to {last}"
    whose = f"model {min(versions)}" if len(versions) == 1 else "each day's live model"
    pages = f"the {replay.pages:,} pages of {days}"
    lines = [f"On {pages}, the order of {whose} {lift_in_words(replay.lift)}."]
    if replay.with_bids:
        lines.append(f"Weighted by bids, as `rank` does, it {lift_in_words(replay.with_bids)}.")
    return [*lines, *replay.notes]


def describe_replay(found: Replay) -> dict[str, Any]:
    """What the commands print as JSON."""

    def figures(lift: Lift | None) -> dict[str, float | None]:
        values = (lift.value, lift.low, lift.high) if lift else (None, None, None)
        return dict(zip(("lift", "low", "high"), values, strict=True))

    return {
        **figures(found.lift),
        "pages": found.pages,
        "with_bids": found.with_bids and figures(found.with_bids),
        "models": {str(day): version for day, version in found.models.items()},
        "reason": found.reason,
        "summary": replay_in_words(found),
    }


def lift_sentence(measure: DatedMeasure) -> str:
    """For the metric `lift`."""
    whose = "the order of the model that was live"
    return f"On the pages of {measure.day}, {whose} {lift_in_words(measure)}."


def comparison_sentence(measure: DatedMeasure) -> str:
    """For the metric `against_last_week`."""
    value, low, high = measure.value, measure.low, measure.high
    if value is None or low is None or high is None:
        return f"The views of {measure.day} are too few to compare two models."
    verdict = "better than" if high < 0 else "worse than" if low > 0 else "about as well as"
    return (
        f"On the views of {measure.day}, the model that was live predicted clicks {verdict} that "
        f"of a week before: log loss {value:+z.2%} ({low:+z.2%} to {high:+z.2%})."
    )
