from datetime import date

import pytest

from clicklens.ctr.ad.validation.results import (
    CalibrationBins,
    CrossValidation,
    RoundResult,
)
from clicklens.ctr.data.funnel import Funnel
from clicklens.lifecycle.state.alerts import QuotedAlert
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.nights import Night
from clicklens.report.daily.data import Intake
from clicklens.report.daily.verdict import facts, verdict

DAY = date(2026, 3, 1)
NO_TRAFFIC = Intake([DAY], [{"views": 0, "clicks": 0}], files=[], newly_rejected=0)


def trained(action, **fields):
    decision = Decision(action=action, quote="Why.")
    return Night(day=DAY, model="v", decision=decision, **fields)


def cv(calibration, gain=0.2, clicks=1000):
    rounds = [RoundResult.model_construct(test_gain=gain)]
    return CrossValidation.model_construct(
        rounds=rounds,
        test_gain=gain,
        valid_gain=0.167,
        predicted_over_observed=calibration,
        calibration=CalibrationBins.model_construct(observed=[clicks]),
    )


@pytest.mark.parametrize("action", ["promoted", "accepted", "withheld", "refused"])
def test_only_a_promoted_model_is_called_live(action):
    [callout] = verdict(trained(action), cv(1.0), NO_TRAFFIC)
    assert (callout.text == "Model v went live that night.") == (action == "promoted")
    assert ("Nothing needed attention that night." in callout.details) == (action != "refused")
    assert callout.text.startswith("Model v ")
    assert "Why." in callout.details


def test_alerts_and_poor_calibration_need_attention():
    night = trained("promoted", alerts=[QuotedAlert(kind="volume", text="Few views.")])
    _, attention = verdict(night, cv(1.4), NO_TRAFFIC)
    assert attention.details == [
        "Model v predicts 40% more clicks than unseen jobs received.",
        "Few views.",
    ]
    assert verdict(night, cv(1.4, clicks=40), NO_TRAFFIC)[1].details == ["Few views."]


def test_a_model_that_loses_to_a_constant_is_not_green():
    outcome, attention = verdict(trained("promoted"), cv(1.0, gain=-0.013), NO_TRAFFIC)

    assert outcome.tone == attention.tone == "warning"
    assert "Nothing" not in " ".join(outcome.details)
    [concern] = attention.details
    assert "its test gain is -1.3%" in concern
    assert "validation gain of 16.7% is too hopeful" in concern


def test_a_day_without_views_has_no_ctr():
    shown = facts(
        trained("promoted"), None, Funnel(**dict.fromkeys(Funnel.model_fields, 0)), NO_TRAFFIC
    )
    assert {fact.label: fact.value for fact in shown} == {"Jobs kept": "0", "Views": "0"}
