"""Penalties, numbers and records, on boards whose truth is known."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import multivariate_normal

from clicklens.ctr.ad.model.explanation import explain
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.training.penalties import LIGHT_SPARSITY, SCALES
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.training.variance_components import GaussianBlock, likeliest_variances
from clicklens.ctr.ad.validation.results import PathPoint, Penalties
from clicklens.ctr.ad.validation.summary import summarise
from clicklens.ctr.features.records import EMPLOYER, REPOST, Records
from clicklens.report.daily.findings import number_curves
from clicklens.settings.loading import load_settings

JOBS, EMPLOYERS = 600, 60


def titles(random, count):
    return [" ".join(f"w{n}" for n in random.choice(150, 5, replace=False)) for _ in range(count)]


@pytest.fixture(scope="module")
def settings():
    return load_settings(assignments=["features.numbers=[pay]", "features.categories=[employer]"])


@pytest.fixture(scope="module")
def window(plain_window):
    """Pay and the employer matter, and words do not. Each ad is posted twice, with one effect."""
    random, ads = np.random.default_rng(0), JOBS // 2
    employers, pay = random.integers(EMPLOYERS, size=ads), random.lognormal(11, 0.5, ads)
    logits = random.normal(0, 0.5, EMPLOYERS)[employers] + random.normal(0, 0.3, ads)
    logits += 0.6 * (np.log(pay) - 11) - 2
    return plain_window(
        300,
        random.binomial(300, expit(np.tile(logits, 2))),
        title=titles(random, ads) * 2,
        employer=[f"firm {n}" for n in employers] * 2,
        pay=[f"${n:,.0f} a year" for n in pay] * 2,
    )


@pytest.fixture(scope="module")
def model(window, settings):
    return fit_final(window, Penalties({}, LIGHT_SPARSITY), 50, settings).model


@pytest.fixture(scope="module")
def rounds(window, settings, one_round):
    return [one_round(window, settings, seed).figures for seed in range(3)]


def test_the_variances_are_those_that_a_general_optimiser_finds():
    random = np.random.default_rng(0)
    columns = random.normal(size=(2, 150, 30)) / 30**0.5
    kernels, noise = columns @ columns.transpose(0, 2, 1), np.full(150, 0.1)
    logits = columns[0] @ random.normal(0, 2, 30) + columns[1] @ random.normal(0, 0.5, 30)
    logits += random.normal(0, 0.1**0.5, 150)

    def cost(logs):
        covariance = np.tensordot(np.exp(logs), kernels, 1) + np.diag(noise) + 1
        prior = multivariate_normal(cov=np.eye(2) + 9).logpdf(logs)
        return -multivariate_normal(cov=covariance).logpdf(logits) - prior

    block = GaussianBlock(kernels.astype(np.float32), logits, noise)
    found = likeliest_variances([block], np.zeros(2, int), np.ones(2))
    assert found == pytest.approx(np.exp(minimize(cost, [0, 0]).x), rel=0.05)


def test_the_luck_of_reposts_is_not_put_down_to_their_words(window, settings):
    variation = Trainer.learn(window, settings, np.random.default_rng(0)).variation
    assert variation.employer == pytest.approx(0.5, rel=0.3)
    assert variation.reposts == pytest.approx(0.3, rel=0.3)
    assert max(variation.own, variation.sigmas["title words"]) < 0.15 < variation.sigmas["pay"]


def test_a_number_has_a_curve_and_a_plain_explanation(model, plain_window):
    [curve] = number_curves(model)
    pay, rates = curve.series[0].x, model.overall_rate * (1 + curve.series[0].y)
    logits = logit(rates) - logit(model.overall_rate)
    assert logits[10:-10] == pytest.approx(0.6 * (np.log(pay[10:-10]) - 11), abs=0.15)
    drafts = plain_window(1, [0, 0], pay=["$30,001", "$60 an hour"]).jobs
    low, high = explain(model, drafts).to_pylist()
    assert "pay is 30,001 USD a year (-" in low["lowers"]
    assert "pay is 124,800 USD a year (+" in high["raises"]


def test_a_draft_inherits_from_its_original_and_a_new_employer_has_no_record(model, window):
    jobs, rates = window.jobs, window.record.clicks / window.record.views
    attributes = jobs.attributes.drop_columns("job_id")
    drafts = replace(jobs, attributes=attributes)
    assert np.std(logit(model.predict(drafts)) - logit(rates)) < 0.2
    assert model.has_seen_text(
        replace(jobs, attributes=attributes.append_column("job_id", pa.repeat("x", JOBS)))
    ).all()
    reasons = "".join(explain(model, drafts.take(slice(0, 50)))["raises"].to_pylist())
    assert EMPLOYER in reasons and REPOST in reasons
    strangers = attributes.drop_columns("employer").append_column(
        "employer", pa.repeat("new", JOBS)
    )
    assert not model.features.records.lifts(replace(jobs, attributes=strangers)).any()


def test_no_job_sees_its_own_clicks_in_a_record(model, window):
    assert "employer" not in [group.name for group in model.features.groups]
    counts = np.column_stack([window.record.views, window.record.clicks, np.full(JOBS, 40)])
    changed = counts.copy()
    changed[0, 1] = 290
    before, after = (
        Records.learn(window.jobs, c, 0.5, 0.3).lifts(window.jobs) for c in (counts, changed)
    )
    assert after[0] == pytest.approx(before[0], abs=1e-5)
    repost = JOBS // 2
    assert after[repost, 0] == pytest.approx(before[repost, 0], abs=1e-5)
    assert after[repost, 1] > before[repost, 1] + 0.5
    employers = window.jobs.employer_groups()
    colleagues = np.setdiff1d(np.flatnonzero(employers == employers[0]), [0, repost])
    assert (after[colleagues, 0] > before[colleagues, 0]).all() and len(colleagues)


def test_a_record_counts_the_ads_that_the_filter_drops(plain_window, settings):
    employers = np.arange(200) % 20
    clicks = np.where(employers == 0, 0, np.random.default_rng(0).poisson(10, 200))
    window = plain_window(100, clicks, employer=[f"firm {n}" for n in employers])
    model = fit_final(window, Penalties({}, LIGHT_SPARSITY), 50, settings).model
    shunned, usual = model.predict(plain_window(1, [0, 0], employer=["firm 0", "new"]).jobs)
    assert shunned < usual / 3


def test_validation_says_what_the_records_are_worth(rounds):
    cv = summarise(rounds)
    assert cv.employer_record.gain > 0.3 and cv.repost_record.gain > 0.3
    assert cv.worth_of_records()[0].count("less error") == 1


def test_validation_gives_the_gain_for_known_and_for_new_employers(rounds):
    cv = summarise(rounds)
    known, new = cv.known_employers, cv.new_employers
    assert known.jobs + new.jobs == sum(one.test_jobs for one in rounds)
    assert known.gain > cv.test_gain > new.gain
    of_known, of_new = cv.gains_by_employer()
    assert of_known.startswith("On ads of known employers") and f"{known.gain:.1%} less" in of_known
    assert of_new.startswith("On ads of new employers") and f"{abs(new.gain):.1%}" in of_new


def test_a_round_that_misjudges_its_employers_has_no_greater_say(window, settings):
    train, valid = window.take(np.arange(250)), window.take(np.arange(250, 300))
    trainer = Trainer.learn(train, settings, np.random.default_rng(0))
    mistaken = replace(trainer, variation=replace(trainer.variation, employer=0.01, reposts=0.01))
    fitted = trainer.fit(trainer.training_examples(), 1.0, LIGHT_SPARSITY)
    right, wrong = (one.held_out_examples(valid).total_loss(fitted) for one in (trainer, mistaken))
    assert wrong == pytest.approx(right)


def test_the_intercept_makes_up_for_what_the_weights_memorise(plain_window, one_round):
    random = np.random.default_rng(0)
    rates = np.repeat(expit(random.normal(-4, 0.8, 250)), 3)
    own_words = [f"a{ad} b{ad} c{ad}" for ad in range(250) for _ in range(3)]
    window = plain_window(5000, random.binomial(5000, rates), title=own_words)
    settings = load_settings(assignments=["training.sigma=1", "features.records=false"])
    cv = summarise([one_round(window, settings).figures])
    unseen = plain_window(1, [0], title=["other words"]).jobs
    with_shift, without = (
        fit_final(window, penalties, 50, settings).model.predict(unseen)[0] / rates.mean()
        for penalties in (cv.penalties, replace(cv.penalties, memorised=0.0))
    )
    assert with_shift / without == pytest.approx(np.exp(0.8**2 / 2), rel=0.05)
    assert without < 0.7 and 0.85 < with_shift < 1.1


def test_rounds_that_each_show_too_little_move_the_penalties_together(rounds):
    path = [
        PathPoint(sparsity=s, nonzero_weights=1, valid_loss_mean=m)
        for s, m in ((1, 9), (0.1, 0), (0.01, 1))
    ]
    losses = tuple(np.log(np.divide(SCALES, 2)) ** 2)
    faint = rounds[0].model_copy(
        update={"valid_loss_by_scale": losses, "path": path, "valid_jobs": 1}
    )
    one, many = summarise([faint]).penalties, summarise([faint] * 30).penalties
    assert (one.scale, one.sparsity) == (pytest.approx(1.15, abs=0.05), LIGHT_SPARSITY)
    assert (many.scale, many.sparsity) == (pytest.approx(1.57, abs=0.05), 0.1)


@pytest.mark.parametrize(("validated", "used"), [(0.5, 1), (1, 1), (1.5, 1.5), (9, 3)])
def test_the_final_model_is_not_scaled_for_what_it_has_measured_itself(
    window, settings, model, validated, used
):
    def sigmas(of):
        return {g.name: g.sigma for g in of.features.groups if not isinstance(g, Records)}

    measured = sigmas(model)
    chosen = Penalties({n: validated * s for n, s in measured.items()}, LIGHT_SPARSITY, scale=3)
    final = fit_final(window, chosen, 50, settings).model
    assert sigmas(final) == pytest.approx({name: used * s for name, s in measured.items()})
