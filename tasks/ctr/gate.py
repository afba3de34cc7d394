"""The gate, as a step of the flow."""

from clicklens.context import Context
from clicklens.lifecycle.candidates import Candidate, judge_candidate
from clicklens.lifecycle.gate import RunOptions
from clicklens.lifecycle.nights import Decision
from clicklens.tasks.step import step


@step
def pass_gate(context: Context, candidate: Candidate, options: RunOptions) -> Decision:
    return judge_candidate(context, candidate, options)
