"""The kernels of the tiled layout, against plain NumPy on the same matrix."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from clicklens.optim import Design, fit_logistic

LAYOUTS = {
    "blocks": lambda ads: Design(ads.dense, ads.sparse),
    "csr": lambda ads: Design.of(ads.matrix),
    "csc": lambda ads: Design.of(ads.matrix.tocsc()),
    "coo": lambda ads: Design.of(scipy.sparse.coo_matrix(ads.matrix)),
    "dense": lambda ads: Design.of(ads.matrix.toarray()),
}


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_kernels_equal_plain_products(make_ads, random, layout, binary):
    ads = make_ads(rows=9001, binary=binary)
    design, matrix = LAYOUTS[layout](ads), ads.matrix.toarray()
    stored, weights = matrix[:, design.order], random.random(len(matrix))
    assert design.shape == matrix.shape

    coef = random.normal(size=69) * (random.random(69) < 0.8)
    assert_allclose(design.logits(coef, 0.5), matrix @ coef + 0.5, atol=1e-12)

    columns = np.flatnonzero(coef)
    assert_allclose(design.column_sums(columns, weights), weights @ stored[:, columns])

    means, spreads = design.moments(weights)
    assert_allclose(means, weights @ stored / weights.sum())
    assert_allclose(spreads, weights @ (stored - means) ** 2)

    rows = np.flatnonzero(weights < 0.1)
    assert_array_equal(design.sample(rows, 30)[:, :-1], stored[rows, :30].T)


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_columns_too_rare_for_tiles_give_the_same_products_and_fit(random, layout):
    rows, width = 140_000, 200_000
    columns = np.column_stack([random.integers(5, size=rows), random.integers(5, width, size=rows)])
    parts = random.random(2 * rows).astype(np.float32), columns.ravel(), 2 * np.arange(rows + 1)
    sparse = scipy.sparse.csr_array(parts, shape=(rows, width))
    dense, weights = random.random((rows, 2), np.float32), random.random(rows)
    design = Design(dense, sparse.asformat(layout))
    matrix = scipy.sparse.hstack([dense, sparse], "csc", float)
    stored, coef = matrix[:, design.order], random.normal(size=width + 2)
    assert design.tiles.starts.size < width

    assert_allclose(design.logits(coef), matrix @ coef, atol=1e-12)
    some = np.flatnonzero(coef > 0)
    assert_allclose(design.column_sums(some, weights), weights @ stored[:, some])
    means, spreads = design.moments(weights)
    assert_allclose(means, weights @ stored / weights.sum())
    assert_allclose(spreads, weights @ stored.power(2) - means**2 * weights.sum())

    labels = random.random(rows) < 0.3
    found = fit_logistic(design, labels, l2=1.0, tol=1e-8)
    errors = expit(matrix @ found.coef + found.intercept) - labels
    assert_allclose(errors @ matrix + found.coef, 0, atol=1e-3)


@pytest.mark.parametrize(("dense_columns", "sparse_columns"), [(0, 60), (9, 0), (0, 0)])
def test_either_block_may_be_empty(make_ads, dense_columns, sparse_columns):
    ads = make_ads()
    dense, sparse = ads.dense[:, :dense_columns], ads.sparse[:, :sparse_columns]
    logits = Design(dense, sparse).logits(np.ones(dense_columns + sparse_columns))
    assert_allclose(logits, dense.sum(axis=1) + sparse.sum(axis=1))


def test_a_design_without_rows_has_no_logits():
    design = Design(np.empty((0, 2)), scipy.sparse.csr_array((0, 3)))
    assert design.logits(np.ones(5)).shape == (0,)


def test_a_cell_given_twice_is_summed_and_the_matrix_left_alone():
    matrix = scipy.sparse.csr_array(([1.0, 1, 1, 1], [1, 0, 1, 1], [0, 3, 4, 4, 4, 4]), (5, 2))
    assert_array_equal(Design.of(matrix).logits([1, 10]), [21, 10, 0, 0, 0])
    assert_array_equal(matrix.indices, [1, 0, 1, 1])


def test_a_fortran_block_is_not_copied_and_ones_are_not_stored(make_ads):
    ads = make_ads()
    dense = np.asfortranarray(ads.dense, np.float32)
    tiles = Design(dense, ads.sparse).tiles
    assert np.shares_memory(tiles.dense, dense)
    assert tiles.rows.nbytes + tiles.values.nbytes == 2 * ads.sparse.nnz


def test_blocks_must_have_the_same_rows():
    with pytest.raises(ValueError, match="3 dense rows do not match 4 sparse ones"):
        Design(np.ones((3, 1)), scipy.sparse.csr_array((4, 1)))
