"""The rounds taken together, and a model's weights as a table."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pyarrow as pa

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.training.penalties import best_scale, best_sparsity, geometric_mean
from clicklens.ctr.ad.validation.results import (
    CalibrationBins,
    CrossValidation,
    GainOnAds,
    Penalties,
    RecordsGain,
    RoundResult,
    gain_over,
)

WEIGHTS = pa.schema({"group": pa.string(), "feature": pa.string(), "weight": pa.float64()})


def summarise(rounds: Sequence[RoundResult]) -> CrossValidation:
    """Gains come from the mean divergences, so a round with easy test jobs weighs no more."""
    valid = fmean(one.valid_kl_mean for one in rounds)
    valid_baseline = fmean(one.valid_baseline_kl_mean for one in rounds)
    test = fmean(one.test_kl_mean for one in rounds)
    test_baseline = fmean(one.baseline_kl_mean for one in rounds)
    bins = [one.calibration for one in rounds]
    seen, predicted, observed = np.sum([[b.exposure, b.predicted, b.observed] for b in bins], 0)
    return CrossValidation(
        rounds=list(rounds),
        valid_gain=gain_over(valid_baseline, valid),
        test_gain=gain_over(test_baseline, test),
        test_gain_deviation=float(np.std([one.test_gain for one in rounds])),
        test_kl_mean=test,
        baseline_kl_mean=test_baseline,
        predicted_over_observed=predicted.sum() / observed.sum() if observed.any() else None,
        calibration=CalibrationBins(
            exposure=seen.tolist(), predicted=predicted.tolist(), observed=observed.tolist()
        ),
        penalties=_pooled_penalties(rounds),
        strength=geometric_mean([one.strength for one in rounds]),
        employer_record=_total([one.employer_record for one in rounds]),
        repost_record=_total([one.repost_record for one in rounds]),
        known_employers=_pooled_gain([one.known_employers for one in rounds]),
        new_employers=_pooled_gain([one.new_employers for one in rounds]),
    )


def _pooled_penalties(rounds: Sequence[RoundResult]) -> Penalties:
    """What has the least validation loss over all rounds; with a fixed sigma, their mean choice."""
    choices = [one.penalties for one in rounds]
    names = dict.fromkeys(name for choice in choices for name in choice.sigmas)
    sigmas = {
        name: geometric_mean([c.sigmas[name] / c.scale for c in choices if name in c.sigmas])
        for name in names
    }
    sparsity = geometric_mean([choice.sparsity for choice in choices])
    memorised = fmean(choice.memorised for choice in choices)
    if not all(one.valid_loss_by_scale for one in rounds):
        return Penalties(sigmas, sparsity, memorised=memorised)
    # A job that validates in several rounds is still one piece of evidence.
    overlap = 1 + (len(rounds) - 1) / 10
    scale = best_scale(np.sum([one.valid_loss_by_scale for one in rounds], axis=0) / overlap)
    if walked := [one for one in rounds if one.path]:
        sparsities, losses = np.array([point.sparsity for point in walked[0].path]), 0.0
        for one in walked:
            steps = [(np.log(point.sparsity), point.valid_loss_mean) for point in one.path[::-1]]
            losses += one.valid_jobs * np.interp(np.log(sparsities), *np.transpose(steps))
        sparsity = best_sparsity(sparsities, np.divide(losses, overlap))
    scaled = {name: scale * sigma for name, sigma in sigmas.items()}
    return Penalties(scaled, sparsity, scale, memorised)


def _total(parts: Sequence[RecordsGain]) -> RecordsGain:
    return RecordsGain(
        jobs=sum(part.jobs for part in parts),
        kl_with=sum(part.kl_with for part in parts),
        kl_without=sum(part.kl_without for part in parts),
    )


def _pooled_gain(parts: Sequence[GainOnAds]) -> GainOnAds:
    return GainOnAds.of(
        sum(part.jobs for part in parts),
        sum(part.kl_sum for part in parts),
        sum(part.baseline_kl_sum for part in parts),
    )


def weight_table(model: AdModel) -> pa.Table:
    """The features that the L1 penalty left in, with their weights."""
    names = [(group.name, column) for group in model.features.groups for column in group.columns]
    chosen = np.flatnonzero(model.coef)
    groups, features = ([names[at][side] for at in chosen] for side in (0, 1))
    return pa.table([groups, features, model.coef[chosen]], schema=WEIGHTS)


def selection_table(weights: Sequence[pa.Table]) -> pa.Table:
    """For each feature, the share of the rounds that gave it a weight."""
    rounds = Counter(name for table in weights for name in table["feature"].to_pylist())
    ranked = sorted(rounds, key=lambda name: (-rounds[name], name))
    shares = np.array([rounds[name] for name in ranked]) / len(weights)
    return pa.table({"feature": pa.array(ranked, pa.string()), "selected": shares})
