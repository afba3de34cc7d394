import numpy as np
import pytest

from clicklens.ctr.features import FeatureSet
from clicklens.ctr.features.review import ColumnReview
from clicklens.settings.loading import load_settings


@pytest.fixture(scope="module")
def review(plain_window, training_of):
    random = np.random.default_rng(0)
    views, pay = random.integers(5, 200, 400), random.integers(20, 900, 400) * 100
    clicks = random.binomial(views, random.beta(1, 20, 400))
    window = plain_window(
        views,
        clicks,
        Pay=[f"${n:,} a year" if n > 10_000 else "Competitive" for n in pay],
        applies=clicks + random.poisson(1, 400),
        was_clicked=clicks > 0,
        remote=clicks > 0,
        shift=random.choice(["day", "night"], 400),
        tags=[f"Remote work in Europe | {n} years" for n in random.integers(30, size=400)],
        gehalt=[f"{n / 1000:.3f}" for n in pay],
    )

    def of(*assignments):
        settings = load_settings(assignments=[f"features.{one}" for one in assignments])
        features = FeatureSet.learn(training_of(window), settings)
        return ColumnReview.of(window, features, settings.features)

    of.unreadable = (pay <= 10_000).sum()
    return of


def test_unused_columns_are_listed_with_their_settings(review):
    found = review("categories=[shift, remote]")
    assert (
        ": applies (features.numbers), gehalt (features.numbers), "
        "tags (features.categories), was_clicked (features.categories)."
    ) in found.notes[0]
    assert found.warnings == []


def test_what_cannot_be_read_is_counted(review):
    found = review("numbers=[pay]")
    assert "Pay" not in found.notes[0] and found.warnings == []
    assert found.notes[1].startswith(f"pay: {review.unreadable} of 400 values could not be read")
    assert "“Competitive”" in found.notes[1]


@pytest.mark.parametrize(
    ("assignment", "warning"),
    [
        ("categories=[pay]", "move it to features.numbers"),
        ("numbers=[applies]", "applies seems to give the outcome away"),
        ("categories=[was_clicked]", "was_clicked seems to give the outcome away"),
        ("numbers=[gehalt]", "set decimal_mark"),
    ],
)
def test_a_doubtful_column_draws_a_warning(review, assignment, warning):
    [found] = review(assignment).warnings
    assert warning in found
