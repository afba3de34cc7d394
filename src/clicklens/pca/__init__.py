"""Principal components by gradient descent, full or stochastic."""

from clicklens.pca.epoch import DivergenceError
from clicklens.pca.fit import Method, Pca, fit_pca

__all__ = ["DivergenceError", "Method", "Pca", "fit_pca"]
