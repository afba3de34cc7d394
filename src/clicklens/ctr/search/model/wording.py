"""The effect of an ad's wording in a search. It matters most for an ad with few views.

The ads are dealt into folds by their key, and every ad, old or new, is scored by the weights that
were fitted without its fold. An ad's own clicks thus reach its score once, through its record.
"""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.folds import FOLDS
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Keys


@storable("search_wording")
@dataclass(frozen=True)
class Wording:
    features: FeatureSet
    coef: Floats
    """Columns x folds."""
    centre: Floats
    """For each fold, the mean logit of the training ads."""

    def logits(self, jobs: Jobs, ad_keys: Keys) -> Floats:
        """0 for an ad without text."""
        has_text = jobs.field("title").text.lengths + jobs.field("body").text.lengths > 0
        by_fold = self.features.logits(jobs, self.coef) - self.centre
        logits: Floats = by_fold[np.arange(len(jobs)), fold_of(ad_keys)] * has_text
        return logits


def fold_of(ad_keys: Keys) -> Ints:
    return (ad_keys % FOLDS).astype(np.int64)
