from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from benchmarks.windows import window_of_tables
from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.data.record import Counts
from clicklens.ctr.search.training.results import Relative
from clicklens.ctr.simulator import Scenario, simulate
from clicklens.report.daily import effects, findings
from clicklens.report.daily.findings import Findings
from clicklens.settings.loading import load_settings

IDLE_WORDS = [f"{first}o{last}" for first in "bdfgkl" for last in "mnprtvz"]


@pytest.fixture(scope="module")
def planted():
    """A model of jobs whose CTR one title word doubles, another halves, and "!" raises."""
    board = simulate(Scenario(days=1, jobs=600, mean_views=300, positions=False))
    rng = np.random.default_rng(0)
    words = rng.choice(["super", "awful", "usual", "plain", "other"], len(board.jobs))
    shouts = rng.integers(2, size=len(words))
    idle = rng.choice(IDLE_WORDS, len(words))
    parts = zip(words, idle, shouts, strict=True)
    tails = {"awful": "night shift"}
    titles = pa.array(
        [f"a {word} {tails.get(word, 'daily tasks')} {other}{'!' * n}" for word, other, n in parts]
    )
    jobs = board.jobs.set_column(board.jobs.column_names.index("title"), "title", titles)
    lift = np.select([words == "super", words == "awful"], [2.0, 0.5], 1.0) * 1.5**shouts
    exposures = board.exposures.to_pandas()
    rates = exposures["job_id"].map(dict(zip(jobs["job_id"].to_pylist(), 0.03 * lift, strict=True)))
    exposures["clicks"] = rng.binomial(exposures["views"], rates)

    settings = load_settings()
    window = window_of_tables(jobs, pa.table(exposures), settings.filter)
    model = fit_final(window, Penalties({}, 0.15), 100.0, settings).model
    return model, window, words


def test_planted_effects_come_out_on_top_with_their_signs(planted):
    model, window, words = planted
    found = Findings.of(model, None, window)
    worst, *_, best = sorted(found.words, key=lambda effect: effect.change)
    assert worst.label == "The title has “awful night” and “shift”"
    assert best.label == "The title has “super”"
    assert worst.change < 0 < best.change and worst.evidence == best.evidence == "strong"
    assert -0.55 < worst.change < -0.3  # three words that always come together are not split up
    assert best.jobs == np.sum(words == "super")
    assert "exclamation marks" in max(found.properties, key=lambda effect: effect.change).label
    callout = found.callout()
    assert callout.text.startswith("What matters most for a click here: the ad's wording")
    assert "“super” (+" in callout.details[0] and "“shift” (-" in callout.details[1]


def test_words_without_an_effect_are_not_called_strong(planted):
    model, window, _ = planted
    labels = {f"The title has “{word}”" for word in IDLE_WORDS}
    marks = [e.evidence for e in Findings.of(model, None, window).words if e.label in labels]
    assert len(marks) > 10 and "strong" not in marks and marks.count("fair") <= 2


def test_the_same_effect_is_less_sure_in_fewer_ads(planted):
    model, window, words = planted
    rows = [*np.flatnonzero(words == "awful")[:3], *np.flatnonzero(words != "awful")]
    few, many = (
        next(one for one in Findings.of(model, None, some).words if "“awful night" in one.label)
        for some in (window.take(np.sort(rows)), window)
    )
    assert few.jobs == 3 and few.error > 4 * many.error


def test_the_sample_holds_the_viewed_ads_of_a_board_that_shows_few(planted, monkeypatch):
    model, window, words = planted
    is_shown = (words == "awful")[:, None]
    by_day, by_position = (
        Counts(*(sparse.csr_array(one.toarray() * is_shown) for one in (own.views, own.clicks)))
        for own in (window.record.by_day, window.record.by_position)
    )
    record = replace(window.record, by_day=by_day, by_position=by_position)
    monkeypatch.setattr(findings, "_SAMPLE", 200)
    found = Findings.of(model, None, replace(window, record=record))
    assert [one.jobs for one in found.words if "“awful night" in one.label] == [is_shown.sum()]


def test_age_is_compared_with_the_ages_that_the_board_has(planted, monkeypatch):
    model, window, _ = planted
    monkeypatch.setattr(effects, "posting_days", lambda jobs: np.ones(len(jobs)))  # all are ancient
    by_age = Relative(name="age", values=["0", "30", "60"], factors=[1.5, 1, 0.9])
    [old] = effects.Effects(model, window).of_age(by_age)
    assert old.change == pytest.approx(0, abs=1e-6)


def test_a_model_without_weights_finds_nothing(planted):
    model, window, _ = planted
    found = Findings.of(replace(model, coef=model.coef * 0), None, window)
    assert found.words == found.properties == []
    assert "do not show yet" in found.callout().text
