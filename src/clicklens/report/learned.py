"""What a night's models learned from, in the words that `run` and the daily report share."""

from collections.abc import Iterator

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.search.training.results import (
    ApplicationSummary,
    ForwardValidation,
    UserGain,
    UserSummary,
)
from clicklens.ctr.wording import less_error
from clicklens.lifecycle.state.nights import Night
from clicklens.report.wording import count
from clicklens.store.artifacts import Artifact


def sparse_in_words(night: Night, model: Artifact | None, funnel: Funnel) -> Iterator[str]:
    """A model has other features than its night only if it was trained without the filter."""
    filtered = f"features/{night.features}"
    if night.model and model and model.manifest["inputs"]["features"] != filtered:
        yield (
            f"Too few ads passed the filter ({funnel.jobs_kept:,}), so the models learned from all "
            f"{funnel.jobs_seen:,} viewed ads."
        )


def applications_in_words(found: ApplicationSummary | None) -> Iterator[str]:
    if found is None:
        return
    held_out = "The test days have too few applications to judge the model by."
    if judged := found.validation:
        held_out = (
            f"On the test days the model predicted {predicted_in_words(judged, 'applications')}. "
            f"Compared with one rate for all clicks, it made {gain_in_words(judged)}."
        )
    yield (
        f"Applications: {found.applications:,.0f} so far, from {found.clicks:,.0f} clicks. "
        f"{1 - found.same_day_share:.0%} come on a later day than their click. {held_out}"
    )


def users_in_words(found: UserSummary | None) -> Iterator[str]:
    if found is None:
        return
    gains = {"clicks": found.clicks, "applications": found.applications}
    held_out = [
        f"In predicting {outcome}, using that history made {gain_in_words(gain)}."
        for outcome, gain in gains.items()
        if gain
    ]
    yield (
        f"Users: in {found.known_share:.0%} of the views with a user id, the user had been here "
        f"before (in a sample of {count(found.users, 'user')}). "
    ) + " ".join(held_out or ["The test days have too few such views to judge by."])


def gain_in_words(found: ForwardValidation | UserGain) -> str:
    """Such as `5.0% less error (likely 3.7% to 6.2%)`. A gain within chance gets no figure."""
    if found.gain_low <= 0 <= found.gain_high:
        return "no clear difference"
    least, most = sorted(map(abs, (found.gain_low, found.gain_high)))
    return f"{less_error(found.gain)} (likely {least:.1%} to {most:.1%})"


def predicted_in_words(found: ForwardValidation, outcome: str) -> str:
    predicted = found.predicted_over_observed * found.clicks
    return f"{predicted:,.0f} {outcome}, and {found.clicks:,.0f} came"
