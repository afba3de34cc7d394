"""The penalties, and their choice on validation.

Each feature group has a Gaussian prior of its own deviation sigma, and the L1 penalty
C = sparsity / sigma. The sigmas come from the training jobs (variation.py). Validation checks two
numbers: a scale for all of them, and the sparsity. A round chooses on its own validation jobs, so
that its test jobs have no say. The final model chooses on those of all rounds together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from clicklens.ctr.ad.training.trainer import TOLERANCE, Examples, Trainer
from clicklens.ctr.ad.validation.results import Penalties
from clicklens.ctr.arrays import Floats
from clicklens.optim import Result, max_penalty

SCALES = (0.25, 0.5, 1.0, 2.0, 4.0)
LIGHT_SPARSITY = 0.01  # drops the weights that the data hardly touch
_CLASSIC_SPARSITY = 0.15
_SCALE_SPREAD = 0.35  # prior deviation of the scale's logarithm
# The log-likelihood by which a choice must beat the default. It is high, as about ten are tried.
_CLEAR_GAIN = 5.0
_PATH_STEP = 3.0
# A fit that is only compared with others may stop this many nats short, for each training job.
_ROUGH_GAP = 1e-3


@dataclass(frozen=True)
class PenaltyTrial:
    penalties: Penalties
    fitted: Result
    valid_loss: float


def geometric_mean(values: Sequence[float]) -> float:
    return float(np.exp(np.log(values).mean())) if min(values) > 0 else 0.0


def best_scale(losses: Floats) -> float:
    """The likeliest scale, given the validation loss at each of `SCALES` and a prior about 1."""
    logs = np.log(SCALES)
    costs = losses + (logs / _SCALE_SPREAD) ** 2 / 2
    at = int(costs.argmin())
    if at in (0, len(SCALES) - 1):
        return SCALES[at]
    bend, slope, _ = np.polyfit(logs[at - 1 : at + 2], costs[at - 1 : at + 2], 2)
    return round(float(np.exp(-slope / (2 * bend))), 2)


def best_sparsity(sparsities: Floats, losses: Floats) -> float:
    """`LIGHT_SPARSITY`, unless one of these, given in falling order, does clearly better."""
    usual = np.interp(np.log(LIGHT_SPARSITY), np.log(sparsities[::-1]), losses[::-1])
    at = int(losses.argmin())
    return float(sparsities[at]) if losses[at] < usual - _CLEAR_GAIN else LIGHT_SPARSITY


class PenaltySearch:
    """One round's fits: over `SCALES`, then down the path of L1 penalties."""

    def __init__(self, trainer: Trainer, train: Examples, valid: Examples) -> None:
        self._trainer, self._train, self._valid = trainer, train, valid
        self.by_scale: list[float] = []
        self.path: list[PenaltyTrial] = []
        self._rough, options = TOLERANCE, trainer.settings.training
        if options.sigma is None and options.loss != "cross_entropy":  # whose loss is not in nats
            loss_per_job = train.loss.values(train.offset + logit(trainer.overall_rate)).mean()
            self._rough = max(float(np.sqrt(2 * _ROUGH_GAP / loss_per_job)), TOLERANCE)

    def run(self) -> PenaltyTrial:
        best = self._choose()
        return self._try(best.penalties.scale, best.penalties.sparsity, best, TOLERANCE)

    def _choose(self) -> PenaltyTrial:
        options = self._trainer.settings.training
        is_measured = options.sigma is None
        usual = LIGHT_SPARSITY if is_measured else _CLASSIC_SPARSITY
        sparsity = usual if options.sparsity is None else options.sparsity
        first = self._walk_scales(sparsity) if is_measured else self._try(1.0, sparsity, None)
        if options.sparsity is not None or not self._trainer.features.groups:
            return first
        scale = first.penalties.scale
        top = self._zeroing_sparsity(scale)
        if not is_measured:
            self._walk_path(scale, top, min(top / 300, usual / _PATH_STEP))
            return min([first, *self.path], key=lambda trial: trial.valid_loss)
        self._walk_path(scale, top, usual * _PATH_STEP)
        self.path.append(first)
        trials = {trial.penalties.sparsity: trial for trial in self.path}
        losses = np.array([trial.valid_loss for trial in trials.values()])
        return trials[best_sparsity(np.array(list(trials)), losses)]

    def _walk_scales(self, sparsity: float) -> PenaltyTrial:
        """Fit at the middle three scales, and at an outer one only if the loss points that way."""
        trials = [self._try(SCALES[1], sparsity, None)]
        for scale in SCALES[2:4]:
            trials.append(self._try(scale, sparsity, trials[-1]))
        half, one, double = (trial.valid_loss for trial in trials)
        bend = max(half + double - 2 * one, 0)
        # Until they are fitted, the outer losses continue the parabola.
        self.by_scale = [2 * half - one + bend, half, one, double, 2 * double - one + bend]
        for outer, inner in ((0, trials[0]), (-1, trials[-1])):
            if inner.valid_loss < one - _CLEAR_GAIN:
                trials.append(self._try(SCALES[outer], sparsity, inner))
                self.by_scale[outer] = trials[-1].valid_loss
        scale = best_scale(np.array(self.by_scale))
        nearest = min(trials, key=lambda trial: abs(np.log(trial.penalties.scale / scale)))
        return self._try(scale, sparsity, nearest)

    def _zeroing_sparsity(self, scale: float) -> float:
        """The least L1 penalty that zeroes every weight."""
        train, sigmas = self._train, self._trainer.sigmas_by_column(scale)
        steepest = max_penalty(train.design, train.loss, train.offset)
        return float((steepest[: len(sigmas)] * sigmas).max())

    def _walk_path(self, scale: float, sparsity: float, lowest: float) -> None:
        while sparsity > lowest:
            self.path.append(self._try(scale, sparsity, self.path[-1] if self.path else None))
            sparsity /= _PATH_STEP

    def _try(
        self, scale: float, sparsity: float, start: PenaltyTrial | None, tol: float | None = None
    ) -> PenaltyTrial:
        trainer, warm = self._trainer, start.fitted if start else None
        fitted = trainer.fit(self._train, scale, sparsity, warm, tol or self._rough)
        penalties = Penalties(trainer.sigmas(scale), sparsity, scale)
        return PenaltyTrial(penalties, fitted, self._valid.total_loss(fitted))
