"""The steps that decide what is served and what is kept. Their rules are the lifecycle's."""

from clicklens.lifecycle.gate import candidates
from clicklens.lifecycle.publishing import publication
from clicklens.lifecycle.upkeep import pruning, refreshing
from clicklens.tasks.step import step

pass_gate = step(candidates.pass_gate)
prepare_publication = step(publication.prepare_publication)
refresh_board = step(refreshing.refresh_board)
tidy_up = step(pruning.tidy_up)
