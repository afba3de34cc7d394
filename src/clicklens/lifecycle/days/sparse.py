"""A sparse board: many ads with a few views each, so that too few pass the filter.

The filter's result is reported as it is. The models then learn from every ad that was viewed.
"""

from dataclasses import replace

from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel


def is_sparse(context: Context, funnel: Funnel) -> bool:
    """A filter that the user has set is obeyed, and so is that of the classic method."""
    settings = context.settings
    return (
        funnel.jobs_kept < settings.filter.min_jobs <= funnel.jobs_seen
        and settings.search.enabled
        and funnel.clicks >= settings.search.min_clicks
        and not any(map(context.is_chosen, ["filter.min_views", "filter.min_clicks"]))
    )


def without_filter(context: Context) -> Context:
    rules = context.settings.filter.model_copy(update={"min_clicks": 0, "min_views": 1})
    return replace(context, settings=context.settings.model_copy(update={"filter": rules}))
