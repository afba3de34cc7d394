import numpy as np
import pytest

from clicklens.pca.scaling import spreads, swamping


def test_a_spread_skips_gaps_survives_any_size_and_ignores_rounding():
    table = np.array([[np.nan, 1e200, 0.3, 0], [1, 2e200, 0.1 + 0.2, 0], [3, 3e200, 0.3, 0]])
    assert spreads(table, center=True).tolist() == pytest.approx([2**0.5, 1e200, 0, 0], 1e-9, 0)
    assert spreads(table, center=False)[0] == pytest.approx(10**0.5)


@pytest.mark.parametrize(
    ("spread", "columns"),
    [
        ([0.4, 2e4, 300, 0.02], [1]),
        ([2e4, 2e4, 2e4, 1, 1, 1, 1], [0, 1, 2]),
        ([6, *[1] * 9], [0]),
        ([0.83, 0.44, 1.77, 0.76], []),  # four lengths of a flower, all in centimetres
        ([*[5] * 40, *[0.1] * 20], []),  # pictures with a blank border
        ([4, *[1] * 50], []),
        ([1, 1.2, 0, 0, 0], []),
        ([5], []),
    ],
)
def test_columns_swamp_the_rest_only_if_they_are_few_and_far_wider(spread, columns):
    assert swamping(np.array(spread, float), components=2)[0] == columns
