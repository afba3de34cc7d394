"""The steps that decide what is served and what is kept. Their rules are the lifecycle's."""

from clicklens.lifecycle.gate import candidates
from clicklens.lifecycle.publishing import publication
from clicklens.lifecycle.upkeep import pruning
from clicklens.tasks.step import step

pass_gate = step(candidates.pass_gate)
prepare_publication = step(publication.prepare_publication)
tidy_up = step(pruning.tidy_up)
