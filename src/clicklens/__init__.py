"""Click-through rates for job ads, and fair recommender evaluation.

The public Python surface is `load_model`, `ClicklensError` and `clicklens.optim.fit_logistic`.
"""

from typing import TYPE_CHECKING, Any

from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from clicklens.serving.scoring import load_model

__all__ = ["ClicklensError", "load_model"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts without the numerical libraries."""
    if name == "load_model":
        from clicklens.serving.scoring import load_model

        return load_model
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
