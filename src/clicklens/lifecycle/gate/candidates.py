"""Put a newly trained model before the gate: measure it, and decide.

The final model has seen every job, so the first round's model stands in for it. That model is
compared with the incumbent on held-out jobs that are new to both.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.ad.validation.comparison import excess_divergence
from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.search.training.logs import logged_views
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.ctr.search.training.validation import chances_of, excess_loss
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.days.windows import PreparedWindow, is_overtaken
from clicklens.lifecycle.gate.rules import GateFindings, decide
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.stored import (
    HELD_OUT_SEARCHES,
    has_search_model,
    load_ad_model,
    load_search_model,
    load_window,
    usable_model,
)
from clicklens.settings import Settings
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse


@dataclass(frozen=True)
class Candidate:
    """A trained model, with what it was trained and validated on."""

    window: PreparedWindow
    first_round: Artifact
    cv: Artifact
    model: Artifact
    search: Artifact | None
    settings: Settings
    """Those that it was trained with. On a sparse board, they have no filter."""


def pass_gate(context: Context, candidate: Candidate, options: RunOptions) -> Decision:
    """The decision takes effect when the night is committed.

    If a day is run again and gives the same model, this returns the decision that is recorded for
    that model, unless there is something new to record.
    """
    day, version = candidate.window.bounds.day, candidate.model.version
    state = read_state(context.workspace)
    promotions = [one for one in state.promotions_of(day) if one.model == version]
    if promotions and version == state.live:
        return promotions[0]
    decision = _judge(context, state, candidate, options)
    decision = decision.model_copy(update={"model": version, "day": day})
    if decision.action == "promoted":
        return decision
    if promotions:  # the model did go live, whatever the gate would say now
        return promotions[0]
    earlier = (one for one in state.decisions if one.model == version)
    return next(filter(decision.repeats, earlier), decision)


def _judge(context: Context, state: State, candidate: Candidate, options: RunOptions) -> Decision:
    day, cv = candidate.window.bounds.day, CrossValidation.read(candidate.cv)
    search = SearchSummary.read(candidate.model) if has_search_model(candidate.model) else None
    findings = GateFindings(cv.valid_gain, test_gain=cv.test_gain)
    if search:
        applied = search.applications.validation if search.applications else None
        findings = replace(
            findings, search=search.validation, applications=applied, users=search.users
        )
    is_past = is_overtaken(Warehouse.open(context), day, state.live_day)
    if rival := usable_model(context, state.accepted_before(day) if is_past else state.live):
        findings = _compare(context, candidate, rival, findings)
        findings = _compare_searches(context, candidate, rival, findings)
    return decide(findings, options, state, context.settings.gate, is_past)


def _compare(
    context: Context, candidate: Candidate, rival: Artifact, findings: GateFindings
) -> GateFindings:
    """Add how the candidate fares against its rival, if enough jobs are new to both."""
    settings = candidate.settings
    window, incumbent = load_window(context, candidate.window.features), load_ad_model(rival)
    with np.load(candidate.first_round.file("held_out.npz")) as rows:
        held_out = np.union1d(rows["valid"], rows["test"])
    # The round held a repost out with its original, whose record would favour the incumbent.
    is_new = ~incumbent.has_seen_text(window.jobs.take(held_out))
    unseen = held_out[window.is_kept[held_out] & is_new]
    if len(unseen) < settings.gate.min_jobs:
        return findings
    # A round that learned from a sample would lose to any model of all jobs, night after night.
    if window.is_kept.sum() > settings.cv.max_jobs:
        with suppress(ClicklensError):
            cv = context.artifacts.input_of(rival, "cv")
            incumbent = load_ad_model(context.artifacts.input_of(cv, "round 1"))
    challenger = load_ad_model(candidate.first_round)
    excess = excess_divergence(challenger, incumbent, window, unseen, settings)
    return replace(findings, jobs=len(unseen), excess=excess)


def _compare_searches(
    context: Context, candidate: Candidate, rival: Artifact, findings: GateFindings
) -> GateFindings:
    """Add how its search model fares against the rival's, on held-out days new to both."""
    if not (candidate.search and findings.search and (incumbent := load_search_model(rival))):
        return findings
    rows = pq.read_table(candidate.search.file(HELD_OUT_SEARCHES))
    # A rival that has learned from a held-out day knows the ads better on the days after it too.
    if incumbent.day >= findings.search.first_day:
        return findings
    jobs = load_window(context, candidate.window.features).jobs
    logged = logged_views(rows, incumbent.context_columns)
    theirs = chances_of(incumbent, load_ad_model(rival), jobs, logged.views)
    excess = excess_loss(logged, rows["chance"].to_numpy(), theirs[0])
    if findings.applications and incumbent.knows_applications:
        both = np.stack([rows["conversion"].to_numpy(), theirs[1]]) * rows["arrived"].to_numpy()
        applied = excess_loss(logged.of_clicks(), *both[:, logged.clicked_rows])
        findings = replace(findings, application_excess=applied)
    return replace(findings, search_excess=excess)
