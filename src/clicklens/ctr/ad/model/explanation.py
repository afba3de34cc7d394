"""Why a job scores as it does: its logit, split into parts that a person can name."""

import json
import math

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.arrays import Sparse, blocks
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import Contributions
from clicklens.ctr.text.words import Vocabulary

_SHOWN = 5  # contributions named on each side
_SMALLEST = 0.005  # a smaller one would read as 0%


def contributions(model: AdModel, jobs: Jobs) -> Contributions:
    """Each job's logit less `model.baseline`, in parts. Parts with the same label are summed."""
    groups = model.features.explain(jobs, model.coef)
    labels = Vocabulary(list(dict.fromkeys(label for group in groups for label in group.labels)))
    total: Sparse = sparse.csr_array((len(jobs), len(labels)))
    for group in groups:
        cells = group.values.tocoo()
        columns = labels.find(group.labels)[cells.col]
        total += sparse.csr_array((cells.data, (cells.row, columns)), shape=total.shape)
    return Contributions(labels.words, total)


def explain(model: AdModel, jobs: Jobs) -> pa.Table:
    """`raises` and `lowers` in words, and `contributions`: a JSON object that sums to the logit."""
    rows = []
    for block in blocks(len(jobs)):
        parts = contributions(model, jobs.take(block))
        ends = parts.values.indptr
        for job in map(slice, ends[:-1], ends[1:]):
            labels = [parts.labels[at] for at in parts.values.indices[job]]
            rows.append(_describe(model.baseline, labels, parts.values.data[job]))
    columns = dict.fromkeys(("raises", "lowers", "contributions"), pa.string())
    return pa.Table.from_pylist(rows, pa.schema(columns))


def _describe(baseline: float, labels: list[str], values: np.ndarray) -> dict[str, str]:
    order = np.argsort(values, kind="stable")
    raises = {labels[at]: values[at] for at in order[::-1][:_SHOWN] if values[at] > _SMALLEST}
    lowers = {labels[at]: values[at] for at in order[:_SHOWN] if values[at] < -_SMALLEST}
    named = raises | lowers
    whole = {
        "baseline": baseline,
        **named,
        "all other features": values.sum() - sum(named.values()),
    }
    return {
        "raises": _in_words(raises),
        "lowers": _in_words(lowers),
        "contributions": json.dumps(whole, ensure_ascii=False),
    }


def _in_words(parts: dict[str, float]) -> str:
    """Each part as the change that it makes to the odds of a click."""
    return "; ".join(f"{label} ({math.expm1(value):+.0%})" for label, value in parts.items())
