"""The model against simulated truth, and against leaks."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.special import logit

from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.model.explanation import contributions, explain
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.training.trainer import Trainer
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.ad.validation.splits import reshuffled_split
from clicklens.ctr.ad.validation.summary import summarise
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.features.industry_ctr import industry_ctr
from clicklens.ctr.features.term_expectation import term_expectation
from clicklens.ctr.simulator import Scenario, simulate, unseen_jobs
from clicklens.settings.loading import load_settings


def trained_on(scenario, *assignments):
    settings, board = load_settings(assignments=assignments), simulate(scenario)
    window = window_of_tables(board.jobs, board.exposures, settings.filter)
    return window, fit_final(window, Penalties({}, 0.1), 100, settings).model


def predicted_over_true(model, scenario):
    jobs = unseen_jobs(scenario, 5000)
    return model.predict(Jobs.of(jobs)).sum() / jobs["ctr"].to_numpy().sum()


THIN = Scenario(days=1, jobs=20_000, mean_views=8, mean_ctr=0.023, positions=False)


@pytest.mark.parametrize("min_clicks", [1, 0])
def test_unseen_jobs_are_calibrated_although_the_filter_drops_most_jobs(min_clicks):
    window, model = trained_on(THIN, f"filter.min_clicks={min_clicks}")
    assert window.is_kept.mean() < (0.2 if min_clicks else 0.8)
    assert 0.9 < predicted_over_true(model, THIN) < 1.1


def test_a_sparse_board_without_the_filter_gets_a_calm_and_calibrated_model(one_round):
    settings = load_settings(assignments=["filter.min_clicks=0", "filter.min_views=1"])
    jobs, random = unseen_jobs(THIN, 7000), np.random.default_rng(0)
    ctr, views = jobs["ctr"].to_numpy(), random.integers(1, 5, 5000)
    exposures = {
        "day": pa.repeat(date(2026, 3, 1), 5000),
        "job_id": jobs["job_id"][:5000],
        "position": pa.nulls(5000, pa.int32()),
        "query": pa.nulls(5000, pa.string()),
        "views": views,
        "clicks": random.binomial(views, ctr[:5000]),
    }
    window = window_of_tables(jobs[:5000], pa.table(exposures), settings.filter)
    cv = summarise([one_round(window, settings).figures])
    predicted = fit_final(window, cv.penalties, cv.strength, settings).model.predict(
        Jobs.of(jobs[5000:])
    )
    assert predicted.mean() == pytest.approx(window.record.clicks.sum() / views.sum(), rel=0.1)
    assert logit(predicted).std() < logit(ctr).std()
    truth = ctr[5000:]
    assert np.std(predicted - truth) < truth.std()


def test_the_truncated_loss_is_what_makes_the_click_filter_safe():
    def overestimate(loss):
        _, model = trained_on(THIN, f"training.loss={loss}", "training.refit_intercept=false")
        return predicted_over_true(model, THIN)

    assert overestimate("truncated") < 1.25 < 2 < overestimate("binomial")


def test_positions_are_told_from_quality():
    scenario = Scenario(days=7, jobs=8000)
    _, model = trained_on(scenario)
    assert model.position.seen == pytest.approx(np.array(scenario.position_curve), rel=0.1)
    assert 0.9 < predicted_over_true(model, scenario) < 1.1


def test_new_jobs_are_scored_at_the_current_level():
    scenario = Scenario(days=20, jobs=1500, drift=0.04)
    assert 0.88 < predicted_over_true(trained_on(scenario)[1], scenario) < 1.1
    assert predicted_over_true(trained_on(scenario, "training.level=false")[1], scenario) < 0.8


def test_a_steady_board_has_a_flat_level(board_model):
    assert np.abs(board_model.level.shifts).max() < 0.03


def test_shuffled_labels_gain_nothing(board_window, defaults, one_round):
    def gain(window):
        return summarise([one_round(window, defaults, seed).figures for seed in range(4)]).test_gain

    strangers = board_window.jobs.take(np.random.default_rng(0).permutation(len(board_window)))
    assert gain(board_window) > 0.1
    assert abs(gain(replace(board_window, jobs=strangers))) < 0.03


def test_a_test_jobs_clicks_change_nothing_that_is_learned(board_window, defaults, one_round):
    before = one_round(board_window, defaults)
    is_test = np.zeros(len(board_window), bool)
    is_test[reshuffled_split(board_window, defaults.cv, np.random.default_rng(0)).test] = True

    def all_clicked(counts):
        clicks = counts.clicks.maximum(sparse.diags_array(1.0 * is_test) @ counts.views)
        return Counts(counts.views, clicks.sorted_indices())

    record = board_window.record
    changed = {
        name: all_clicked(getattr(record, name)) for name in ("by_day", "by_position", "by_query")
    }
    after = one_round(replace(board_window, record=replace(record, **changed)), defaults)
    assert after.figures.test_kl_mean > 10 * before.figures.test_kl_mean
    (dense, terms), (dense_after, terms_after) = (
        done.model.features.matrices(board_window.jobs) for done in (before, after)
    )
    assert np.array_equal(dense, dense_after) and (terms != terms_after).nnz == 0
    assert np.array_equal(
        before.model.predict(board_window.jobs), after.model.predict(board_window.jobs)
    )


def test_a_training_job_never_sees_its_employers_clicks(board_window, defaults):
    window = board_window.viewed()
    training = Trainer.learn(window, defaults, np.random.default_rng(0)).training
    employers = window.jobs.employer_groups()
    is_own = employers == np.bincount(employers).argmax()
    keep, record = sparse.diags_array(1.0 * ~is_own), window.record
    silenced = {
        name: Counts(counts.views, keep @ counts.clicks)
        for name, counts in (("by_day", record.by_day), ("by_query", record.by_query))
    }
    changed = replace(training, window=replace(window, record=replace(record, **silenced)))
    for learn in (industry_ctr, term_expectation):
        before, after = (learn(t).values(window.jobs, t.folds.of_job) for t in (training, changed))
        assert np.array_equal(before[is_own], after[is_own])
        assert not np.allclose(before[~is_own], after[~is_own])


def test_a_jobs_score_does_not_depend_on_its_company(board, board_model):
    together = board_model.predict(Jobs.of(board.jobs[:50]))
    alone = [board_model.predict(Jobs.of(board.jobs[n : n + 1]))[0] for n in (0, 17, 49)]
    assert alone == pytest.approx(together[[0, 17, 49]], rel=1e-9)


def test_strange_jobs_get_finite_scores(board_model):
    jobs = {
        "title": ["", None, "=cmd()", "看護師", "nurse " * 5000],
        "description": [None, "", "<br>", "x", "!" * 200_000],
        "industry": ["Spaceflight", None, "", None, None],
    }
    ctr = board_model.predict(Jobs.of(pa.table(jobs)))
    assert ((ctr > 1e-4) & (ctr < 0.9)).all()
    assert board_model.predict(Jobs.of(pa.table(jobs)[:0])).shape == (0,)


def test_contributions_add_up_to_the_logit(board, board_model):
    jobs = Jobs.of(board.jobs[:200])
    logits = logit(board_model.predict(jobs))
    parts = contributions(board_model, jobs)
    assert board_model.baseline + parts.values.sum(axis=1) == pytest.approx(logits, abs=1e-6)
    assert not any("letters “" in label for label in parts.labels)
    for row, expected in zip(explain(board_model, jobs).to_pylist(), logits, strict=True):
        named = json.loads(row["contributions"])
        assert sum(named.values()) == pytest.approx(expected, abs=1e-6)
        assert row["raises"].startswith(max(list(named)[1:-1], key=named.get))


def test_the_search_leaves_its_defaults_on_evidence(window_of, defaults, one_round):
    random = np.random.default_rng(0)
    effects = random.normal(0, 1.5, 40)
    picks = random.integers(0, 40, 400)
    clicks = random.binomial(500, 1 / (1 + np.exp(3 - effects[picks])))
    window = window_of(
        [{"state": f"s{pick}"} for pick in picks],
        [{"job": n, "views": 500, "clicks": int(c)} for n, c in enumerate(clicks)],
    )
    figures = one_round(window, defaults).figures
    assert figures.penalties.sigmas["state"] > 1
    assert figures.test_gain > 0.9
    assert figures.path[0].nonzero_weights <= 1 < figures.path[-1].nonzero_weights


def test_a_board_of_one_employer_still_has_a_level(defaults):
    board = simulate(Scenario(days=10, jobs=500, drift=0.1))
    at = board.jobs.schema.get_field_index("employer")
    jobs = board.jobs.set_column(at, "employer", pa.repeat("Acme", len(board.jobs)))
    window = window_of_tables(jobs, board.exposures, defaults.filter).viewed()
    shifts = Trainer.learn(window, defaults, np.random.default_rng(0)).level.shifts
    assert shifts[-1] - shifts[0] > 0.4
