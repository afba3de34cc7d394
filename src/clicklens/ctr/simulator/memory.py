"""What simulated users remember of the ads that they have been shown."""

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats
from clicklens.ctr.simulator.scenario import PageScenario

BOREDOM = 0.5  # an ad that was seen and passed over n times keeps 1 / (1 + 0.5 n) of its clicks
KEPT_AFTER_CLICK = 0.4


def recall(candidates: pa.Table, shown: list[pa.Table], scenario: PageScenario) -> pa.Table:
    """The candidates with the `ctr` and `conversion` that follow from their users' earlier views.

    Of the views in `shown`, a candidate takes account only of those of earlier searches.
    """

    def column(name: str, tables: list[pa.Table] = shown) -> Floats:
        return np.concatenate([table[name].to_numpy() for table in tables])

    people, jobs, searches = (
        column(name, [candidates, *shown]).astype(np.int64)
        for name in ("person", "job_id", "search_id")
    )
    # One number orders the rows by user and job, and then by time.
    pairs = np.unique(people << 32 | jobs, return_inverse=True)[1] << 32
    asked, past = np.split(pairs | searches, [len(candidates)])
    order = np.argsort(past)
    first, last = np.searchsorted(past[order], [pairs[: len(candidates)], asked])

    def earlier(values: Floats) -> Floats:
        totals = np.append(0, values[order].cumsum())
        return np.asarray(totals[last] - totals[first])

    changed = {}
    if scenario.tastes:
        seen = scenario.position_curve[column("position").astype(int) - 1]
        kept = np.where(earlier(column("clicked")), KEPT_AFTER_CLICK, 1)
        kept /= 1 + BOREDOM * earlier(seen * (1 - column("clicked")))
        changed["ctr"] = kept
    if scenario.applications:
        changed["conversion"] = earlier(column("applied")) == 0
    for name, share in changed.items():
        chances = candidates[f"first_{name}"].to_numpy() * share
        candidates = candidates.set_column(candidates.column_names.index(name), name, [chances])
    return candidates
