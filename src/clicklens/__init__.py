"""Click-through rates for job ads, and fair recommender evaluation.

The public Python surface is `load_model`, `ClicklensError` and `clicklens.optim.fit_logistic`.
"""

from clicklens.errors import ClicklensError

__all__ = ["ClicklensError"]
__version__ = "0.1.0"
