"""A click-through rate for every active job."""

from clicklens.context import Context
from clicklens.lifecycle.stored import score_window
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step


@step
def score_jobs(context: Context, model: Artifact, features: Artifact) -> Artifact:
    return score_window(context, model, features)
