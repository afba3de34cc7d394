"""The plain algorithms against the sheet's lines, and tables with missing cells."""

import itertools

import numpy as np
import pytest

from clicklens.errors import ClicklensError
from clicklens.pca import fit_pca, plain
from clicklens.pca.plain import fit_plain_pca

TABLE = np.random.default_rng(1).normal(size=(9, 5))


def algorithm_1(x, z, v, eta):
    for i, j, k in itertools.product(range(len(x)), range(x.shape[1]), range(len(v))):
        error = x[i, j] - z[i] @ v[:, j]
        v[k, j] -= eta * -2 * error * z[i, k]
        z[i, k] -= eta * -2 * error * v[k, j]


def algorithm_2(x, z, v, eta):
    for i, j, k in itertools.product(range(len(x)), range(x.shape[1]), range(len(v))):
        v[k, j] -= eta * (-2 * z.T @ (x - z @ v))[k, j]
        z[i, k] -= eta * (-2 * (x - z @ v) @ v.T)[i, k]


@pytest.mark.parametrize(("method", "epoch"), [("sgd", algorithm_1), ("gd", algorithm_2)])
def test_every_epoch_is_that_of_the_sheet(method, epoch, monkeypatch):
    monkeypatch.setattr(plain, "_WORK_AT_ONCE", 500)
    random = np.random.default_rng(3)
    z, v = random.normal(0, 0.1, (9, 3)), random.normal(0, 0.1, (3, 5))
    for epochs in range(1, 13):
        epoch(TABLE, z, v, 0.03)
        fit = fit_plain_pca(
            TABLE, 3, method=method, learning_rate=0.03, epochs=epochs, center=False, seed=3
        )
        assert fit.end[0] == pytest.approx(z, abs=1e-12) and fit.end[1] == pytest.approx(
            v, abs=1e-12
        )
        assert (fit.pca.epochs, fit.pca.loss) == (
            epochs,
            pytest.approx(np.sum((TABLE - z @ v) ** 2)),
        )
        assert fit.pca.scores @ fit.pca.components == pytest.approx(z @ v)


@pytest.mark.parametrize("method", ["sgd", "gd"])
def test_a_smaller_rate_needs_more_epochs_and_a_large_one_diverges(method):
    fit = fit_plain_pca(TABLE, 2, method=method, learning_rate=0.005, epochs=2000)
    slow, quick = (
        np.argmax(np.array(fit.losses_by_rate[rate]) < 1.1 * fit.optimum)
        for rate in (0.0005, 0.005)
    )
    assert 7 < slow / quick < 13
    with pytest.raises(ClicklensError, match=r"diverged in epoch \d+: the learning rate 5 "):
        fit_plain_pca(TABLE, 2, method=method, learning_rate=5, epochs=50)


@pytest.fixture
def whole():
    random = np.random.default_rng(0)
    return random.normal(size=(120, 3)) @ random.normal(size=(3, 20)) + 5 * random.normal(size=20)


def with_gaps(table):
    return np.where(np.random.default_rng(1).random(table.shape) < 0.3, np.nan, table)


def test_sgd_recovers_the_missing_cells_of_a_table_of_low_rank(whole):
    fit = fit_pca(with_gaps(whole), 3, method="sgd")
    assert fit.converged and fit.mean == pytest.approx(whole.mean(axis=0), abs=1e-6)
    assert fit.mean + fit.scores @ fit.components == pytest.approx(whole, abs=1e-6)
    with pytest.raises(ClicklensError, match="Only the method sgd"):
        fit_pca(with_gaps(whole), 3, method="gd")


def test_plain_sgd_passes_over_missing_cells(whole):
    fit = fit_plain_pca(with_gaps(whole), 4, method="sgd", learning_rate=0.01, epochs=200).pca
    assert fit.mean + fit.scores @ fit.components == pytest.approx(whole, abs=0.2)


def test_new_rows_are_projected_with_or_without_gaps(whole):
    fit, new = fit_pca(whole[:100], 3), whole[100:]
    assert fit.project(whole[:100]) == pytest.approx(fit.scores)
    assert fit.mean + fit.project(with_gaps(new)) @ fit.components == pytest.approx(new)
    assert fit.project([np.nan] * 20).tolist() == [[0, 0, 0]]
