import math

import numpy as np
from numpy.testing import assert_allclose

from clicklens.optim.elementary import exp_and_expm1, log, log1p


def test_exponentials_match_the_c_library():
    xs = -np.concatenate([np.geomspace(1e-300, 700, 500), np.linspace(0, 3, 500)])
    exp, expm1 = np.transpose([exp_and_expm1(x) for x in xs])
    assert_allclose(exp, np.exp(xs), rtol=1e-13)
    assert_allclose(expm1, np.expm1(xs), rtol=2e-15)


def test_exponentials_of_huge_arguments_stay_positive():
    exp, expm1 = exp_and_expm1(-math.inf)
    assert 0 < exp < 1e-300
    assert expm1 == -1


def test_logarithms_match_the_c_library():
    xs = np.concatenate([np.geomspace(1e-300, 1, 500), np.linspace(0.01, 1, 500), [0.25, 0.5]])
    assert_allclose([log1p(x) for x in xs], np.log1p(xs), rtol=1e-15)
    assert_allclose([log(x) for x in xs], np.log(xs), rtol=1e-15)
