"""The Upworthy headlines without their dates, split by story, and how predictions are judged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from benchmarks.real_data import real_data

Rows = NDArray[np.int64]
Rates = NDArray[np.float64]


@dataclass(frozen=True)
class Split:
    """Every ad, and which rows play which part."""

    ads: pd.DataFrame
    train: Rows
    valid: Rows
    test: Rows

    @property
    def rates(self) -> Rates:
        return (self.ads.clicks / self.ads.views).to_numpy()

    def gain(self, predicted: Rates, rows: Rows) -> float:
        """How far the mean KL divergence on `rows` is below that of training's best constant."""
        observed, constant = self.rates[rows], self.rates[self.train].mean()
        return 1 - _mean_kl(observed, predicted[rows]) / _mean_kl(observed, constant)


def load_ads() -> pd.DataFrame:
    """job_id, title, description, employer (the story), views, clicks; in order of job_id."""
    jobs = pd.read_csv(real_data("upworthy/jobs.csv.gz"), keep_default_na=False)
    counts = pd.read_csv(real_data("upworthy/counts.csv.gz"))
    ads = jobs.merge(counts, validate="one_to_one").drop(columns=["posted_at", "date"])
    return ads.sort_values("job_id", ignore_index=True)


def split_by_story(ads: pd.DataFrame, seed: int) -> Split:
    """Deal the stories 8:1:1."""
    story, stories = pd.factorize(ads.employer, sort=True)
    tenth = np.random.default_rng(seed).permutation(len(stories))[story] % 10
    return Split(ads, *(np.flatnonzero(part) for part in (tenth < 8, tenth == 8, tenth == 9)))


def _mean_kl(observed: Rates, predicted: Rates | float) -> float:
    return float(np.mean(rel_entr(observed, predicted) + rel_entr(1 - observed, 1 - predicted)))
