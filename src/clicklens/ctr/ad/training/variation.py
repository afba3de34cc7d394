"""Why the click rates of a board's ads differ: their features, or random effects.

A random effect is what no feature explains. An ad has one of its own, and shares others with its
employer, its reposts and ads with similar text. Without them, fifty copies of one ad that happened
to do well would count as fifty pieces of evidence for its words.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from clicklens.ctr.ad.training.variance_components import GaussianBlock, likeliest_variances
from clicklens.ctr.arrays import Floats, Ints, Sparse, in_threads, ratio
from clicklens.ctr.data.copies import employer_clusters, employer_keys, repost_keys
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.features import RATES, FeatureSet
from clicklens.ctr.features.categories import Category
from clicklens.ctr.features.group import EVEN_SIGMA, Group, TrainingJobs
from clicklens.threads import lazy_kernel, one_blas_thread

_BLOCK_JOBS = 900  # the time grows with the cube of this
_COMMON_SHARE = 0.03  # columns that more jobs hold are multiplied as dense ones


@dataclass(frozen=True)
class Variation:
    """Deviations, on the scale of a logit. `sigmas` are those of each group's weights."""

    sigmas: dict[str, float]
    employer: float
    reposts: float
    own: float

    @classmethod
    @one_blas_thread()
    def measure(
        cls,
        training: TrainingJobs,
        features: FeatureSet,
        views: Floats,
        shifts: Floats,
        most_jobs: int,
        random: np.random.Generator,
    ) -> "Variation":
        """From all viewed jobs, given their effective views and the levels of their days."""
        jobs, clicks = training.window.jobs, training.window.record.clicks
        rate = (training.weights @ clicks + 0.5) / (training.weights @ views + 1)
        rates = expit(logit(rate) + shifts)
        slopes = rates * (1 - rates)
        logits, noise = (ratio(clicks, views) - rates) / slopes, ratio(1, views * slopes)
        # With the rates, the likelihood would count each click twice.
        groups = [group for group in features.groups if group.name not in RATES]

        def block(rows: Ints) -> GaussianBlock:
            kernels = _kernels(groups, jobs.take(rows), training.folds.of_job[rows])
            return GaussianBlock(kernels, logits[rows], noise[rows])

        blocks = in_threads(block, _sample(jobs, views, most_jobs, random))
        # Start with half of the excess variance on the features, and half on the random effects.
        excess = np.average(logits**2 - noise, weights=training.weights * views)
        families = np.repeat([0, 1], [len(groups), 4])
        start = max(excess, EVEN_SIGMA**2) / 2 / np.bincount(families)[families]
        *of_groups, employer, alike, same, own = np.sqrt(
            likeliest_variances(blocks, families, start)
        ).tolist()
        spreads = {group.name: spread for group, spread in zip(groups, of_groups, strict=True)}
        typical = float(np.exp(np.log(of_groups).mean())) if groups else EVEN_SIGMA
        sigmas = {
            group.name: spreads.get(group.name, typical) * group.sigma / EVEN_SIGMA
            for group in features.groups
        }
        return cls(sigmas, employer, float(np.hypot(alike, same)), own)


def _sample(jobs: Jobs, views: Floats, most: int, random: np.random.Generator) -> list[Ints]:
    """Blocks of rows, with employers kept together. A large board gives its more viewed half."""
    rows = np.flatnonzero(views >= (np.median(views) if len(jobs) > 2 * most else 0))
    cluster = employer_clusters(jobs, _BLOCK_JOBS // 10)
    # Each cluster's priority comes from its first job, so their numbering makes no difference.
    priority = random.random(len(jobs))[np.unique(cluster, return_index=True)[1]][cluster]
    rows = rows[np.argsort(priority[rows], kind="stable")][:most]
    return np.array_split(rows, -(-len(rows) // _BLOCK_JOBS))


def _kernels(groups: list[Group], jobs: Jobs, folds: Ints) -> Floats:
    """One for each group, then those of the employer, of similarity, of reposts and of the ad."""
    kernels = np.empty((len(groups) + 4, len(jobs), len(jobs)), np.float32)
    for kernel, group in zip(kernels, groups, strict=False):
        scale = np.float32(group.sigma / EVEN_SIGMA) ** 2
        np.multiply(_gram(group.transform(jobs, folds)), scale, out=kernel)
    employers, reposts = employer_keys(jobs), repost_keys(jobs)
    plain = [
        kernel
        for kernel, group in zip(kernels, groups, strict=False)
        if group.name in ("title words", "body words") or isinstance(group, Category)
    ]
    kernels[-4] = (employers == employers[:, None]) & (employers != 0)
    kernels[-3] = np.square(np.square(_cosines(plain, len(jobs))))  # so a cosine of 0.5 gives 1/16
    kernels[-2] = reposts == reposts[:, None]
    kernels[-1] = np.eye(len(jobs))
    return kernels


def _gram(matrix: Floats | Sparse) -> Floats:
    if not sparse.issparse(matrix):
        return np.asarray(matrix @ matrix.T)
    columns = sparse.csc_array(matrix)
    is_common = np.diff(columns.indptr) > _COMMON_SHARE * matrix.shape[0]
    gram = _gram(columns[:, is_common].toarray())
    _add_products(Entries.of(columns[:, ~is_common].T), gram)
    return gram


@lazy_kernel
def _add_products(by_column: Entries, gram: Floats) -> None:
    starts, rows, values, _ = by_column
    for column in range(len(starts) - 1):
        for one in range(starts[column], starts[column + 1]):
            for other in range(starts[column], starts[column + 1]):
                gram[rows[one], rows[other]] += values[one] * values[other]


def _cosines(grams: list[Floats], jobs: int) -> Floats:
    """The mean over these kernels of the cosine between two ads; 1 between an ad and itself."""
    total = np.zeros((jobs, jobs), np.float32)
    for gram in grams:
        inverse_lengths = ratio(1, np.sqrt(gram.diagonal())).astype(np.float32)
        total += gram * inverse_lengths * inverse_lengths[:, None] / len(grams)
    np.fill_diagonal(total, 1)
    return total
