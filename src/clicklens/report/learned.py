"""What a night's models learned from, in the words that `run` and the daily report share."""

from collections.abc import Iterator

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.search.training.results import (
    ApplicationSummary,
    ForwardValidation,
    UserGain,
    UserSummary,
)
from clicklens.lifecycle.state.nights import Night
from clicklens.report.wording import count
from clicklens.store.artifacts import Artifact

_MOST_PARTS, _NOTABLE_SPREAD = 3, 0.05


def sparse_in_words(night: Night, model: Artifact | None, funnel: Funnel) -> Iterator[str]:
    """A model has other features than its night only if it was trained without the filter."""
    if (
        night.model
        and model
        and model.manifest["inputs"]["features"] != f"features/{night.features}"
    ):
        yield (
            f"Too few ads passed the filter ({funnel.jobs_kept:,}), so the models learned from all "
            f"{funnel.jobs_seen:,} viewed ads."
        )


def applications_in_words(found: ApplicationSummary | None) -> Iterator[str]:
    if found is None:
        return
    parts = [name for name, spread in found.spreads.items() if spread >= _NOTABLE_SPREAD]
    movers = "Nothing is yet known to move their chance."
    if parts:
        movers = f"What most moves their chance: {', '.join(parts[:_MOST_PARTS])}."
    held_out = "The held-out days have too few to judge by."
    if judged := found.validation:
        held_out = (
            f"On the held-out days the model predicted {judged.predicted_over_observed:.2f} times "
            f"the {judged.clicks:,.0f} that came, and gained {_gain(judged)} over one rate for all "
            "clicks."
        )
    yield (
        f"Applications: {found.applications:,.0f} so far, from {found.clicks:,.0f} clicks. "
        f"{1 - found.same_day_share:.0%} come after the day of their click. {movers} {held_out}"
    )


def users_in_words(found: UserSummary | None) -> Iterator[str]:
    if found is None:
        return
    gains = {"clicks": found.clicks, "applications": found.applications}
    held_out = "The held-out days have too few of them to judge by."
    if named := [f"{_gain(gain)} on {outcome}" for outcome, gain in gains.items() if gain]:
        held_out = f"On the held-out days, that past cut their log loss by {' and '.join(named)}."
    yield (
        f"Users: {found.known_share:.0%} of the views with a user have a known past "
        f"(learned from {count(found.users, 'user')}). {held_out}"
    )


def _gain(found: ForwardValidation | UserGain) -> str:
    return f"{found.gain:z.1%} ({found.gain_low:z.1%} to {found.gain_high:z.1%})"
