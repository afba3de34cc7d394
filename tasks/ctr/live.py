"""The steps that decide what is served and what is kept. Their rules are the lifecycle's."""

from clicklens.lifecycle import candidates, publishing, upkeep
from clicklens.tasks.step import step

pass_gate = step(candidates.pass_gate)
publish_scores = step(publishing.publish_scores)
tidy_up = step(upkeep.tidy_up)
