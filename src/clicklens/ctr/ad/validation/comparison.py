"""Two models on the same jobs."""

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.validation.divergence import Observed
from clicklens.ctr.arrays import Ints
from clicklens.ctr.data.window import Window
from clicklens.ctr.estimates import Estimate, cluster_ids, numbered, ratio_of_sums
from clicklens.settings import Settings

_LEAST_DIVERGENCE = 1e-12


def excess_divergence(
    candidate: AdModel, rival: AdModel, window: Window, rows: Ints, settings: Settings
) -> Estimate:
    """The candidate's divergence on these rows over its rival's, less one.

    Each model is judged with its own position curve, which its rates are relative to.
    """
    unseen = window.take(rows)
    ours, theirs = (
        Observed.of(unseen, model, settings).divergences(model.predict_past(unseen))
        for model in (candidate, rival)
    )
    groups = numbered(cluster_ids(window.jobs).take(rows))
    return ratio_of_sums(ours - theirs, theirs.clip(min=_LEAST_DIVERGENCE), groups)
