import numpy as np
import pytest

from clicklens.errors import ClicklensError
from clicklens.recsys.own_model import OwnModel


@pytest.fixture
def own(tmp_path, monkeypatch, split):
    """Fit a class whose `scores` returns the given expression."""
    monkeypatch.syspath_prepend(tmp_path)

    def train(expression):
        (tmp_path / f"{tmp_path.name}.py").write_text(
            "import numpy as np\n"
            "class Mine:\n"
            "    def fit(self, ratings): self.table = ratings.toarray()\n"
            f"    def scores(self, users): return {expression}\n"
        )
        return OwnModel.train(f"{tmp_path.name}:Mine", split.known, seed=0)[0]

    return train


def test_it_sees_the_training_and_validation_ratings_alone(own, split):
    assert np.array_equal(
        own("self.table[users]").scores(np.arange(300)), split.known.csr.toarray()
    )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("self.table", r"must have the shape \(2, 240\)"),
        ("self.table[users] * np.nan", "NaN or infinite"),
        ("1 / 0", r"Mine: ZeroDivisionError: division by zero \(.*, line 4\)"),
    ],
)
def test_its_faults_are_named(own, expression, message):
    with pytest.raises(ClicklensError, match=message):
        own(expression).scores(np.arange(2))
