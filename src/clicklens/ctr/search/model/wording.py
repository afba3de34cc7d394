"""The weights of an ad's wording, which a search model of workspace format 2 fitted for itself.

The ads are dealt into folds by their key, and each is scored by the weights of its fold.
"""

from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats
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
        logits: Floats = by_fold[np.arange(len(jobs)), ad_keys % FOLDS] * has_text
        return logits
