"""The penalties, and their choice on validation.

Each feature group has a Gaussian prior of its own deviation sigma, and the L1 penalty
C = sparsity / sigma. The search starts from each group's default and moves only on evidence, as
a tenth of the jobs is too noisy a guide for a dozen free choices.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clicklens.ctr.arrays import Floats
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.training.trainer import Examples
from clicklens.optim import Result, fit, max_penalty
from clicklens.settings.ctr import TrainingSettings

_SPARSITY = 0.15
_SIGMA_RANGE = (0.001, 30.0)
_SIGMA_STEP = 2.0
_PATH_STEP = 3.0
_EVIDENCE = 2.0  # standard errors by which the validation loss must fall to justify a move
_SCALE_EVIDENCE = 1.0  # the same for the one scale that all groups share
_TOLERANCE = 3e-3


@dataclass(frozen=True)
class Penalties:
    sigmas: dict[str, float]
    sparsity: float

    @classmethod
    def typical(cls, choices: Sequence["Penalties"]) -> "Penalties":
        """The geometric mean of the rounds' choices. Priors carry over to any number of jobs."""
        names = dict.fromkeys(name for choice in choices for name in choice.sigmas)
        sigmas = {n: geometric_mean([c.sigmas[n] for c in choices if n in c.sigmas]) for n in names}
        return cls(sigmas, geometric_mean([choice.sparsity for choice in choices]))

    def by_column(self, features: FeatureSet) -> Floats:
        sigmas = np.array([self.sigmas.get(group.name, group.sigma) for group in features.groups])
        return sigmas[features.column_groups()]

    def widened(self, names: Sequence[str], factor: float) -> "Penalties":
        changed = {n: float(np.clip(self.sigmas[n] * factor, *_SIGMA_RANGE)) for n in names}
        return replace(self, sigmas=self.sigmas | changed)


@dataclass(frozen=True)
class PenaltyTrial:
    penalties: Penalties
    fitted: Result
    losses: Floats
    """On validation, summed by employer, since an employer's jobs rise and fall together."""

    @property
    def valid_loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: "PenaltyTrial", standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)))


def geometric_mean(values: Sequence[float]) -> float:
    return float(np.exp(np.log(values).mean())) if min(values) > 0 else 0.0


def fit_weights(
    examples: Examples, sigmas: Floats, sparsity: float, tol: float, start: Result | None = None
) -> Result:
    l1, l2 = sparsity / sigmas, sigmas**-2.0
    return fit(
        examples.design, examples.loss, l1=l1, l2=l2, offset=examples.offset, start=start, tol=tol
    )


class Search:
    """A walk over penalties, each fit starting from the best so far."""

    def __init__(
        self, features: FeatureSet, train: Examples, valid: Examples, settings: TrainingSettings
    ) -> None:
        self._train, self._valid, self._settings = train, valid, settings
        self._column_groups = features.column_groups()
        # The defaults are priors for a likelihood. Under cross-entropy they earn no trust.
        self._margin = 0 if settings.loss == "cross_entropy" else _EVIDENCE
        sigmas = {group.name: settings.sigma or group.sigma for group in features.groups}
        sparsity = _SPARSITY if settings.sparsity is None else settings.sparsity
        self.best = self._try(Penalties(sigmas, sparsity), start=None)
        self.path: list[PenaltyTrial] = []

    def run(self) -> None:
        names = list(self.best.penalties.sigmas)
        if self._settings.sigma is None and names:
            self._walk_sigmas(names, min(self._margin, _SCALE_EVIDENCE))
            for name in names:
                self._walk_sigmas([name], self._margin)
        if self._settings.sparsity is None and names:
            self._walk_path()

    def _walk_sigmas(self, names: Sequence[str], margin: float) -> None:
        for factor in (1 / _SIGMA_STEP, _SIGMA_STEP):
            before = self.best
            while (wider := self.best.penalties.widened(names, factor)) != self.best.penalties:
                if not self._adopt(self._try(wider, self.best), margin):
                    break
            if self.best is not before:
                return

    def _walk_path(self) -> None:
        """Down from the penalty that zeroes every weight."""
        train, penalties = self._train, self.best.penalties
        steepest = max_penalty(train.design, train.loss, train.offset)
        sparsity = float((steepest * self._sigmas(penalties)).max())
        lowest = min(sparsity / 300, _SPARSITY / _PATH_STEP)
        while sparsity > lowest:
            start = self.path[-1] if self.path else None
            self.path.append(self._try(replace(penalties, sparsity=sparsity), start))
            sparsity /= _PATH_STEP
        self._adopt(min([self.best, *self.path], key=lambda trial: trial.valid_loss), self._margin)

    def _adopt(self, trial: PenaltyTrial, margin: float) -> bool:
        is_better = trial.beats(self.best, margin)
        if is_better:
            self.best = trial
        return is_better

    def _try(self, penalties: Penalties, start: PenaltyTrial | None) -> PenaltyTrial:
        sigmas, warm = self._sigmas(penalties), start.fitted if start else None
        fitted = fit_weights(self._train, sigmas, penalties.sparsity, _TOLERANCE, warm)
        return PenaltyTrial(penalties, fitted, self._valid.loss_by_employer(fitted))

    def _sigmas(self, penalties: Penalties) -> Floats:
        return np.array(list(penalties.sigmas.values()))[self._column_groups]
