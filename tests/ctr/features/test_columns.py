import numpy as np
import pytest

from clicklens.ctr.ad.training.final import fit_final
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.features.columns import JobColumns, job_columns
from clicklens.serving.scoring import Model, Scorer
from clicklens.settings.loading import load_settings


@pytest.fixture(scope="module")
def window(plain_window):
    random = np.random.default_rng(0)
    pay, is_remote = random.integers(30, 90, 300) * 1000, random.random(300) < 0.5
    return plain_window(
        200,
        random.binomial(200, pay / 1e6 * (1 + is_remote)),
        salary_min=pay,
        is_remote=is_remote,
        City=random.choice(["Austin", "Boston"], 300),
        applies=random.integers(9, size=300),
    )


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("seed=0", (["salary_min"], ["industry", "state", "City", "is_remote"], ["state", "City"])),
        ("usual_columns=false", ([], ["industry", "state"], ["state"])),
        (
            "features.categories=[Salary Min, city]",
            ([], ["Salary Min", "city", "is_remote"], ["city"]),
        ),
    ],
)
def test_usual_columns_join_the_named_ones(window, assignment, expected):
    assert job_columns(window.jobs, load_settings(assignments=[assignment])) == JobColumns(
        *expected
    )


def test_later_jobs_are_read_under_the_same_headers_or_score_without_them(window, defaults):
    model = Model("v", Scorer(fit_final(window, Penalties({}, 0.01), 50, defaults).model, defaults))
    jobs = [
        {"title": "", "Salary Min": pay, "isRemote": is_remote, "city": "Austin"}
        for pay, is_remote in ((40_000, False), (80_000, False), (80_000, True))
    ]
    assert model.predict(jobs) == pytest.approx([0.04, 0.08, 0.16], rel=0.15)
    with pytest.warns(UserWarning, match="trained with salary_min"):
        assert model.predict([{"title": ""}]) == pytest.approx([0.085], rel=0.2)
