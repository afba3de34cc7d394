"""The gate's statistics. Who may promote, and when, is tested on the flows."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from clicklens.ctr.validation.comparison import excess_divergence
from clicklens.ctr.validation.estimates import Estimate
from clicklens.lifecycle.gate import Evidence, Terms, decide
from clicklens.lifecycle.registry import Registry

DAY = date(2026, 3, 2)


@pytest.fixture
def verdict(make_context):
    def judge(evidence, *assignments, is_first=False):
        context = make_context(*assignments)
        registry = Registry(context.workspace)
        if not is_first:
            registry.record("promoted", "live", date(2026, 3, 1), "The first.")
        return decide(evidence, DAY, Terms(), registry, context.settings.gate)

    return judge


@pytest.mark.parametrize(
    ("evidence", "action", "words"),
    [
        (Evidence(0.1), "promoted", "passes gate.min_gain"),
        (Evidence(0.0), "refused", "does not pass gate.min_gain"),
        (Evidence(0.1, 99, Estimate(-0.2, 0.02, 50)), "promoted", "no worse"),
        (Evidence(0.1, 99, Estimate(0.2, 0.02, 50)), "refused", "is clearly worse"),
        (Evidence(0.1, 99, Estimate(0.2, 0.15, 50)), "promoted", "not clearly worse"),
        (Evidence(0.1, 99, Estimate(0.2, 0.02, 2)), "promoted", "not clearly worse"),
        (Evidence(0.1, 99, Estimate(0.03, 0.001, 50)), "promoted", "not clearly worse"),
    ],
)
def test_a_refusal_needs_a_loss_that_is_both_sure_and_large(verdict, evidence, action, words):
    decision = verdict(evidence)
    assert decision.action == action
    assert words in decision.reason


def test_the_settings_move_both_bars(verdict):
    assert verdict(Evidence(0.1), "gate.min_gain=0.2").action == "refused"
    slightly_worse = Evidence(0.1, 99, Estimate(0.03, 0.001, 50))
    assert verdict(slightly_worse, "gate.tolerance=0").action == "refused"


@pytest.mark.parametrize(("gain", "is_weak"), [(-0.1, True), (0.005, True), (0.1, False)])
def test_a_first_model_goes_live_however_weak(verdict, gain, is_weak):
    decision = verdict(Evidence(gain), is_first=True)
    assert (decision.action, decision.is_weak) == ("promoted", is_weak)


def test_a_spoiled_model_is_clearly_worse_on_unseen_jobs(
    verdict, board_window, board_model, defaults
):
    unseen = np.flatnonzero(board_window.is_kept & ~board_model.has_seen(board_window.jobs))
    spoiled = replace(board_model, coef=-board_model.coef)

    def action(candidate, live):
        excess = excess_divergence(candidate, live, board_window, unseen, defaults)
        return verdict(Evidence(0.1, len(unseen), excess)).action

    assert action(spoiled, board_model) == "refused"
    assert action(board_model, spoiled) == action(board_model, board_model) == "promoted"
