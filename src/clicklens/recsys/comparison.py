"""Means over users, their intervals, and paired tests, all from one bootstrap.

Users are the unit: one user's ratings are not independent. Every model, metric and repeat sees
the same resamples, so a difference is paired, and can be significant even where the two
models' own intervals overlap.
"""

import itertools
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

from clicklens.recsys.matrix import Floats
from clicklens.recsys.metrics import RMSE, Metric
from clicklens.recsys.results import LEVEL, MetricResult, PairedDifference

_RESAMPLES_AT_ONCE = 100


class Bootstrap:
    """`tables` holds each model's per-user values, a table for each repeat."""

    def __init__(
        self,
        tables: Mapping[str, Sequence[pa.Table]],
        metrics: Sequence[Metric],
        *,
        cold: bool,
        resamples: int,
        seed: int,
    ) -> None:
        self.models, self.metrics = list(tables), metrics
        repeats = [_Sums(repeat, metrics, cold) for repeat in zip(*tables.values(), strict=True)]
        self._tested, self._judged = repeats[0].tested, repeats[0].judged
        self._by_repeat = np.array([sums.pooled(np.ones((1, sums.users)))[0] for sums in repeats])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-NaN metrics
            self._values = np.nanmean(self._by_repeat, axis=0)
            self._draws = np.nanmean([sums.resampled(resamples, seed) for sums in repeats], axis=0)

    def results(self) -> Iterator[MetricResult]:
        """The counts of users are those of the first repeat."""
        for (m, model), (n, metric) in itertools.product(
            enumerate(self.models), enumerate(self.metrics)
        ):
            if np.isnan(self._values[m, n]):
                continue
            repeats = _defined(self._by_repeat[:, m, n])
            judged = int(self._judged[m, n])
            yield MetricResult(
                model=model,
                **_estimate(metric, self._values[m, n], self._draws[:, m, n]),
                spread=repeats.std(ddof=1) if len(repeats) > 1 else None,
                users=judged,
                skipped=self._tested - judged,
            )

    def differences(self, blind: Collection[Metric] = ()) -> Iterator[PairedDifference]:
        """Each model minus each later one. No difference on a `blind` metric is significant."""
        for n, metric in enumerate(self.metrics):
            pairs = list(self._pairs(n, is_blind=metric in blind))
            for pair, p in zip(pairs, holm([pair.p for pair in pairs]), strict=True):
                yield pair.model_copy(update={"p": p})

    def _pairs(self, n: int, is_blind: bool) -> Iterator[PairedDifference]:
        for (a, model), (b, other) in itertools.combinations(enumerate(self.models), 2):
            value = self._values[a, n] - self._values[b, n]
            if np.isnan(value):
                continue
            draws = _defined(self._draws[:, a, n] - self._draws[:, b, n])
            is_testable = self._judged[a, n] > 1 and abs(value) > 1e-12 and not is_blind
            p = 2 * ndtr(-abs(value) / max(draws.std(), 1e-15)) if is_testable else 1.0
            estimate = _estimate(self.metrics[n], value, draws)
            yield PairedDifference(model=model, other=other, p=p, **estimate)


class _Sums:
    """One repeat. A metric is a ratio of two sums over users; this holds each user's terms."""

    def __init__(self, tables: Sequence[pa.Table], metrics: Sequence[Metric], cold: bool) -> None:
        ratings = tables[0]["test_ratings"].to_numpy()
        is_member = (tables[0]["is_cold"].to_numpy() == cold) & (ratings > 0)
        self.users, self.tested = len(ratings), int(is_member.sum())
        self._members = np.flatnonzero(is_member)
        values = np.array(
            [[table[m.key].to_numpy()[is_member] for m in metrics] for table in tables]
        )
        self._weights = (~np.isnan(values)).astype(float)
        self.judged = self._weights.sum(axis=2)
        self._terms = np.nan_to_num(values, copy=False)
        self._is_rmse = rmse = np.array([metric == RMSE for metric in metrics])
        self._weights[:, rmse] *= ratings[is_member]
        self._terms[:, rmse] *= self._terms[:, rmse] * self._weights[:, rmse]

    def pooled(self, copies: Floats) -> Floats:
        """Resamples x models x metrics, given how often each resample holds each user."""
        members = copies[:, self._members]
        terms, weights = (np.tensordot(members, x, (1, 2)) for x in (self._terms, self._weights))
        means: Floats = np.divide(terms, weights, np.full_like(terms, np.nan), where=weights > 0)
        means[..., self._is_rmse] **= 0.5
        return means

    def resampled(self, resamples: int, seed: int) -> Floats:
        random, parts = np.random.default_rng(seed), []
        for start in range(0, resamples, _RESAMPLES_AT_ONCE):
            size = min(_RESAMPLES_AT_ONCE, resamples - start), self.users
            picks = random.integers(self.users, size=size)
            copies = [np.bincount(row, minlength=self.users) for row in picks]
            parts.append(self.pooled(np.array(copies, float)))
        return np.concatenate(parts)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the chance of any false finding among these stays below the level."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in corrected]


def _estimate(metric: Metric, value: float, draws: Floats) -> dict[str, Any]:
    """The fields that results and differences share."""
    low, high = np.quantile(_defined(draws), [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    protocol = {"candidates": metric.candidates, "relevant": metric.relevant, "k": metric.k}
    interval = {"low": min(low, value), "high": max(high, value)}
    return {"metric": metric.name, **protocol, "value": value, **interval}


def _defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]
