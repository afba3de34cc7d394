"""Making an overlay. Nothing is trained: each ad's rates take one Bayesian step on its clicks."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import logit

from clicklens.ctr.arrays import Floats, Ints, Mask, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.search.model.factor import Step, averaging_shift
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.ads import IdIndex
from clicklens.ranking.overlay import Overlay

_LEVEL_CLICKS = 100  # the weight of the belief that the board's rate is as usual: within a tenth
_EDGE = 1e-6  # how near to 0 or 1 a chance may come


def with_changes(
    night: AdIndex, day: date, jobs: Jobs | None, is_active: Mask, closed: Ints
) -> AdIndex:
    """The board on that day, with these new and edited `jobs`, and these of its rows closed."""
    ids, first = jobs.ids.to_pylist() if jobs else [], len(night.board)
    numbers, former = first + np.arange(len(ids)), night.ids.find(ids)
    latest = np.arange(first + len(ids), dtype=np.int32)
    latest[former[former >= 0]] = numbers[former >= 0]
    is_open = np.append(night.board.is_active, is_active) & (latest == np.arange(len(latest)))
    is_open[closed] = False
    on_the_day = replace(night, day=max(night.day, day.toordinal() - 1))
    ads = on_the_day.rate(jobs, is_active) if jobs else None
    every = [night.board, ads] if ads else [night.board]
    none = sparse.csr_array((len(latest) + 1, night.record.views.shape[1]))
    overlay = Overlay(
        day.toordinal(),
        ads,
        IdIndex.of(ids),
        latest,
        Counts(none, none),
        is_open,
        np.concatenate([one.adjusted_ctr for one in every]),
        np.concatenate([one.evidence for one in every]),
        step=None,
    )
    return night.under(overlay)


def ids_by_number(index: AdIndex) -> pa.ChunkedArray:
    """Null for a version that is replaced."""
    assert index.overlay
    latest = index.overlay.latest
    return pc.if_else(latest == np.arange(len(latest)), index.job_ids, None)


def with_clicks(index: AdIndex, counts: Counts, rows: Iterable[pa.RecordBatch]) -> Overlay:
    """The overlay that `with_changes` made, moved by the views and clicks since the night.

    `counts` has them by number and position. `rows` has the same views as `Views.of_table` takes
    them, with their count in `views` and the ad's number in `job`.
    """
    overlay = index.overlay
    assert overlay
    views, clicks = index.ad_model.effective_views(counts), counts.clicks.sum(axis=1)
    evidence = overlay.evidence + views
    adjusted = overlay.adjusted_ctr + (clicks - views * overlay.adjusted_ctr) / evidence
    step = None
    if model := index.search_model:
        prepared = (ads.searchable for ads in index.layers)
        variances = [one.terms[0].variance for one in prepared if isinstance(one, PreparedAds)]
        expected = _expected_clicks(index, rows, len(clicks))
        step = bayes_step(
            np.concatenate(variances), model.position.exposure(counts), expected, clicks
        )
    record = counts.with_empty_row()
    return replace(overlay, record=record, adjusted_ctr=adjusted, evidence=evidence, step=step)


def bayes_step(variance: Floats, seen: Floats, expected: Floats, clicks: Floats) -> Step:
    """How each ad's logit moves, if its `seen` views drew `clicks` where `expected` were due.

    The ad's chance gets the Beta prior whose logit has that `variance`. What all the ads gain or
    lose together, as when a clicks file lags behind its views, counts for none of them.
    """
    step = Step(np.zeros(len(seen)), np.ones(len(seen)))
    rows = np.flatnonzero((expected > 0) & (variance > 0))
    variance, seen, expected, clicks = (one[rows] for one in (variance, seen, expected, clicks))
    weight = 1 / (1 + variance * expected)  # so that no single ad sets the level
    level = (_LEVEL_CLICKS + weight @ clicks) / (_LEVEL_CLICKS + weight @ expected)
    before = ratio(expected, seen).clip(_EDGE, 1 - _EDGE)
    strength = 1 / (variance * before * (1 - before))
    evidence = strength + level * seen
    after = ((strength * before + clicks) / evidence).clip(_EDGE, 0.99)
    left = np.minimum(variance, 1 / (evidence * after * (1 - after)))
    # The chances are means over the uncertainty, of which less is now left.
    old, new = logit(before), logit(after)
    step.shift[rows] = new - averaging_shift(new, left) - old + averaging_shift(old, variance)
    step.variance_left[rows] = left / variance
    return step


def _expected_clicks(index: AdIndex, rows: Iterable[pa.RecordBatch], ads: int) -> Floats:
    expected = np.zeros(ads)
    for batch in rows:
        numbers = batch["job"].to_numpy()
        chances = index.chances(pa.table(batch), index.by_number(numbers), None)[0]
        expected += np.bincount(numbers, chances * batch["views"].to_numpy(), ads)
    return expected
