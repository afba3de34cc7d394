"""The conclusion follows the figures, whichever way they fall."""

import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.comparison import Bootstrap
from clicklens.recsys.metrics import NDCG, metrics_for
from clicklens.recsys.models import MODELS
from clicklens.recsys.results import SplitSummary, Study
from clicklens.report.latex import table_latex
from clicklens.report.recsys import recommendations
from clicklens.report.recsys.findings import cautions, findings
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table

METRICS = metrics_for([10, 100], is_implicit=False, is_listed=False)


def judged(name, curve=(0.1,), **fit):
    return {
        "fit": {"family": MODELS[name].family, "summary": "", "predicts_stars": True, **fit},
        "evaluation": {"coverage": 1, "unscored_ratings": 0, "precision_by_length": curve},
        "per_user_file": "",
    }


def compared(blind=(), items=1000, models=None, more=None, validation=None, **levels):
    """Each model has a level over all items and one over tested items, plus noise.

    On validation it has the same levels, unless `validation` gives others.
    """
    random, tables = np.random.default_rng(0), {}
    for name, (everything, tested) in levels.items():
        noise = random.permutation(np.linspace(0, 0.1, 200))
        values = {m.key: noise + (everything if m.candidates == "all" else tested) for m in METRICS}
        tables[name] = [pa.table({"is_cold": [False] * 200, "test_ratings": [1] * 200} | values)]
    bootstrap = Bootstrap(tables, METRICS, cold=False, resamples=200, seed=0)
    split = dict.fromkeys(SplitSummary.model_fields, 0) | {"method": "random", "tested_users": 200}
    study = Study(
        ratings={
            "ratings": 0,
            "users": 200,
            "items": items,
            "lowest": 1,
            "highest": 5,
            "notes": [],
        },
        split=split,
        resamples=200,
        models={
            name: judged(name, tuning={"ranking": ranking, "rmse": rmse})
            for name, (ranking, rmse) in (levels | (validation or {})).items()
        }
        | (models or {}),
        results=list(bootstrap.results()),
        cold_results=[],
        differences=list(bootstrap.differences(blind)),
        metrics=METRICS,
        blind=blind,
        tuning={"budget": 20, "trials": None, "goal": "own"},
        **({"error_of_average": 1} | (more or {})),
    )
    return Results(study)


def verdict(*arguments, **options):
    results = compared(*arguments, **options)
    return " ".join(callout.text for callout in (*findings(results), *cautions(results, {})))


def advice(*arguments, **options):
    """The recommendations, each with its tone and details."""
    callouts = (answer.callout for answer in recommendations(compared(*arguments, **options)))
    return [" ".join([one.tone, one.text, *one.details]) for one in callouts]


def test_the_best_model_is_recommended_and_its_ties_are_named():
    levels = {"pca": (0.701, 0.9), "ease": (0.7, 0.9), "hpf": (0.5, 0.9), "popularity": (0.2, 0.9)}
    lists, _ = advice(**levels)
    assert lists.startswith("good For lists, use pca (finds the main patterns in who chose what).")
    assert "within chance: ease." in lists and "would get 25%." in lists
    assert "favourites" not in lists


def test_validation_chooses_and_the_test_only_gives_the_figures():
    levels = {"pca": (0.7, 0.5), "ccd": (0.5, 0.7)}
    lists, ratings = advice(validation={"pca": (0.1, 0.9), "ccd": (0.2, 0.8)}, **levels)
    assert "use ccd" in lists and "For 55% of users" in lists
    assert "use ccd" in ratings and "off by 0.75" in ratings
    assert all("Clearly better on the test: pca." in text for text in (lists, ratings))
    for text in advice(validation=dict.fromkeys(levels, (None, None)), **levels):
        assert "can be recommended" in text and "no model here was judged on any" in text


def test_a_model_that_is_better_at_finding_favourites_is_named():
    results = compared(pca=(0.7, 0.9), hybrid=(0.5, 0.9))
    other_way = compared(pca=(0.5, 0.9), hybrid=(0.7, 0.9)).study
    mixed = {
        name: [row for row in getattr(results.study, name) if row.relevant != "top"]
        + [row for row in getattr(other_way, name) if row.relevant == "top"]
        for name in ("results", "differences")
    }
    lists = recommendations(Results(results.study.model_copy(update=mixed)))[0].callout
    assert "use pca" in lists.text
    assert "hybrid is better: it finds 75% of them, and pca finds 55%." in lists.details[-2]


def test_a_lead_over_popularity_or_luck_is_claimed_only_if_it_is_sure():
    lists, _ = advice(ease=(0.501, 0.5), popularity=(0.5, 0.5))
    assert lists.startswith("neutral For lists, use ease") and "not clearly better" in lists
    lists, _ = advice(ease=(0.5, 0.5), random=(0.501, 0.5))
    assert lists.startswith("warning For lists, use ease") and "add popularity" in lists
    lists, _ = advice(METRICS, ease=(0.7, 0.5), random=(0.5, 0.5))
    assert lists.startswith("warning No model can be recommended")


def test_a_model_of_ratings_must_beat_guessing_the_average():
    _, ratings = advice(ccd=(0.1, 0.701), bmf=(0.1, 0.7), hpf=(0.5, 2.7))
    assert ratings.startswith("good For predicting ratings, use bmf") and "by 0.75" in ratings
    _, ratings = advice(hpf=(0.5, 2.7), pca=(0.5, 2.5))
    assert "no model can be recommended" in ratings and "add bmf or ccd" in ratings


@pytest.mark.parametrize(
    ("our_lead", "expected"),
    [(0.05, "clearly beat every"), (-0.0105, "win the tie"), (-0.05, "of jobs, use ease")],
)
def test_the_boards_own_lists_stay_unless_clearly_beaten(our_lead, expected):
    """A lead of just over one margin is within chance when there are two rivals."""
    figures = [
        {"model": name, "group": "all", "users": 200, "ndcg": 0.3 - lead, "recall": 0.3 - lead}
        | {"lead_low": lead - margin, "lead_high": lead + margin}
        for name, lead, margin in [
            ("recommend", 0, 0),
            ("ease", our_lead, 0.01),
            ("popularity", 0.2, 0.01),
        ]
    ]
    more = {"forward": {"first_day": "2026-03-06", "length": 10, "figures": figures}}
    (lists,) = advice(more=more, ease=(0.5, 0.5), popularity=(0.2, 0.5))
    assert lists.startswith("good") and expected in lists and "would get 10.0%." in lists
    (lists,) = advice(more=more, ease=(0.2, 0.5), popularity=(0.5, 0.5))
    assert "use the board's own lists" in lists


@pytest.mark.parametrize(
    ("hpf", "catalogue", "order"),
    [
        ((0.7, 0.3), "Poisson factorization clearly ranks", "(ccd) clearly orders"),
        ((0.3, 0.7), "(ccd) clearly ranks", "Poisson factorization clearly orders"),
        ((0.501, 0.501), "Neither family clearly ranks", "neither family clearly orders"),
    ],
)
def test_a_family_wins_only_by_a_sure_lead(hpf, catalogue, order):
    text = verdict(hpf=hpf, ccd=(0.5, 0.5))
    assert catalogue in text
    assert order in text


@pytest.mark.parametrize(
    ("hybrid", "expected"),
    [
        ((0.8, 0.8), "With one score"),
        ((0.8, 0.701), "no clear lead on ccd"),
        ((0.6, 0.8), "but has no clear lead on hpf"),
        ((0.6, 0.6), "nor on ccd"),
    ],
)
def test_the_hybrid_is_credited_only_with_what_it_wins(hybrid, expected):
    assert expected in verdict(hpf=(0.7, 0.3), ccd=(0.3, 0.7), hybrid=hybrid)


def test_leaders_that_cannot_be_told_apart_are_named_together():
    text = verdict(pca=(0.7, 0.2), ease=(0.701, 0.6), random=(0.1, 0.4))
    assert "catalogue: ease and pca (too close to tell)." in text
    assert "rated items: ease." in text
    assert "the rating: pca." in text  # the lowest RMSE


def test_a_metric_that_cannot_tell_models_apart_names_no_winner():
    blind = [NDCG, *(m for m in METRICS if m.k == 100 and m.name in ("precision", "recall"))]
    text = verdict(blind, items=60, hpf=(0.7, 0.3), ccd=(0.3, 0.7))
    assert "Best at finding top-rated items for a list of 10: hpf." in text
    assert "in the catalogue" not in text and "rated items: ccd" not in text
    assert "name no winner: NDCG over tested items; Precision at 100" in text


def test_equal_models_have_no_winner():
    assert "Best at" not in verdict(pca=(0.5, 0.5), ease=(0.5, 0.5))


def test_the_lengths_at_which_the_hybrid_loses_are_named():
    curves = {"hybrid": [1, 1, 3, 2, 1], "hpf": [2] * 5}
    models = {name: judged(name, curve) for name, curve in curves.items()}
    text = verdict(models=models, hpf=(0.7, 0.3), ccd=(0.3, 0.7), hybrid=(0.8, 0.8))
    assert "below hpf's for lists of 1 to 2, 5." in text


def test_untuned_models_and_settings_at_an_edge_are_named():
    models = {
        "hpf": judged("hpf", tuning={"state": "not tuned"}),
        "ccd": judged(
            "ccd", tuning={"state": "cut short", "edges": ["factors"]}, settings={"factors": 160}
        ),
    }
    text = verdict(models=models, hpf=(0.7, 0.3), ccd=(0.3, 0.7))
    assert "Not tuned, and so perhaps underrated: hpf." in text
    assert "ccd was cut short by the budget of 20 s" in text
    assert "tuning tried: ccd.factors = 160." in text


def test_latex_keeps_text_as_text():
    table = Table(
        "A & B", [Column("Model"), Column("P_1", ".2f")], [[r"\input{x}%", 0.5], ["b", None]]
    )
    lines = table_latex(table).splitlines()
    assert r"\caption{A \& B.}" in lines and r"\begin{tabular}{lr}" in lines
    assert lines[-5:-3] == [r"\textbackslash{}input\{x\}\% & 0.50 \\", r"b & -- \\"]
