from datetime import date

import pytest

from clicklens.ctr.ad.validation.results import (
    CalibrationBins,
    CrossValidation,
    RoundResult,
)
from clicklens.ctr.search.training.results import SearchSummary, UserGain, UserSummary
from clicklens.lifecycle.state.alerts import QuotedAlert
from clicklens.lifecycle.state.decisions import Decision
from clicklens.lifecycle.state.nights import Night
from clicklens.report.daily.verdict import that_night, trust
from clicklens.report.learned import users_in_words

DAY = date(2026, 3, 1)


def trained(action, **fields):
    decision = Decision(action=action, quote="Why.")
    return Night(day=DAY, model="v", decision=decision, **fields)


def cv(calibration, gain=0.2, clicks=1000, worst=0.1):
    rounds = [RoundResult.model_construct(test_gain=one) for one in (gain, worst)]
    return CrossValidation.model_construct(
        rounds=rounds,
        test_gain=gain,
        valid_gain=0.167,
        predicted_over_observed=calibration,
        calibration=CalibrationBins.model_construct(observed=[clicks]),
    )


@pytest.mark.parametrize("action", ["promoted", "accepted", "withheld", "refused"])
def test_only_a_promoted_model_is_called_live(action):
    [callout] = that_night(trained(action), cv(1.0), 0)
    assert (callout.text == "Model v went live.") == (action == "promoted")
    assert ("Nothing needed attention that night." in callout.details) == (action != "refused")
    assert ("Why." in callout.details) == (action == "refused")
    assert callout.text.startswith("Model v ")


def test_alerts_and_poor_calibration_need_attention():
    night = trained("promoted", alerts=[QuotedAlert(kind="volume", text="Few views.")])
    _, attention = that_night(night, cv(1.4), 0)
    assert attention.details == [
        "In its tests, model v predicted 40% more clicks than the ads really got.",
        "Few views.",
    ]
    assert [*that_night(night, cv(1.4, clicks=40), 0)][1].details == ["Few views."]


def test_a_model_that_loses_to_a_constant_needs_attention():
    outcome, attention = that_night(trained("promoted"), cv(1.0, gain=-0.013), 0)

    assert "Nothing" not in " ".join(outcome.details)
    assert attention.tone == "warning" and "no better than" in attention.details[0]


@pytest.mark.parametrize(
    ("gain", "worst", "words"),
    [(0.2, 0.1, "probably real"), (0.2, -0.1, "held in 1 of 2"), (-0.01, 0.1, "Do not rely")],
)
def test_findings_are_trusted_only_if_every_test_bore_them_out(gain, worst, words):
    callout = trust("v", cv(1.0, gain, worst=worst), None)
    assert words in callout.text and (callout.tone == "good") == (words == "probably real")


def test_findings_about_searches_are_not_trusted_before_they_are_tested():
    callout = trust("v", cv(1.0), SearchSummary.model_construct(validation=None))
    assert callout.tone == "warning" and "not yet on those about searches" in callout.text


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        (0.037, "3.7% less error (likely 2.5% to 4.9%)"),
        (0.009, "no clear difference"),
        (-0.009, "no clear difference"),
        (-0.037, "3.7% more error (likely 2.5% to 4.9%)"),
    ],
)
def test_only_a_clear_gain_is_called_one(gain, words):
    found = UserGain(gain=gain, gain_low=gain - 0.012, gain_high=gain + 0.012)
    users = UserSummary(users=9, views=9, known_share=0.5, clicks=found, applications=None)
    assert next(users_in_words(users)).endswith(f"{words}.")
