import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.features import FeatureSet, categories, terms
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.industry_ctr import industry_ctr
from clicklens.ctr.features.query_match import DELTA, LAMBDA, query_match
from clicklens.ctr.features.term_expectation import term_expectation
from clicklens.settings.loading import load_settings


def clicked(*clicks, views=100, **details):
    return [{"job": n, "views": views, "clicks": c, **details} for n, c in enumerate(clicks)]


def unseen(jobs):
    return np.full(len(jobs), EVERY_FOLD)


def test_industry_ctr_is_a_shrunk_mean_without_the_jobs_own_fold(window_of, training_of):
    window = window_of([{"industry": name} for name in "aaabb"], clicked(10, 20, 0, 2, 8))
    measures = industry_ctr(training_of(window))
    as_new = measures.values(window.jobs, unseen(window.jobs))
    assert expit(as_new[0, 0]) == pytest.approx((10 * 0.08 + 0.3) / 13)  # the unclicked job counts
    assert as_new[:, 1].tolist() == [3, 3, 3, 2, 2]
    in_training = measures.values(window.jobs, np.arange(5))
    assert expit(in_training[0, 0]) == pytest.approx((10 * 0.075 + 0.2) / 12)

    stranger = window_of([{"industry": "c"}], clicked(1)).jobs
    [[rate, size]] = measures.values(stranger, unseen(stranger))
    assert (expit(rate), size) == (pytest.approx(0.08), 0)


def test_term_expectation_follows_the_queries_that_hold_a_term(window_of, training_of):
    exposures = [
        {"job": 0, "views": 100, "clicks": 30, "query": "night nurse"},
        {"job": 1, "views": 300, "clicks": 10, "query": "driver"},
    ]
    window = window_of([{"title": "Nurse Manager"}, {"title": "Driver"}], exposures)
    values = term_expectation(training_of(window)).values(window.jobs, unseen(window.jobs))
    lift = (20 + 30) / (20 + 0.25 * 40)
    assert values[0] == pytest.approx([lift + 1, 0.25, (lift + 1) / 2, 0.125])


def test_title_words_stand_in_for_queries(window_of, training_of):
    window = window_of(
        [{"title": t} for t in ("cook", "cook", "clerk", "clerk")], clicked(9, 9, 1, 1)
    )
    values = term_expectation(training_of(window)).values(window.jobs, unseen(window.jobs))
    assert values[:, 0] == pytest.approx([38 / 30, 38 / 30, 22 / 30, 22 / 30])


def test_query_match_equals_the_textbook_formulas(window_of, training_of):
    titles = ["night nurse", "nurse manager", "truck driver", "night porter"]
    bodies = [
        "nurse on night shifts nurse",
        "lead the ward",
        "drive a truck",
        "carry bags at night",
    ]
    traffic = {"night nurse": 50, "nurse": 30, "truck driver jobs": 20, "night shifts": 10}
    exposures = [
        {"job": n, "views": views, "clicks": 1, "query": query}
        for n, (query, views) in enumerate(traffic.items())
    ]
    jobs = [{"title": t, "description": b} for t, b in zip(titles, bodies, strict=True)]
    window = window_of(jobs, exposures)
    values = query_match(training_of(window), 10).values(window.jobs, unseen(window.jobs))

    def per_word(word, text, texts):
        every, own = " ".join(texts).split(), Counter(text.split())
        c, d, mu = own[word], own.total(), len(every) / len(texts)
        p = (every.count(word) + 0.5) / (len(every) + 1)
        idf = math.log((len(texts) + 1) / (sum(word in t.split() for t in texts) + 1))
        smoothed = [
            (1 - LAMBDA) * c / d + LAMBDA * p,
            (c + mu * p) / (d + mu),
            max(c - DELTA, 0) / d + DELTA * len(own) * p / d,
        ]
        return [c, c * idf, *np.log(smoothed)]

    for n, title in enumerate(titles):
        asked = [query for query in traffic if set(query.split()) & set(title.split())]
        by_query = [
            np.mean(
                [per_word(w, title, titles) + per_word(w, bodies[n], bodies) for w in q.split()], 0
            )
            for q in asked
        ]
        expected = np.average(by_query, axis=0, weights=[traffic[query] for query in asked])
        assert values[n] == pytest.approx(expected, rel=1e-5)


def test_classic_unigrams_are_indicators_of_the_commonest_words(window_of, training_of):
    window = window_of(
        [{"title": t} for t in ("a a b", "a b c", "a c", "d b")], clicked(1, 1, 1, 1)
    )
    settings = load_settings(preset="classic", assignments=["features.title_words=2"])
    group = terms.learn("title words", window.jobs, settings.features)
    assert group.terms == ["a", "b"]
    assert group.transform(window.jobs, None).toarray().tolist() == [[1, 1], [1, 1], [1, 0], [0, 1]]


def test_pairs_know_the_ends_of_a_title(window_of, training_of, defaults):
    titles = ["head cook", None, "head cook", "cook", "clerk"]
    window = window_of([{"title": title} for title in titles], clicked(1, 1, 1, 1, 1))
    group = terms.learn("title pairs", window.jobs, defaults.features)
    assert group.columns == [
        "title ends with “cook”",
        "title has “head cook”",
        "title starts with “head”",
    ]
    lengths = np.linalg.norm(group.transform(window.jobs, None).toarray(), axis=1)
    known, unknown = 1 + math.log(5 / 3), 1 + math.log(5)  # "cook" also starts with "cook"
    assert lengths == pytest.approx([1, 0, 1, known / math.hypot(known, unknown), 0])


def test_continuous_columns_are_expanded_scaled_clipped_and_thinned(window_of, training_of):
    class Given:
        names = ("f", "constant", "flag", "twice f")

        def values(self, jobs, folds):
            f = np.append(np.arange(99.0) - 20, 1e4)
            return np.column_stack([f, np.full(100, 0.1), np.arange(100) % 2, 2 * f])

    training = training_of(window_of([{}] * 100, clicked(*[1] * 100)))
    group = Continuous.learn("given", Given(), training.kept)
    assert group.columns == ["f", "flag", "f (log)", "twice f (log)", "f (squared)"]
    matrix = group.transform(training.kept, None)
    assert matrix.max() == 5
    assert matrix[:, 1].tolist() == [-1, 1] * 50


def test_missing_columns_switch_their_groups_off(window_of, training_of, defaults):
    jobs = [{"title": title, "state": "NY"} for title in ("cook", "head cook", "clerk") * 3]
    features = FeatureSet.learn(training_of(window_of(jobs, clicked(*range(1, 10)))), defaults)
    assert features.left_out == {
        "industry CTR": "the jobs have no industry",
        "query match": "the logs have no query",
        "body appearance": "the jobs have no description",
        "body words": "the jobs have no description",
        "body pairs": "the jobs have no description",
        "body stems": "the jobs have no description",
        "industry": "the jobs have no industry",
        "state": "no state sets some jobs apart from the others",
    }


def test_training_and_scoring_use_the_same_columns(board_model, board_window):
    dense, sparse = board_model.features.matrices(board_window.jobs)
    logits = np.hstack([dense, sparse.toarray()]) @ board_model.coef
    scored = board_model.features.logits(board_window.jobs, board_model.coef)
    assert scored == pytest.approx(logits, abs=1e-7)  # the training columns are float32
    assert board_model.features.left_out == {}


def test_a_category_is_the_same_in_any_case(window_of, training_of, defaults):
    states = ["NY", "ny", "Ohio", "OHIO", None]
    window = window_of([{"state": state} for state in states], clicked(1, 1, 1, 1, 1))
    group = categories.learn("state", window.jobs, defaults.features)
    assert group.columns == ["state is “NY”", "state is “OHIO”"]
    others = window_of([{"state": "ohio"}, {"state": "Utah"}], clicked(1, 1)).jobs
    assert group.transform(others, None).toarray().tolist() == [[0, 1], [0, 0]]


def test_a_category_is_known_as_pandas_respells_it(window_of, defaults):
    window = window_of([{"state": s} for s in ["02134", "2", "True"] * 2], clicked(*[1] * 6))
    group = categories.learn("state", window.jobs, defaults.features)
    others = window_of([{"state": s} for s in ("2134.0", "2.0", "1", "2.5")], clicked(1, 1, 1, 1))
    assert group.transform(others.jobs, None).toarray().tolist() == [*np.eye(3).tolist(), [0] * 3]


def test_values_of_a_category_learn_from_the_words_they_share(window_of, defaults):
    states = ["Remote | Ukraine", "Remote | Europe", "Office | Ukraine", None] * 2
    window = window_of([{"state": state} for state in states], clicked(*[1] * 8))
    group = categories.learn_words("state", window.jobs, defaults.features)
    assert group.columns == ["state has “remote”", "state has “ukraine”"]
    new = window_of([{"state": "Peru, remote"}, {}], clicked(1, 1)).jobs
    assert group.transform(new, None).toarray().tolist() == [[1, 0], [0, 0]]
    whole = categories.learn("state", window.jobs, defaults.features)
    assert whole.columns[-1] == "state is not given"
    assert whole.transform(new, None).toarray().tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]
