"""Which candidates go live."""

import pytest

from clicklens.ctr.estimates import Estimate
from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.lifecycle.days.trials import RunOptions
from clicklens.lifecycle.gate.rules import GateFindings, decide
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.record import State
from tests.simulated_board import PlainBoard

WITH_LIVE_MODEL = State().with_decision(Decision(action="promoted", model="live"))


@pytest.fixture
def verdict(make_context):
    def judge(findings, *assignments, is_first=False):
        context = make_context(*assignments)
        state = State() if is_first else WITH_LIVE_MODEL
        return decide(findings, RunOptions(), state, context.settings.gate)

    return judge


@pytest.mark.parametrize(
    ("findings", "action", "words"),
    [
        (GateFindings(0.1), "promoted", "passes this check"),
        (GateFindings(0.0), "refused", "over 0.0% (the setting gate.min_gain)"),
        (GateFindings(0.1, 99, Estimate(-0.2, 0.02, 50)), "promoted", "it is better"),
        (GateFindings(0.1, 99, Estimate(0.2, 0.02, 50)), "refused", "is clearly worse"),
        (GateFindings(0.1, 99, Estimate(0.2, 0.15, 50)), "promoted", "neither clearly"),
        (GateFindings(0.1, 99, Estimate(0.2, 0.02, 2)), "promoted", "neither clearly"),
        (GateFindings(0.1, 99, Estimate(0.03, 0.001, 50)), "promoted", "slightly worse"),
    ],
)
def test_a_refusal_needs_a_loss_that_is_both_sure_and_large(verdict, findings, action, words):
    decision = verdict(findings)
    assert decision.action == action
    assert words in decision.reason


def test_the_settings_move_both_bars(verdict):
    assert verdict(GateFindings(0.1), "gate.min_gain=0.2").action == "refused"
    slightly_worse = GateFindings(0.1, 99, Estimate(0.03, 0.001, 50))
    assert verdict(slightly_worse, "gate.tolerance=0").action == "refused"


@pytest.mark.parametrize(("gain", "is_weak"), [(-0.1, True), (0.005, True), (0.1, False)])
def test_a_first_model_goes_live_however_weak(verdict, gain, is_weak):
    decision = verdict(GateFindings(gain), is_first=True)
    assert (decision.action, decision.is_weak) == ("promoted", is_weak)


@pytest.mark.parametrize(("test_gain", "is_weak"), [(-0.013, True), (0.0, True), (0.05, False)])
def test_a_model_that_fails_on_the_test_jobs_is_weak(verdict, test_gain, is_weak):
    decision = verdict(GateFindings(0.167, test_gain=test_gain))
    assert (decision.action, decision.is_weak) == ("promoted", is_weak)
    assert ("does no better than" in decision.reason) == is_weak


@pytest.mark.parametrize(
    ("options", "has_live", "action"),
    [
        (RunOptions(no_promote=True), True, "withheld"),
        (RunOptions(no_promote=True), False, "withheld"),
        (RunOptions(has_preset=True), True, "withheld"),
        (RunOptions(has_preset=True), False, "promoted"),
    ],
)
def test_a_trial_does_not_promote(make_context, options, has_live, action):
    context = make_context()
    state = WITH_LIVE_MODEL if has_live else State()
    assert decide(GateFindings(0.1), options, state, context.settings.gate).action == action


def test_a_model_of_an_earlier_day_does_not_replace_a_newer_one(make_context):
    context = make_context()
    state = WITH_LIVE_MODEL
    decision = decide(
        GateFindings(0.1), RunOptions(), state, context.settings.gate, is_live_model_newer=True
    )
    assert decision.action == "accepted"


@pytest.mark.slow
def test_a_clearly_worse_model_is_refused(tmp_path):
    scenario = Scenario(days=2, start=PlainBoard.day(1), jobs=4000, turnover=0.9, mean_views=150)
    board = PlainBoard(write_logs(scenario, tmp_path).logs, tmp_path / "workspace")
    board.workspace.settings_file.write_text(board.SETTINGS + "search: {enabled: false}\n")
    live = board.deliver(1).run().model

    crippled = board.deliver(2).run("training.sigma=0.0001")

    assert crippled.decision.action == "refused"
    assert "is clearly worse" in crippled.decision.reason
    assert board.published() == (live, 2)
    assert board.run().decision.action == "promoted"


def test_a_damaged_live_model_is_passed_over(running_board, capsys):
    damaged = running_board.night(3).artifact(running_board.context(), "model")
    (damaged.path / "model.npz").write_bytes(b"damaged")

    night = running_board.deliver(4).run()

    assert "Nothing is compared with that model" in capsys.readouterr().err
    assert running_board.published() == (night.model, 4)
