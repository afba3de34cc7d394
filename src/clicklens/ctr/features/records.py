"""The record of a job's employer, and that of its reposts.

A record compares the clicks of other ads with the clicks that their features predict.
It counts every viewed ad, filtered or not. The rate of those ads has a Beta prior about the
expected one, and the lift is the change that the clicks make to its logit. So a record of few views
moves little, and an unknown employer nothing.

The employer's record leaves out the job and its reposts. That of the reposts leaves out the job.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.copies import employer_keys, job_keys, repost_keys
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import Contributions
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Keys
from clicklens.threads import lazy_kernel

EMPLOYER, REPOST = "the employer's other ads", "other postings of this ad"


@storable("tally")
@dataclass(frozen=True)
class Tally:
    """For each of the sorted keys: views, clicks and expected clicks."""

    keys: Keys
    sums: Floats

    @classmethod
    def of(cls, keys: Keys, rows: Floats) -> "Tally":
        distinct, which = np.unique(keys, return_inverse=True)
        sums = np.column_stack([np.bincount(which, column) for column in rows.T])
        return cls(distinct, sums.astype(np.float32))

    def find(self, keys: Keys) -> Ints:
        """Each key's place, or -1."""
        places = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[places] == keys, places, -1)

    def at(self, places: Ints) -> Floats:
        return np.multiply(self.sums.take(places, axis=0), places[:, None] >= 0, dtype=float)


@storable("records")
@dataclass(frozen=True)
class Records:
    """Two columns of logits, which need no further weight. `sigma` is the spread of employers."""

    name: str
    sigma: float
    repost_sigma: float
    """The spread of what an ad shares with its reposts, and with no other ad."""
    employers: Tally
    texts: Tally
    jobs: Tally
    text_of_job: Ints
    """A job that was in training keeps its place in `texts`, even if its wording has changed."""

    @classmethod
    def learn(cls, jobs: Jobs, counts: Floats, sigma: float, repost_sigma: float) -> "Records":
        """`counts` holds each job's views, clicks and expected clicks, all tempered alike."""
        employers = employer_keys(jobs)
        texts, ids = repost_keys(jobs), job_keys(jobs)
        by_text, by_job = Tally.of(texts, counts), Tally.of(ids, counts)
        text_places, text_of_job = by_text.find(texts), np.empty(len(by_job.keys), np.int32)
        text_of_job[by_job.find(ids)] = text_places
        owners = np.empty(len(by_text.keys), np.uint64)
        owners[text_places] = employers
        by_employer = Tally.of(owners, _as_one_ad(by_text.sums.astype(float), repost_sigma))
        return cls("records", sigma, repost_sigma, by_employer, by_text, by_job, text_of_job)

    @property
    def columns(self) -> list[str]:
        return [EMPLOYER, REPOST]

    @property
    def knows_employers(self) -> bool:
        return bool(self.employers.keys.any())

    def transform(self, jobs: Jobs, folds: Ints) -> Floats:
        return self.lifts(jobs)

    def lifts(self, jobs: Jobs) -> Floats:
        employers = employer_keys(jobs)
        job = self.jobs.find(job_keys(jobs))
        text = self.text_of_job[job]
        if (job < 0).any():
            text = np.where(job < 0, self.texts.find(repost_keys(jobs)), text)
        of_text = self.texts.at(text)
        of_employer = self.employers.at(self.employers.find(employers))
        others = (of_employer - _as_one_ad(of_text, self.repost_sigma)) * (employers != 0)[:, None]
        employer_lift = _lift(others, self.sigma, np.zeros(len(others)))
        repost_lift = _lift(of_text - self.jobs.at(job), self.repost_sigma, employer_lift)
        return np.array([employer_lift, repost_lift]).T

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        return Contributions(self.columns, sparse.csr_array(self.lifts(jobs) * coef))


def _as_one_ad(sums: Floats, repost_sigma: float) -> Floats:
    """Shrink a text's totals: its reposts share one random effect, so are not independent."""
    views, _, expected = sums.T
    information = expected * (1 - ratio(expected, views))
    tempered: Floats = sums / (1 + repost_sigma**2 * information)[:, None]
    return tempered


@lazy_kernel
def _lift(sums: Floats, sigma: float, known_lifts: Floats) -> Floats:
    lifts = np.zeros(len(sums))
    for job in range(len(sums)):
        views, clicks, expected = sums[job, 0], max(sums[job, 1], 0), sums[job, 2]
        if views > 1e-3:  # anything less is rounding error from a subtraction
            rate = min(max(expected / views, 1e-9), 1 - 1e-9)
            prior = rate / (rate + (1 - rate) * math.exp(-known_lifts[job]))
            # Beta(a, b) has 1/a + 1/b = sigma², and its mean's logit is log(a) - log(b).
            lifts[job] = math.log1p(sigma**2 * (1 - prior) * clicks)
            lifts[job] -= math.log1p(sigma**2 * prior * max(views - clicks, 0))
    return lifts
