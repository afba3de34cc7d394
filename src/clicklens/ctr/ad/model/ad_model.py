"""A trained model: everything needed to score a job, and nothing of the workspace."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.ad.model.level import Level
from clicklens.ctr.ad.model.posterior import Posterior
from clicklens.ctr.arrays import Floats, Mask, logistic, ratio
from clicklens.ctr.data.copies import repost_keys
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.data.window import Window
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.packing import pack, storable
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.text import tokeniser


@storable("ad_model")
@dataclass(frozen=True)
class AdModel:
    """logit(ctr) = intercept + the level of the day + features @ coef."""

    features: FeatureSet
    coef: Floats
    intercept: float
    level: Level
    position: PositionCurve
    overall_rate: float
    """Clicks per seen view over all training jobs."""
    strength: float
    """How many views of a job's own record weigh as much as the prediction."""
    trained_on: pa.Table
    tokeniser_version: int = tokeniser.VERSION

    def save(self, folder: Path) -> None:
        pack(self, folder, "model")

    @property
    def baseline(self) -> float:
        """The logit, at the current level, of a job whose features are all zero."""
        return self.intercept + self.level.current

    def predict(self, jobs: Jobs) -> Floats:
        """The chance of a click given that the ad is seen, at the current level."""
        return logistic(self.baseline + self.features.logits(jobs, self.coef))

    def predict_past(self, window: Window) -> Floats:
        """The same at the level of the days on which each job was shown."""
        logits = self.features.logits(window.jobs, self.coef)
        return logistic(self.intercept + self.level.over(window.record) + logits)

    def chance_seen(self, window: Window) -> Floats:
        """The mean chance that one of a job's logged views was seen."""
        return ratio(self.position.exposure(window.record.by_position), window.record.views)

    def effective_views(self, by_position: Counts) -> Floats:
        return self.position.effective_views(by_position, self.overall_rate)

    def update(self, ctr: Floats, by_position: Counts) -> Posterior:
        """Combine predictions with each job's own views and clicks."""
        views, clicks = self.effective_views(by_position), by_position.clicks.sum(axis=1)
        return Posterior.of(ctr, self.strength, views, clicks)

    def has_seen_text(self, jobs: Jobs) -> Mask:
        """Whether it holds the record of each job, or of one with the same employer and text."""
        records, is_known = self.features.records, self.has_seen(jobs)
        return is_known | (records.texts.find(repost_keys(jobs)) >= 0) if records else is_known

    def has_seen(self, jobs: Jobs) -> Mask:
        is_known = pc.is_in(jobs.ids, self.trained_on["job_id"].combine_chunks())
        return np.asarray(is_known, bool)
