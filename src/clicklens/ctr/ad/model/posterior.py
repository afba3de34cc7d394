"""The Bayesian update of a predicted CTR with the job's own record.

A job's true CTR is Beta-distributed about the prediction, with the weight of `strength` views.
"""

from dataclasses import dataclass

from scipy.special import betaincinv, betaln

from clicklens.ctr.arrays import Floats

_STRENGTHS = [10 ** (step / 12) for step in range(61)]


@dataclass(frozen=True)
class Posterior:
    """Beta(a, b) for each job."""

    a: Floats
    b: Floats

    @classmethod
    def of(cls, ctr: Floats, strength: float, views: Floats, clicks: Floats) -> "Posterior":
        """`views` are effective views, never fewer than the clicks."""
        return cls(strength * ctr + clicks, strength * (1 - ctr) + views - clicks)

    @property
    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def interval(self) -> tuple[Floats, Floats]:
        """The central 95%."""
        return betaincinv(self.a, self.b, 0.025), betaincinv(self.a, self.b, 0.975)


def fit_strength(ctr: Floats, views: Floats, clicks: Floats) -> float:
    """The strength under which these jobs' clicks are likeliest, to within a tenth."""
    every = 1 + len(ctr) // 25_000  # more jobs would not sharpen the grid
    ctr, views, clicks = ctr[::every], views[::every], clicks[::every]

    def log_likelihood(strength: float) -> float:
        after = Posterior.of(ctr, strength, views, clicks)
        before = betaln(strength * ctr, strength * (1 - ctr))
        return float((betaln(after.a, after.b) - before).sum())

    # The likelihood has one peak, so a coarse pass finds where to look closely.
    coarse = max(range(0, len(_STRENGTHS), 6), key=lambda at: log_likelihood(_STRENGTHS[at]))
    return max(_STRENGTHS[max(coarse - 5, 0) : coarse + 6], key=log_likelihood)
