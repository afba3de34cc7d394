"""Click-through rates for job ads, and fair recommender evaluation.

The public Python surface is `load_model`, `load_ranker`, `ClicklensError` and
`clicklens.optim.fit_logistic`.
"""

from typing import TYPE_CHECKING, Any

from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from clicklens.serving.loading import load_model, load_ranker

__all__ = ["ClicklensError", "load_model", "load_ranker"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts without the numerical libraries."""
    if name in ("load_model", "load_ranker"):
        from clicklens.serving import loading

        return getattr(loading, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
