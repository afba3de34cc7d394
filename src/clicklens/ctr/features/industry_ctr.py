"""The mean click rate of a job's industry, shrunk towards that of all jobs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import logit

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.categories import KnownValues, known_values, one_hot
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.group import MissingDataError, TrainingJobs
from clicklens.ctr.packing import storable
from clicklens.settings.ctr import FeatureSettings

_PRIOR_JOBS = 10.0


@storable("industry_ctr")
@dataclass(frozen=True)
class IndustryCtr:
    """`logits` is folds x industries, and `sizes` counts each industry's jobs.

    Both have one extra entry at the end, for an industry that training did not see.
    """

    industries: list[str]
    logits: Floats
    sizes: Floats

    @property
    def names(self) -> list[str]:
        return ["industry CTR", "industry size"]

    def values(self, jobs: Jobs, folds: Ints) -> Floats:
        slots = self._known.places(jobs)
        return np.column_stack([self.logits[folds, slots], self.sizes[slots]])

    @cached_property
    def _known(self) -> KnownValues:
        return KnownValues("industry", self.industries)


def industry_ctr(training: TrainingJobs) -> IndustryCtr:
    jobs = training.window.jobs
    industries = known_values(jobs, "industry")
    member = one_hot(jobs.category("industry")[0], len(industries)).matrix()
    member_or_any = sparse.hstack([member, np.ones((len(jobs), 1))], format="csr")
    rates = ratio(training.window.record.clicks, training.exposure)
    sums, sizes = training.folds.totals(member_or_any, rates), training.folds.totals(member_or_any)
    overall = ratio(sums[:, -1:], sizes[:, -1:])
    # The last column holds every job, so a new industry gets the overall rate.
    shrunk = (_PRIOR_JOBS * overall + sums) / (_PRIOR_JOBS + sizes)
    return IndustryCtr(industries, logit(shrunk.clip(1e-6, 1 - 1e-6)), np.append(sizes[-1, :-1], 0))


def learn(training: TrainingJobs, settings: FeatureSettings) -> Continuous | None:
    if not settings.industry_ctr:
        return None
    measures = industry_ctr(training)
    if len(measures.industries) < 2:
        raise MissingDataError("all jobs are in one industry")
    return Continuous.learn("industry CTR", measures, training.kept, training.kept_folds)
