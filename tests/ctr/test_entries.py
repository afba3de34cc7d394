import numpy as np
import pytest

from clicklens.ctr.entries import Entries


@pytest.mark.parametrize("longest", [1, 5, 4_000])
def test_counting_against_a_dense_matrix(longest):
    random = np.random.default_rng(0)
    lengths = random.integers(longest, size=40)
    columns = random.integers(-1, 7, size=lengths.sum())
    dense = np.zeros((40, 8))
    np.add.at(dense, (np.arange(40).repeat(lengths), columns), 1)
    entries, dense, weights = (
        Entries.counting(np.append(0, lengths.cumsum()), columns, 7),
        dense[:, :7],
        random.random((7, 2)),
    )
    assert len(entries.values) == np.count_nonzero(dense)
    assert entries.matrix().toarray().tolist() == dense.tolist()
    assert entries @ weights == pytest.approx(dense @ weights)
    assert entries @ weights[:, 0] == pytest.approx(dense @ weights[:, 0])
