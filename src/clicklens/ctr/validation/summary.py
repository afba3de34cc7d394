"""The rounds taken together, and a model's weights as a table."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pyarrow as pa

from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.training.penalties import Penalties, geometric_mean
from clicklens.ctr.validation.divergence import gain_over
from clicklens.ctr.validation.results import (
    CalibrationBins,
    CrossValidation,
    RoundResult,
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
        penalties=Penalties.typical([one.penalties for one in rounds]),
        strength=geometric_mean([one.strength for one in rounds]),
    )


def weight_table(model: CtrModel) -> pa.Table:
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
