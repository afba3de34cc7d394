import numpy as np
import pytest
from scipy import sparse

from clicklens.ctr.data.record import Counts

VIEWS = np.array([[0, 0], [3, 1], [0, 0], [0, 2], [0, 0]], float)


@pytest.mark.parametrize(
    "rows", [[], [0], [1], [3], [1, 3], [3, 1], [1, 1, 3], [2, 1, 3], [1, 3, 0]]
)
def test_taking_jobs_gives_their_rows(rows):
    counts = Counts(sparse.csr_array(VIEWS), sparse.csr_array(0 * VIEWS))
    taken = counts.take(np.array(rows, int))
    assert taken.views.toarray().tolist() == VIEWS[rows].tolist()
    assert (taken.clicks.shape, taken.clicks.nnz) == ((len(rows), 2), 0)


def test_leaving_out_jobs_without_views_copies_no_counts():
    views = sparse.csr_array(VIEWS)
    assert np.shares_memory(Counts(views, views).take(np.array([1, 3])).views.data, views.data)
