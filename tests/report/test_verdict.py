from datetime import date

import pytest

from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.validation.results import (
    CrossValidation,
    RoundResult,
)
from clicklens.lifecycle.nights import Alert, Decision, Night
from clicklens.report.daily.data import Intake
from clicklens.report.daily.verdict import facts, verdict

DAY = date(2026, 3, 1)
NO_TRAFFIC = Intake([DAY], [{"views": 0, "clicks": 0}], files=[], newly_rejected=0)


def trained(action, **fields):
    decision = Decision(action=action, reason="Why.")
    return Night(day=DAY, outcome="trained", model="v", decision=decision, **fields)


def cv(calibration):
    rounds = [RoundResult.model_construct(test_gain=0.2)]
    return CrossValidation.model_construct(
        rounds=rounds, test_gain=0.2, predicted_over_observed=calibration
    )


@pytest.mark.parametrize("action", ["promoted", "accepted", "withheld", "refused"])
def test_only_a_promoted_model_is_called_live(action):
    [callout] = verdict(trained(action), cv(1.0), NO_TRAFFIC)
    assert (callout.text == "The new model is live.") == (action == "promoted")
    assert ("Nothing needs attention." in callout.details) == (action != "refused")
    assert "Why." in callout.details


def test_alerts_and_poor_calibration_need_attention():
    night = trained("promoted", alerts=[Alert(kind="volume", message="Few views.")])
    _, attention = verdict(night, cv(1.4), NO_TRAFFIC)
    assert attention.details == [
        "Few views.",
        "The model predicts 40% more clicks than unseen jobs received.",
    ]


def test_a_day_without_views_has_no_ctr():
    shown = facts(
        trained("promoted"), None, Funnel(**dict.fromkeys(Funnel.model_fields, 0)), NO_TRAFFIC
    )
    assert {fact.label: fact.value for fact in shown} == {"Jobs kept": "0", "Views": "0"}
