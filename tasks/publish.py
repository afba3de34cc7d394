"""Hand the live model's scores to the search engine."""

from datetime import date

from clicklens.context import Context
from clicklens.store.artifacts import Artifact
from clicklens.store.published import publish, published_day
from clicklens.store.registry import Registry
from clicklens.tasks.step import step


def scoring_model(context: Context, day: date) -> Artifact | None:
    """The live model, unless there is none or the scores of a later day have been published."""
    live = Registry(context.workspace).live()
    if live is None or day < (published_day(context) or day):
        return None
    return context.artifacts.get("model", live)


@step
def publish_scores(context: Context, scores: Artifact, day: date) -> None:
    publish(context, scores, day)
