"""Principal components by gradient descent, full or stochastic."""

from clicklens.pca.epoch import DivergenceError
from clicklens.pca.fit import Method, PcaFit, fit_pca

__all__ = ["DivergenceError", "Method", "PcaFit", "fit_pca"]
