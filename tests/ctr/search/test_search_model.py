from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

from clicklens.ctr.ad.model.parts import logit_parts
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import unpack
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.model.factor import averaging_shift
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.fitting import SearchFit
from clicklens.ctr.search.training.loss import SeenBinomial
from clicklens.ctr.search.training.summary import _by_age
from clicklens.ctr.search.views import Labels, LoggedViews, Views
from clicklens.ctr.simulator import true_lift


def search(model, ads, rows, query, days_on=1, **context):
    day = model.day + timedelta(days_on)
    return model.predict(ads, Views.of_search(np.array(rows), query, day, context))[0]


def test_it_predicts_later_days_and_wins_clicks(searches, search_model, prepared_ads):
    later, views = searches.later, searches.views_of(searches.later)
    predicted, true = search_model.chances(prepared_ads, views)[0], later["chance"].to_numpy()
    is_new = ~np.isin(views.ad, searches.views_of(searches.earlier).ad)
    assert predicted.sum() / true.sum() == pytest.approx(1, abs=0.06)
    assert predicted[is_new].sum() / true[is_new].sum() == pytest.approx(1, abs=0.12)
    [if_seen] = search_model.chances(prepared_ads, replace(views, position=np.zeros(1, int)))
    best = true_lift(later, later["ctr"], searches.scenario)
    assert true_lift(later, if_seen, searches.scenario) > best / 2


def test_shuffled_clicks_give_every_ad_much_the_same_chance(searches):
    rows = searches.earlier[:20_000]
    shuffled = np.random.default_rng(0).permutation(rows["clicked"].to_numpy())
    rows = rows.drop_columns(["clicked", "position"]).append_column("clicked", [shuffled])
    rows = rows.append_column("position", pa.nulls(len(rows), pa.int32()))
    models = searches.fit(rows, PositionCurve.flat("not logged"))
    ads = models.prepare(searches.jobs_of(searches.table))
    [predicted] = models.search.predict(ads, searches.views_of(searches.later))
    assert predicted.logit.std() < 0.2
    assert predicted.chance.mean() == pytest.approx(shuffled.mean(), rel=0.15)


def test_a_view_scores_alike_alone_in_a_batch_and_from_disk(
    searches, models, search_model, prepared_ads, tmp_path
):
    rows = searches.later[:200].drop_columns("position")
    [together] = search_model.predict(prepared_ads, searches.views_of(rows))
    total = search_model.factors[0].intercept + sum(together.parts.values())
    np.testing.assert_allclose(total, together.logit, rtol=1e-12)
    search_model.save(tmp_path)
    stored = replace(models, search=unpack(tmp_path.joinpath, "search"))
    for at in (0, 57, 199):
        row = rows[at : at + 1].to_pylist()[0]
        own = searches.table.filter(pc.equal(searches.table["job_id"], row["job_id"]))
        views = Views.of_search(np.array([0]), row["query"], row["day"], {"device": row["device"]})
        [alone] = stored.search.predict(stored.prepare(searches.jobs_of(own)), views)
        assert alone.chance[0] == pytest.approx(together.chance[at], rel=1e-12)


def test_fit_age_and_context_move_the_chance_as_they_should(searches, models, search_model):
    new = searches.table[:1].drop_columns("posted_at")
    ads = models.prepare(searches.jobs_of(new.set_column(0, "job_id", [["new"]])))
    title = new["title"][0].as_py()

    def chance(query=title, **options):
        return search(search_model, ads, [0], query, **options).chance[0]

    assert chance() > 1.5 * chance("zymurgy apprentice") > 0
    assert chance() > chance(days_on=15)
    assert chance(device="mobile") < chance() < chance(device="Desktop ")
    assert chance(device="fridge") == chance()


def test_the_age_curve_covers_only_the_ages_that_were_shown(search_model, prepared_ads):
    posted = np.linspace(-40, -8, len(prepared_ads.index)) + search_model.day.toordinal()
    ads = replace(prepared_ads, described=replace(prepared_ads.described, posted=posted))
    views = Views.of_search(np.arange(len(posted)), "nurse", search_model.day, {})
    curve = _by_age(search_model, ads, views, np.ones(1))
    assert curve.values == ["7", "10", "14", "21", "30"]


def test_an_ad_about_which_nothing_is_known_is_ordinary_but_uncertain(
    searches, models, search_model, prepared_ads
):
    nothing = pa.nulls(1, pa.string())
    blank = Jobs.of(pa.table({"job_id": ["?"], "title": nothing, "description": nothing}))
    query = searches.later["query"][0].as_py()
    unknown = search(search_model, models.prepare(blank), [0], query)
    [known] = search_model.predict(prepared_ads, searches.views_of(searches.earlier))
    assert unknown.chance[0] == pytest.approx(np.mean(searches.earlier["ctr"]), rel=0.35)
    assert unknown.deviation[0] > np.quantile(known.deviation, 0.1)


def test_the_employer_and_the_reposts_come_from_the_ad_model(searches, models, prepared_ads):
    fitted = {effects.kind.name for effects in models.search.factors[0].effects}
    assert "job" in fitted and not fitted & {"ad", "column employer"}
    [terms] = prepared_ads.terms
    record = terms.parts[:, terms.part_names.index("own record")]
    of_employer = logit_parts(models.ad, searches.jobs_of(searches.table))[:, 1]
    assert np.corrcoef(terms.parts[:, terms.part_names.index("employer")], of_employer)[0, 1] > 0.99

    def reposted(row):
        job = searches.table[int(row) :][:1].set_column(0, "job_id", [["again"]])
        return models.prepare(searches.jobs_of(job)).terms[0].parts[0]

    best, worst = reposted(record.argmax()), reposted(record.argmin())
    assert (
        best[terms.part_names.index("own record")] > 0 > worst[terms.part_names.index("own record")]
    )


def test_a_place_that_the_logs_never_showed_is_still_near_its_own_jobs(defaults):
    random, towns = np.random.default_rng(0), [f"Town{n}" for n in range(31)]
    nothing = pa.nulls(310, pa.string())
    columns = {"job_id": np.arange(310).astype(str), "state": towns * 10}
    jobs = Jobs.of(pa.table({**columns, "title": nothing, "description": nothing}))
    ad, home = (
        random.choice(np.flatnonzero(np.arange(310) % 31), 6000),
        random.integers(1, 31, 6000),
    )
    home = np.where(random.random(6000) < 0.3, ad % 31, home)
    place = {"location": Labels(home, towns)}
    views = Views(ad, np.full(6000, 740_000), np.zeros(1, int), Labels.one("any"), place)
    clicks = 1.0 * (random.random(6000) < np.where(home == ad % 31, 0.3, 0.1))
    scored = ScoredAds(jobs, ["wording"], np.zeros((310, 1)), np.zeros(310))
    logged = LoggedViews(views, np.ones(6000), clicks)
    model = SearchFit(scored, logged, PositionCurve.flat("not logged"), defaults).model()
    near, far = search(
        model, model.prepare(jobs, scored.parts), [0, 1], "any", location="town0"
    ).chance
    assert (near, far) == pytest.approx((0.3, 0.1), rel=0.25)


def test_a_fit_up_to_one_day_learns_nothing_from_later_clicks(defaults):
    random, titles = np.random.default_rng(0), pa.array([f"job {n % 7}" for n in range(40)])
    jobs = Jobs.of(
        pa.table({"job_id": np.arange(40).astype(str), "title": titles, "description": titles})
    )
    scored = ScoredAds(jobs, ["wording"], np.zeros((40, 1)), np.zeros(40))
    ad, day = np.tile(np.arange(40), 4), 740_000 + np.arange(4).repeat(40)
    views = Views(ad, day, np.zeros(1, int), Labels.one("job"))
    clicks = 1.0 * random.binomial(200, random.uniform(0.02, 0.2, 40)[ad])

    def chances(clicks):
        logged = LoggedViews(views, np.full(160, 200.0), clicks)
        fit = SearchFit(scored, logged, PositionCurve.flat("not logged"), defaults)
        models = fit.model(740_002), fit.model()
        return [
            search(one, one.prepare(jobs, scored.parts), range(40), "job").chance for one in models
        ]

    (trial, final), (same, other) = chances(clicks), chances(np.where(day < 740_003, clicks, 50))
    assert np.array_equal(trial, same) and trial.std() > 0.03
    assert other.mean() > 1.2 * final.mean()


def test_delays_allow_for_the_clicks_that_are_too_new_to_show_them():
    """A fifth of each day's 1,000 clicks apply: half at once, and half two days later."""
    views = Views(np.zeros(4, int), np.arange(1, 5), np.zeros(1, int), Labels.one(None))
    clicks = LoggedViews(views, np.full(4, 1000.0), np.array([200.0, 200, 100, 100]))
    delays = Delays.learn(clicks, by_delay=np.array([400.0, 0, 200]), last_day=4)
    assert delays.arrived(views.day) == pytest.approx([1, 1, 0.5, 0.5])


def test_priors_are_learned_from_jobs_without_text(defaults):
    random, employer = np.random.default_rng(0), np.arange(1200) % 200
    logits = -3 + random.normal(0, 0.6, 200)[employer] + random.normal(0, 0.25, 1200)
    nothing = pa.nulls(1200, pa.string())
    columns = {"job_id": np.arange(1200).astype(str), "employer": employer.astype(str)}
    jobs = Jobs.of(pa.table({**columns, "title": nothing, "description": nothing}))
    views = Views(np.arange(1200), np.full(1200, 740_000), np.zeros(1, int), Labels.one("any"))
    logged = LoggedViews(views, np.full(1200, 500.0), random.binomial(500, expit(logits)) * 1.0)
    scored = ScoredAds(jobs, ["wording"], np.zeros((1200, 1)), np.zeros(1200))
    model = SearchFit(scored, logged, PositionCurve.flat("not logged"), defaults).model()
    sigmas = {effects.kind.name: effects.sigma for effects in model.factors[0].effects}
    assert sigmas["column employer"] == pytest.approx(0.6, rel=0.15)
    own = np.sqrt(sum(sigmas.get(name, 0) ** 2 for name in ("ad", "job", "ad × query")))
    assert own == pytest.approx(0.25, rel=0.25)


def test_the_loss_has_the_slopes_of_its_values():
    loss = SeenBinomial(np.array([5.0, 3, 1]), np.array([0.0, 2, 1]), np.array([0.3, 1, 0.6]))
    logits = np.array([-2.0, 0.5, 3])
    slopes = (loss.values(logits + 1e-6) - loss.values(logits - 1e-6)) / 2e-6
    np.testing.assert_allclose(loss.terms(logits).slopes, slopes, rtol=1e-6)


@pytest.mark.parametrize(("logit", "variance"), [(-4, 0.3), (-2, 1), (0, 1), (1.5, 0.5)])
def test_the_shift_gives_the_mean_chance(logit, variance):
    mean, _ = quad(lambda z: expit(z) * norm.pdf(z, logit, variance**0.5), -15, 15)
    shifted = logit + averaging_shift(np.array(logit), np.array(variance))
    assert expit(shifted) == pytest.approx(mean, rel=0.03)
