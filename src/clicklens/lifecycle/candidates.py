"""Put a newly trained model before the gate: measure it, decide, and record the decision.

The final model has seen every job, so the first round's model stands in for it. That one meets
the model before it on held-out jobs that are new to both.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from clicklens.context import Context
from clicklens.ctr.validation.comparison import excess_divergence
from clicklens.ctr.validation.results import CrossValidation
from clicklens.errors import ClicklensError
from clicklens.lifecycle.gate import GateFindings, RunOptions, decide
from clicklens.lifecycle.nights import Decision, read_night
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import load_ad_model, load_window, usable_model
from clicklens.lifecycle.windows import PreparedWindow
from clicklens.store.artifacts import Artifact


@dataclass(frozen=True)
class Candidate:
    """A trained model, with what it was trained and validated on."""

    window: PreparedWindow
    first_round: Artifact
    cv: Artifact
    model: Artifact


def pass_gate(context: Context, candidate: Candidate, options: RunOptions) -> Decision:
    """The caller holds the lock. A decision that the registry has already is not added again."""
    day, version = candidate.window.bounds.day, candidate.model.version
    registry = Registry(context.workspace)
    live = registry.live_entry()
    if live and live.model == version:
        before = read_night(context.workspace, day)
        if before and before.decision and before.decision.reason == live.reason:
            return before.decision
        return Decision(action="promoted", reason=live.reason)

    is_past = live is not None and live.day is not None and day < live.day
    rival = usable_model(context, registry.accepted_before(day) if is_past else registry.live())
    findings = _measure(context, candidate, rival)
    decision = decide(findings, day, options, registry, context.settings.gate)
    actions = [entry.action for entry in registry.entries() if entry.model == version]
    if decision.action == "promoted" or actions[-1:] != [decision.action]:
        registry.record(decision.action, version, day, decision.reason)
    return decision


def _measure(context: Context, candidate: Candidate, rival: Artifact | None) -> GateFindings:
    settings, gain = context.settings, CrossValidation.read(candidate.cv).valid_gain
    if rival is None:
        return GateFindings(gain)
    window, incumbent = load_window(context, candidate.window.features), load_ad_model(rival)
    with np.load(candidate.first_round.file("held_out.npz")) as rows:
        held_out = np.union1d(rows["valid"], rows["test"])
    unseen = held_out[window.is_kept[held_out] & ~incumbent.has_seen(window.jobs.take(held_out))]
    if len(unseen) < settings.gate.min_jobs:
        return GateFindings(gain)
    # A round that learned from a sample would lose to any model of all jobs, night after night.
    if window.is_kept.sum() > settings.cv.max_jobs:
        with suppress(ClicklensError):
            incumbent = load_ad_model(_first_round_of(context, rival))
    challenger = load_ad_model(candidate.first_round)
    excess = excess_divergence(challenger, incumbent, window, unseen, settings)
    return GateFindings(gain, len(unseen), excess)


def _first_round_of(context: Context, model: Artifact) -> Artifact:
    return context.artifacts.input_of(context.artifacts.input_of(model, "cv"), "round 1")
