"""The rounds taken together, and a model's weights as a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from clicklens.ctr.model.ad_model import CtrModel
from clicklens.ctr.training.penalties import Penalties, geometric_mean

WEIGHTS = pa.schema({"group": pa.string(), "feature": pa.string(), "weight": pa.float64()})


def summarise(rounds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A gain is that of the mean divergences, so no round counts for more through an easy draw."""

    def mean(name: str) -> float:
        return float(np.mean([figures[name] for figures in rounds]))

    def gain(model: str, baseline: str) -> float:
        return 1 - mean(model) / mean(baseline) if mean(baseline) > 1e-9 else 0.0

    bins = {
        name: np.sum([figures["calibration"][name] for figures in rounds], axis=0)
        for name in rounds[0]["calibration"]
    }
    observed = bins["observed"].sum()
    return {
        "rounds": list(rounds),
        "valid_gain": gain("valid_kl_mean", "valid_baseline_kl_mean"),
        "test_gain": gain("test_kl_mean", "baseline_kl_mean"),
        "test_gain_deviation": float(np.std([figures["test_gain"] for figures in rounds])),
        "test_kl_mean": mean("test_kl_mean"),
        "baseline_kl_mean": mean("baseline_kl_mean"),
        "predicted_over_observed": bins["predicted"].sum() / observed if observed else None,
        "calibration": bins,
        "penalties": asdict(Penalties.typical([Penalties(**r["penalties"]) for r in rounds])),
        "strength": geometric_mean([figures["strength"] for figures in rounds]),
    }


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
