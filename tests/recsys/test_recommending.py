import numpy as np
import pytest

from clicklens import ClicklensError, load_recommender
from clicklens.recsys.lists import Choice
from clicklens.recsys.models import MODELS
from clicklens.recsys.simulator import GENRES
from clicklens.recsys.training import refit
from clicklens.serving.recommending import FittedRecommender


@pytest.fixture(scope="module", params=["ease", "ials", "hpf", "itemknn", "hybrid"])
def recommender(request, split, fit_model):
    model, _ = fit_model(request.param, split, "hybrid.sweeps=20", "ials.factors=16")
    return FittedRecommender(request.param, model, Choice.of(split.dataset, None))


def share_of_first_genre(frame):
    """The simulator's items 1, 13, 25 and so on are of one genre."""
    return (frame["item"].astype(int) % len(GENRES) == 1).mean()


def test_a_known_user_gets_unrated_items_in_order(recommender, split):
    frame = recommender.recommend(5, top=500)
    known = split.dataset.matrix.per_user[split.dataset.user_number("5")]
    assert len(frame) == 240 - known and frame["score"].is_monotonic_decreasing


def test_a_new_user_and_an_item_get_more_of_their_genre(recommender, split):
    popular = str(1 + len(GENRES) * split.known.per_item[:: len(GENRES)].argmax())
    liked = [1 + len(GENRES) * n for n in range(6)]
    frame = recommender.recommend_new(liked, top=5)
    assert share_of_first_genre(frame) >= 0.4 and not set(frame["item"].astype(int)) & set(liked)
    assert frame.equals(recommender.recommend_new(dict.fromkeys(liked, 5), top=5))
    assert share_of_first_genre(recommender.similar(popular, top=5)) >= 0.6


def test_faults_are_named(split, fit_model, tmp_path):
    recommender = FittedRecommender(
        "ease", fit_model("ease", split)[0], Choice.of(split.dataset, None)
    )
    calls = {
        "no user 'nobody'": lambda: recommender.recommend("nobody"),
        "no item '007'": lambda: recommender.recommend_new([1, "007"]),
        "ratings from 1 to 5": lambda: recommender.recommend_new({1: 50}),
        "at least one item": lambda: recommender.recommend_new([]),
        "at least 1": lambda: recommender.similar(1, top=0),
        "has no recommender": lambda: load_recommender(tmp_path),
    }
    for message, call in calls.items():
        with pytest.raises(ClicklensError, match=message):
            call()


@pytest.mark.parametrize("name", ["hybrid", "hpf", "popularity"])
def test_a_refit_repeats_the_final_fit_from_its_stored_settings(name, split, fit_model):
    changes = "hybrid.sweeps=5", "ials.factors=4", "hpf.factors=4"
    fits = {one: fit_model(one, split, *changes) for one in (name, *MODELS[name].builds_on)}
    settings = {one: record.settings for one, (_, record) in fits.items()}
    again, users = refit(name, settings, split.known, seed=0), np.arange(5)
    assert again.scores(users) == pytest.approx(fits[name][0].scores(users), rel=1e-4, abs=1e-4)
