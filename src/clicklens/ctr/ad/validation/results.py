"""The figures of one validation round, and of all rounds together.

A gain is the share of the best constant's KL divergence that the model removes.
"""

from dataclasses import dataclass
from typing import Self

from clicklens.ctr.wording import ONE_RATE, less_error
from clicklens.documents import Figures
from clicklens.upgrade.models import UpgradedDocument

_FEWEST_JOBS = 30  # with fewer test jobs, a gain is not reported


def gain_over(baseline: float, divergence: float) -> float:
    """The share of the baseline's divergence that a model removes; 0 if there is none."""
    return 1 - divergence / baseline if baseline > 1e-9 else 0.0


@dataclass(frozen=True)
class Penalties:
    sigmas: dict[str, float]
    """With the scale applied. The final model measures its own, and moves them towards these."""
    sparsity: float
    scale: float = 1.0
    """The factor by which validation widened the measured sigmas."""
    memorised: float = 0.0
    """The share of the variance of the training jobs' logits that unseen ads' logits lack."""


class PathPoint(Figures):
    """One fit along the path of L1 penalties."""

    sparsity: float
    nonzero_weights: int
    valid_loss_mean: float


class CalibrationBins(Figures):
    """Seen views, and predicted and observed clicks, for each tenth of the jobs by prediction."""

    exposure: list[float]
    predicted: list[float]
    observed: list[float]


class RecordsGain(Figures):
    """Summed divergences of test jobs, with and without one kind of record."""

    jobs: int = 0
    """The test jobs that had such a record."""
    kl_with: float = 0.0
    kl_without: float = 0.0

    @property
    def gain(self) -> float:
        return gain_over(self.kl_without, self.kl_with)


class GainOnAds(Figures):
    """The gain on the test jobs of one kind, and the summed divergences that it comes from."""

    jobs: int = 0
    gain: float | None = None
    """None if there is no such job."""
    kl_sum: float = 0.0
    baseline_kl_sum: float = 0.0

    @classmethod
    def of(cls, jobs: int, kl_sum: float, baseline_kl_sum: float) -> Self:
        gain = gain_over(baseline_kl_sum, kl_sum) if jobs else None
        return cls(jobs=jobs, gain=gain, kl_sum=kl_sum, baseline_kl_sum=baseline_kl_sum)

    @property
    def is_measured(self) -> bool:
        return self.jobs >= _FEWEST_JOBS


class RoundResult(UpgradedDocument):
    FILE = "round.json"

    repeat: int
    """The round's number, from 1."""
    split: str
    """What was kept on one side: `ad`, `employer`, `job` or `time`."""
    train_jobs: int
    valid_jobs: int
    test_jobs: int
    valid_kl_sum: float
    valid_kl_mean: float
    valid_baseline_kl_mean: float
    valid_gain: float
    test_kl_sum: float
    test_kl_mean: float
    test_gain: float
    baseline_kl_mean: float
    """The best constant's divergence on the test jobs."""
    nonzero_weights: int
    strength: float
    penalties: Penalties
    path: list[PathPoint]
    calibration: CalibrationBins
    valid_loss_by_scale: tuple[float, ...]
    """At each of `penalties.SCALES`. Empty if the settings fix sigma."""
    employer_record: RecordsGain
    repost_record: RecordsGain
    known_employers: GainOnAds = GainOnAds()
    """Test jobs whose employer has training jobs."""
    new_employers: GainOnAds = GainOnAds()
    """Test jobs whose employer has none. A job without an employer is of neither kind."""

    @property
    def jobs(self) -> int:
        return self.train_jobs + self.valid_jobs + self.test_jobs


class CrossValidation(UpgradedDocument):
    FILE = "cv.json"

    rounds: list[RoundResult]
    valid_gain: float
    test_gain: float
    test_gain_deviation: float
    test_kl_mean: float
    baseline_kl_mean: float
    predicted_over_observed: float | None
    """None if the test jobs have no click."""
    calibration: CalibrationBins
    penalties: Penalties
    """The penalties for the final model."""
    strength: float
    employer_record: RecordsGain
    repost_record: RecordsGain
    known_employers: GainOnAds = GainOnAds()
    new_employers: GainOnAds = GainOnAds()

    def gains_by_employer(self) -> list[str]:
        """A sentence for the ads of known employers, and one for those of new employers."""
        kinds = {
            "known employers": self.known_employers,
            "new employers": self.new_employers,
        }
        if not any(kind.jobs for kind in kinds.values()):
            return []
        tested = sum(one.test_jobs for one in self.rounds)
        return [
            f"On ads of {whose} ({kind.jobs / tested:.0%} of the test jobs), the model makes "
            f"{less_error(kind.gain)} than {ONE_RATE}."
            if kind.gain is not None and kind.is_measured
            else f"Too few test jobs were ads of {whose} to measure the gain on them."
            for whose, kind in kinds.items()
        ]

    def worth_of_records(self) -> list[str]:
        """A sentence for each kind of record that test jobs had."""
        tested = sum(one.test_jobs for one in self.rounds)
        kinds = {
            "the employer's other ads": self.employer_record,
            "other postings of the same ad": self.repost_record,
        }
        return [
            f"Knowing the clicks on {name} gave {less_error(worth.gain)}, for the "
            f"{worth.jobs / tested:.0%} of test jobs that had any."
            for name, worth in kinds.items()
            if worth.jobs >= _FEWEST_JOBS
        ]
