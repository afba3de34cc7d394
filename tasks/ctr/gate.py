"""Put a candidate before the gate, and record the decision."""

from contextlib import suppress
from datetime import date

import numpy as np

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.features.embeddings import Embedding
from clicklens.ctr.validation.comparison import excess_divergence
from clicklens.ctr.validation.results import (
    CrossValidation,
)
from clicklens.errors import ClicklensError
from clicklens.lifecycle.gate import Evidence, Terms, decide
from clicklens.lifecycle.nights import Decision, read_night
from clicklens.lifecycle.registry import Registry
from clicklens.lifecycle.stored import load_ad_model, load_window
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step


@step
def pass_gate(context: Context, day: date, model: Artifact, terms: Terms) -> Decision:
    """The caller holds the lock. Nothing that is in the registry already is added again."""
    registry = Registry(context.workspace)
    live = registry.live_entry()
    if live and live.model == model.version:
        before = read_night(context.workspace, day)
        if before and before.decision and before.decision.reason == live.reason:
            return before.decision
        return Decision(action="promoted", reason=live.reason)

    is_past = live is not None and live.day is not None and day < live.day
    rival = sound_model(context, registry.accepted_before(day) if is_past else registry.live())
    evidence = _gather_evidence(context, model, rival)
    decision = decide(evidence, day, terms, registry, context.settings.gate)
    actions = [entry.action for entry in registry.entries() if entry.model == model.version]
    if decision.action == "promoted" or actions[-1:] != [decision.action]:
        registry.record(decision.action, model.version, day, decision.reason)
    return decision


def sound_model(context: Context, version: str | None) -> Artifact | None:
    """An unusable model is passed over, so that it cannot stand in the way of its replacement."""
    try:
        model = context.artifacts.get("model", version) if version else None
        for group in load_ad_model(model).features.groups if model else ():
            if isinstance(group, Embedding):
                group.require_encoder()
    except ClicklensError as error:
        warn(f"{error} Nothing is compared with that model.")
        return None
    return model


def _gather_evidence(context: Context, model: Artifact, rival: Artifact | None) -> Evidence:
    store, settings = context.artifacts, context.settings
    gain = CrossValidation.read(store.input_of(model, "cv")).valid_gain
    if rival is None:
        return Evidence(gain)
    first_round, incumbent = _first_round(context, model), load_ad_model(rival)
    window = load_window(context, store.input_of(model, "features"))
    with np.load(first_round.file("held_out.npz")) as rows:
        held_out = np.union1d(rows["valid"], rows["test"])
    unseen = held_out[window.is_kept[held_out] & ~incumbent.has_seen(window.jobs.take(held_out))]
    if len(unseen) < settings.gate.min_jobs:
        return Evidence(gain)
    # A round that learned from a sample would lose to any model of all jobs, night after night.
    if window.is_kept.sum() > settings.cv.max_jobs:
        with suppress(ClicklensError):
            incumbent = load_ad_model(_first_round(context, rival))
    excess = excess_divergence(load_ad_model(first_round), incumbent, window, unseen, settings)
    return Evidence(gain, len(unseen), excess)


def _first_round(context: Context, model: Artifact) -> Artifact:
    return context.artifacts.input_of(context.artifacts.input_of(model, "cv"), "round 1")
