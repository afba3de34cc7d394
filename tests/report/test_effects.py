from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.simulator import Scenario, simulate
from clicklens.report.daily.effects import measure_effects
from clicklens.settings.loading import load_settings


@pytest.fixture(scope="module")
def planted():
    """A model of jobs whose CTR one title word doubles, another halves, and "!" raises."""
    board = simulate(Scenario(days=1, jobs=600, mean_views=300, positions=False))
    rng = np.random.default_rng(0)
    words = rng.choice(["super", "awful", "usual", "plain", "other"], len(board.jobs))
    shouts = rng.integers(2, size=len(words))
    titles = pa.array([f"a {word} job{'!' * n}" for word, n in zip(words, shouts, strict=True)])
    jobs = board.jobs.set_column(board.jobs.column_names.index("title"), "title", titles)
    lift = np.select([words == "super", words == "awful"], [2.0, 0.5], 1.0) * 1.5**shouts
    exposures = board.exposures.to_pandas()
    rates = exposures["job_id"].map(dict(zip(jobs["job_id"].to_pylist(), 0.03 * lift, strict=True)))
    exposures["clicks"] = rng.binomial(exposures["views"], rates)

    settings = load_settings()
    window = window_of_tables(jobs, pa.table(exposures), settings.filter)
    model = fit_final(window, Penalties({}, 0.15), 100.0, settings)
    return model, window.jobs, words


def test_planted_effects_come_out_on_top_with_their_signs(planted):
    model, jobs, words = planted
    of_words, of_others = measure_effects(model, jobs)
    ranked = sorted(of_words, key=lambda effect: effect.logit)
    assert (ranked[0].label, ranked[-1].label) == ("title has “awful”", "title has “super”")
    assert ranked[0].logit < 0 < ranked[-1].logit
    assert ranked[-1].jobs == np.sum(words == "super")
    assert max(of_others, key=lambda effect: effect.logit).feature == "title exclamation marks"


def test_groups_without_a_weight_have_no_effect(planted):
    model, jobs, _ = planted
    assert measure_effects(replace(model, coef=model.coef * 0), jobs) == ([], [])
