"""Click-through rates for job ads, and fair recommender evaluation.

The public Python surface is `load_model`, `load_ranker`, `load_recommender`, `ClicklensError` and
`clicklens.optim.fit_logistic`.
"""

from typing import TYPE_CHECKING, Any

from clicklens.errors import ClicklensError

if TYPE_CHECKING:
    from clicklens.serving.loading import load_model, load_ranker
    from clicklens.serving.recommending import load_recommender

__all__ = ["ClicklensError", "load_model", "load_ranker", "load_recommender"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts without the numerical libraries."""
    if name in ("load_model", "load_ranker"):
        from clicklens.serving import loading

        return getattr(loading, name)
    if name == "load_recommender":
        from clicklens.serving.recommending import load_recommender

        return load_recommender
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
