"""The comparison with last week's model, as a sentence."""

from clicklens.ctr.monitoring.measure import DatedMeasure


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
