import math

import numpy as np
import pytest
from scipy import stats

from clicklens.ctr.estimates import cluster_ids, log_click_rate, numbered, ratio_of_sums


def test_unrelated_rows_give_students_interval():
    values = np.random.default_rng(0).normal(size=12)
    mean = ratio_of_sums(values, np.ones(12), np.arange(12))
    assert mean.interval(0.05) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_copies_of_an_employers_job_add_no_certainty():
    top, bottom = np.random.default_rng(0).uniform(1, 2, (2, 10))
    once = ratio_of_sums(top, bottom, np.arange(10))
    copied = ratio_of_sums(top.repeat(50), bottom.repeat(50), np.arange(10).repeat(50))
    assert copied.interval(0.01) == pytest.approx(once.interval(0.01))


def test_intervals_cover_the_truth_where_employers_differ_in_size_and_luck():
    random, misses = np.random.default_rng(0), {"employers": 0, "jobs": 0}
    for _ in range(500):
        employers = np.arange(30).repeat(random.geometric(0.1, 30))
        exposure = np.full(len(employers), 20.0)
        clicks = random.poisson(exposure * random.gamma(10, 0.1, 30)[employers])
        for name, groups in (("employers", employers), ("jobs", np.arange(len(employers)))):
            low, high = log_click_rate(clicks, exposure, groups).interval(0.05)
            misses[name] += not low <= 0 <= high
    assert 10 <= misses["employers"] <= 45
    assert misses["jobs"] > 200


def test_one_employer_gives_no_bounds_and_no_click_gives_wide_ones():
    alone = ratio_of_sums(np.ones(3), np.ones(3), np.zeros(3, int))
    assert alone.interval(0.05) == (-math.inf, math.inf)
    low, high = log_click_rate(np.zeros(30), np.full(30, 0.1), np.arange(30)).interval(0.05)
    assert low < 0 < high


@pytest.mark.parametrize(
    ("employers", "groups"),
    [
        ([*"aabcde", None, None], [0, 0, 1, 2, 3, 4, 5, 6]),
        ([*"aabb"], [0, 1, 2, 3]),
        ([None, None], [0, 1]),
    ],
)
def test_jobs_are_related_by_employer_unless_there_are_few(window_of, employers, groups):
    jobs = [{"title": "Cook", "employer": employer} for employer in employers]
    window = window_of(jobs, [{"job": 0, "views": 1, "clicks": 0}])
    assert numbered(cluster_ids(window.jobs)).tolist() == groups
