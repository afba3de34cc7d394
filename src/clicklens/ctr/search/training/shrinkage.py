"""How far to shrink each kind of effect: its prior deviation, by empirical Bayes.

Near the fit, the logs are a noisy measurement of each effect, whose precision is the loss's
curvature in it. The deviation that makes those measurements likeliest is MacKay's fixed point
(1992). Nested kinds share their evidence, which takes two passes, as in a tree. From narrow to
wide: a thousand views of one ad say little about its employer, so each kind passes on only the
precision that its own effects do not absorb. And back: an ad's effect is measured only as well as
its employer's is known.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.ctr.arrays import Floats, Sparse, ratio
from clicklens.ctr.search.model.effects import EffectKind
from clicklens.ctr.text.words import Keys

_USUAL_SIGMA = 0.1  # the prior for a deviation, which weighs as much as one well-measured effect
_LONGEST_STEP = 3.0  # a factor; the other kinds change in the same step
_FIXED_POINT_STEPS = 20
_LEAST_SHARE = 0.2
_MOST_JOBS = 1.3  # that share one effect of an ad, on average


@dataclass(frozen=True)
class EffectColumns:
    """One kind's columns of the design: rows x the `known` keys, which are sorted."""

    kind: EffectKind
    sigma: float
    known: Keys
    matrix: Sparse

    @classmethod
    def of(cls, kind: EffectKind, sigma: float, keys: Keys) -> "EffectColumns":
        has_value = keys > 0
        encoded = pa.array(keys[has_value]).dictionary_encode()
        known = encoded.dictionary.to_numpy()
        order = known.argsort()
        columns = order.argsort().astype(np.int32)[encoded.indices.to_numpy()]
        starts = np.concatenate([[0], has_value.sum(axis=1).cumsum()]).astype(np.int32)
        cells = np.ones(len(columns), np.float32), columns, starts
        matrix = sparse.csr_array(cells, shape=(len(keys), len(known))).tocsc()
        matrix.sum_duplicates()
        return cls(kind, sigma, known[order], matrix)

    def lies_within(self, wider: "EffectColumns") -> bool:
        """As their kinds do. But an ad lies within one job only if few ads are reposted."""
        is_nested = self.kind.lies_within(wider.kind)
        if is_nested and wider.kind.traits == ["job"]:
            return bool((self.matrix.T @ wider.matrix).nnz <= _MOST_JOBS * len(self.known))
        return is_nested

    def variances(self, curvatures: Floats) -> Floats:
        """Each effect's posterior variance, with the other effects taken as known."""
        variances: Floats = 1 / (curvatures @ self.matrix + self.sigma**-2)
        return variances


class Prior(NamedTuple):
    sigma: float
    support: float
    """How much likelier the logs are with this deviation than with none, in nats."""


def likeliest_priors(
    every: Sequence[EffectColumns], means: Sequence[Floats], curvatures: Floats
) -> list[Prior]:
    """Better priors than those under which these `means` were fitted."""
    precisions: list[Floats] = []
    passed_on: list[Floats] = []  # for each kind and row, the share that its effect leaves
    kinds = range(len(every))

    @cache
    def is_inside(narrow: int, wide: int) -> bool:
        return narrow < wide and every[narrow].lies_within(every[wide])

    for at, columns in enumerate(every):
        shares = (passed_on[narrow] for narrow in kinds if is_inside(narrow, at))
        precisions.append(precision := math.prod(shares, start=curvatures) @ columns.matrix)
        passed_on.append(1 - columns.matrix @ (precision / (precision + columns.sigma**-2)))
    variances = [
        one.matrix @ (1 / (own + one.sigma**-2)) for one, own in zip(every, precisions, strict=True)
    ]

    priors = []
    for at, (columns, mean, precision) in enumerate(zip(every, means, precisions, strict=True)):
        prior, around = columns.sigma**-2, [wide for wide in kinds if is_inside(at, wide)]
        if around:
            by_row = sum(
                math.prod(
                    (passed_on[m] ** 2 for m in around if is_inside(m, wide)), start=variances[wide]
                )
                for wide in around
            )
            shared = ratio((by_row * curvatures) @ columns.matrix, curvatures @ columns.matrix)
            absorbed = precision / (precision + prior)
            absorbed *= np.maximum(1 - absorbed * shared * prior, _LEAST_SHARE)
            precision = prior * absorbed / (1 - absorbed)
        priors.append(_likeliest((precision + prior) * mean, precision, columns.sigma))
    return priors


def _likeliest(evidence: Floats, precision: Floats, sigma: float) -> Prior:
    """Each effect is measured as `evidence / precision`."""
    least, most = sigma / _LONGEST_STEP, sigma * _LONGEST_STEP
    for _ in range(_FIXED_POINT_STEPS):
        posterior = 1 / (precision + sigma**-2)
        squares = np.square(evidence * posterior).sum() + _USUAL_SIGMA**2
        sigma = min(max(math.sqrt(squares / ((precision * posterior).sum() + 1)), least), most)
    support = evidence**2 / (precision + sigma**-2) - np.log1p(precision * sigma**2)
    return Prior(sigma, float(support.sum() / 2))
