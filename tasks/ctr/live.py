"""The steps that decide what is served. Their rules are the lifecycle's."""

from clicklens.lifecycle import candidates, published, stored
from clicklens.tasks.step import step

pass_gate = step(candidates.pass_gate)
score_jobs = step(stored.score_jobs)
publish_scores = step(published.publish_scores)
