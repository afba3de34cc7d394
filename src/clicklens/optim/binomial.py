"""The loss of one row and its two derivatives by the logit z, for any least number of clicks.

With v views, c clicks, p = sigmoid(z) and q = 1 − p, a row that was kept only because it had at
least k clicks has

    loss      = −c log p − (v − c) log q + log P,   P = P(at least k clicks) = I_p(k, v − k + 1)
    slope     = v p − c + r,                        r = d log P / dz = k C(v, k) p^k q^(v−k+1) / P
    curvature = v p q + r (k − (v + 1) p − r)

The incomplete beta function I extends P to views that are not whole. With k = 0, P is 1 and r is 0.
"""

import math

import numpy as np
from numba import prange

from clicklens.optim.arrays import Floats
from clicklens.optim.elementary import exp_and_expm1, log, log1p
from clicklens.threads import inlined, kernel, parallel_kernel

_BLOCK = 1024
_NEGLIGIBLE = 1e-17
_LEAST_CURVATURE = 1e-14  # the solver divides by sums of curvatures
_LOG_SMALL = math.log(0.01)
# Below this logit log P is k z plus a constant, and not far below it p would underflow.
_LINEAR_BELOW = -300.0


@parallel_kernel
def fill_terms(
    logits: Floats,
    views: Floats,
    clicks: Floats,
    weights: Floats,
    min_clicks: int,
    log_choices: Floats,
    terms: Floats,
) -> None:
    """Write each row's weighted loss, slope and curvature to the three rows of `terms`."""
    for block in prange(-(-len(logits) // _BLOCK)):
        rows = slice(block * _BLOCK, (block + 1) * _BLOCK)
        z, v, w = logits[rows], views[rows], weights[rows]
        values, slopes, curvatures = terms[0, rows], terms[1, rows], terms[2, rows]
        # log P and r are kept in `values` and `slopes` until `_finish` overwrites them.
        if min_clicks == 1:
            _fill_one_click(z, v, values, slopes)
        elif min_clicks > 1:
            _fill_many_clicks(z, v, min_clicks, log_choices[rows], values, slopes)
        _finish(z, v, clicks[rows], w, min_clicks, values, slopes, curvatures)


@kernel
def _finish(
    logits: Floats,
    views: Floats,
    clicks: Floats,
    weights: Floats,
    k: int,
    values: Floats,
    slopes: Floats,
    curvatures: Floats,
) -> None:
    for i in range(len(logits)):
        v, c = views[i], clicks[i]
        p, q, log_p, log_q = _sigmoid(logits[i])
        log_kept, r = (values[i], slopes[i]) if k else (0.0, 0.0)
        values[i] = weights[i] * (log_kept - c * log_p - (v - c) * log_q)
        slopes[i] = weights[i] * ((v - c) * p - c * q + r)
        curvatures[i] = weights[i] * max(v * p * q + r * (k - (v + 1) * p - r), _LEAST_CURVATURE)


@inlined
def _sigmoid(z: float) -> tuple[float, float, float, float]:
    """p, q and their logarithms, each to full precision however near 0 or 1."""
    odds, _ = exp_and_expm1(-abs(z))
    larger, log_larger = 1 / (1 + odds), -log1p(odds)
    p, q = (larger, odds * larger) if z >= 0 else (odds * larger, larger)
    return p, q, log_larger + min(z, 0.0), log_larger - max(z, 0.0)


@kernel
def _fill_one_click(logits: Floats, views: Floats, log_kept: Floats, r: Floats) -> None:
    """For k = 1, P is 1 − q^v."""
    for i in range(len(logits)):
        z = max(logits[i], _LINEAR_BELOW)
        p, _, _, log_q = _sigmoid(z)
        dropped, minus_kept = exp_and_expm1(views[i] * log_q)
        log_kept[i] = log(-minus_kept) + min(logits[i] - _LINEAR_BELOW, 0.0)
        r[i] = views[i] * p * dropped / -minus_kept


@kernel
def _fill_many_clicks(
    logits: Floats, views: Floats, k: int, log_choices: Floats, log_kept: Floats, r: Floats
) -> None:
    """1 − P is a sum of k terms; where P is small, that would cancel, and P has its own series."""
    for i in range(len(logits)):
        v = views[i]
        p, q, log_p, log_q = _sigmoid(logits[i])
        log_edge = log_choices[i] + k * log_p + (v - k + 1) * log_q  # r = k edge / P
        if (v + 1) * p < k and log_edge < _LOG_SMALL:
            # P = edge × Σ_n pⁿ (v+1)(v+2)…(v+n) / ((k+1)(k+2)…(k+n))
            total, term, n = 1.0, 1.0, 1
            while term > _NEGLIGIBLE * total:
                term *= p * (v + n) / (k + n)
                total += term
                n += 1
            log_kept[i], r[i] = log_edge + math.log(total), k / total
        else:
            # 1 − P is the chance of k − 1 clicks, plus that of k − 2, and so on down.
            edge = math.exp(log_edge)
            dropped, term = 0.0, edge * k / ((v - k + 1) * p)
            for count in range(k - 1, -1, -1):
                dropped += term
                term *= count * q / ((v - count + 1) * p)
            log_kept[i], r[i] = math.log1p(-dropped), k * edge / (1 - dropped)


def log_choices(views: Floats, count: int) -> Floats:
    """log C(views, count) as a product: gamma functions of millions of views would lose digits."""
    total = np.zeros(len(views))
    for taken in range(count):
        total += np.log((views - taken) / (taken + 1))
    return total
