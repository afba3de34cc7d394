"""exp and log as polynomials, good to a few units in the last place.

A loop that calls the C library takes one number at a time. These have no calls and no branches,
so the compiler runs a loop over them on whole vector registers.
"""

import math

import numpy as np

from clicklens.threads import inlined

_LOG_2 = math.log(2)
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_LEAST_EXPONENT = -708.0  # e to this power is the smallest number with full precision
_EXPM1_SERIES = np.array([1 / math.factorial(n) for n in range(13, 0, -1)])
_ATANH_SERIES = 1 / np.arange(31, 0, -2)


@inlined
def exp_and_expm1(x: float) -> tuple[float, float]:
    """eˣ and eˣ − 1 for x ≤ 0, as 2ⁿ eʳ with r small."""
    x = max(x, _LEAST_EXPONENT)
    n = np.rint(x * (1 / _LOG_2))
    r = x - n * _LOG_2
    series = 0.0
    for coefficient in _EXPM1_SERIES:
        series = (series + coefficient) * r
    scale = np.int64((np.int64(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float64)
    return scale * (series + 1), series if n == 0 else scale * (series + 1) - 1


@inlined
def log1p(x: float) -> float:
    """log(1 + x) for x in [−½, 1], as 2 atanh(x / (2 + x))."""
    s = x / (2 + x)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (s * s) + coefficient
    return 2 * s * series


@inlined
def log(x: float) -> float:
    """log x for x > 0, as log(2ⁿ m) with m in (½, 1]."""
    bits = np.float64(x).view(np.int64)
    n = ((bits - 1) >> _MANTISSA_BITS) - _EXPONENT_BIAS + 1
    return n * _LOG_2 + log1p(np.int64(bits - (n << _MANTISSA_BITS)).view(np.float64) - 1)
