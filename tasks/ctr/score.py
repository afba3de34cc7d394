"""A click-through rate for every active job, handed to the search engine."""

from clicklens.context import Context
from clicklens.lifecycle.published import publish
from clicklens.lifecycle.stored import score_window
from clicklens.lifecycle.windows import PreparedWindow
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step


@step
def score_jobs(context: Context, model: Artifact, window: PreparedWindow) -> Artifact:
    return score_window(context, model, window.features, window.bounds.day)


@step
def publish_scores(context: Context, scores: Artifact, window: PreparedWindow) -> None:
    publish(context, scores, window.bounds.day)
