"""Cross-fitting: a training job's click statistics are computed from the other folds only.

Leaving out only the job itself would still leak: among jobs that share a statistic, the one with
the higher label would have the lower value.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse

FOLDS = 5


@dataclass(frozen=True)
class Folds:
    of_job: Ints

    @classmethod
    def deal(cls, groups: Ints, random: np.random.Generator) -> "Folds":
        """Assign each group of jobs, as a whole, to a random fold."""
        return cls(random.permutation(int(groups.max()) + 1)[groups] % FOLDS)

    def totals(self, per_job: Sparse, weights: Floats | float = 1.0) -> Floats:
        """Weighted column sums: row f leaves out fold f, and the last row leaves out nothing."""
        jobs = len(self.of_job)
        membership = sparse.csr_array(
            (np.broadcast_to(weights, jobs), (self.of_job, np.arange(jobs))), shape=(FOLDS, jobs)
        )
        by_fold = (membership @ per_job).toarray()
        is_counted = np.vstack([1 - np.eye(FOLDS), np.ones(FOLDS)])
        totals: Floats = is_counted @ by_fold
        return totals


EVERY_FOLD = FOLDS
"""The row of `Folds.totals` for a job that took no part in training."""
