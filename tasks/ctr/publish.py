"""Hand the live model's scores to the search engine."""

from datetime import date

from clicklens.context import Context
from clicklens.lifecycle.nights import Night
from clicklens.lifecycle.published import publish, published_day
from clicklens.lifecycle.registry import Registry
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step


def scoring_model(context: Context, night: Night) -> Artifact | None:
    """The live model, unless a later day's scores are out. A trial leaves its own day's too."""
    live, published = Registry(context.workspace).live(), published_day(context) or date.min
    if live is None or night.day < published or (night.day == published and night.is_trial):
        return None
    return context.artifacts.get("model", live)


@step
def publish_scores(context: Context, scores: Artifact, day: date) -> None:
    publish(context, scores, day)
