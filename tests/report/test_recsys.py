"""The conclusion follows the figures, whichever way they fall."""

import numpy as np
import pyarrow as pa
import pytest

from clicklens.recsys.comparison import Bootstrap
from clicklens.recsys.metrics import METRICS
from clicklens.recsys.models import MODELS
from clicklens.recsys.results import SplitSummary, Study
from clicklens.report.recsys.conclusion import conclusion
from clicklens.report.recsys.results import Results


def judged(name):
    return {
        "fit": {"family": MODELS[name].family, "summary": "", "predicts_stars": True},
        "evaluation": {"coverage": 1, "unscored_ratings": 0},
        "per_user_file": "",
    }


def verdict(**levels):
    """Each model has a level over all items and one over tested items, plus noise."""
    random, tables = np.random.default_rng(0), {}
    for name, (everything, tested) in levels.items():
        noise = random.permutation(np.linspace(0, 0.1, 200))
        values = {m.key: noise + (everything if m.candidates == "all" else tested) for m in METRICS}
        tables[name] = [pa.table({"is_cold": [False] * 200, "test_ratings": [1] * 200} | values)]
    bootstrap = Bootstrap(tables, cold=False, resamples=200, seed=0)
    split = dict.fromkeys(SplitSummary.model_fields, 0) | {"method": "random", "tested_users": 200}
    study = Study(
        ratings={"ratings": 0, "users": 200, "items": 0, "lowest": 1, "highest": 5, "notes": []},
        split=split,
        resamples=200,
        models={name: judged(name) for name in levels},
        results=list(bootstrap.results()),
        cold_results=[],
        differences=list(bootstrap.differences()),
    )
    return " ".join(callout.text for callout in conclusion(Results(study), {}))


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
