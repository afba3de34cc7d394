import numpy as np
import pytest

from clicklens.ctr.ad.validation.splits import forward_split, reshuffled_split
from clicklens.errors import ClicklensError


def parts_of(split):
    return split.train, split.valid, split.test


def test_an_employer_stays_on_one_side(board_window, defaults):
    settings = defaults.cv.model_copy(update={"split": "employer"})
    split = reshuffled_split(board_window, settings, np.random.default_rng(0))
    employers = [set(board_window.jobs.employer_groups()[rows]) for rows in parts_of(split)]
    assert sum(map(len, employers)) == len(set.union(*employers))
    kept = np.array([board_window.is_kept[rows].sum() for rows in parts_of(split)])
    assert kept.sum() == board_window.is_kept.sum()
    assert kept / kept.sum() == pytest.approx([0.8, 0.1, 0.1], abs=0.03)


@pytest.mark.parametrize("max_jobs", [20_000, 600])
def test_near_copies_stay_on_one_side_but_employers_do_not(board_window, defaults, max_jobs):
    twice = board_window.take(np.tile(np.arange(len(board_window)), 2))
    settings = defaults.cv.model_copy(update={"max_jobs": max_jobs})
    split = reshuffled_split(twice, settings, np.random.default_rng(0))
    train, valid, test = (set(rows % len(board_window)) for rows in parts_of(split))
    assert split.by == "ad" and not (train & valid or train & test or valid & test)
    employers = twice.jobs.employer_groups()
    assert np.isin(employers[split.test], employers[split.train]).mean() > 0.5
    kept = sum(twice.is_kept[rows].sum() for rows in parts_of(split))
    assert kept == pytest.approx(min(max_jobs, twice.is_kept.sum()), rel=0.05)


def test_new_employers_are_held_out_even_where_each_has_many_ads(plain_window, defaults):
    employers = np.arange(4000) % 200
    window = plain_window(9, np.ones(4000), employer=[f"firm {n}" for n in employers])
    first, second = (
        reshuffled_split(window, defaults.cv, np.random.default_rng(0), repeat) for repeat in (0, 1)
    )
    assert np.isin(employers[first.test], employers[first.train]).all()
    for rows in (second.valid, second.test):
        assert 0.5 < np.isin(employers[rows], employers[second.train]).mean() < 0.95


def test_a_large_set_is_sampled(board_window, defaults):
    settings = defaults.cv.model_copy(update={"max_jobs": 500, "split": "job"})
    split = reshuffled_split(board_window, settings, np.random.default_rng(0))
    assert [board_window.is_kept[rows].sum() for rows in parts_of(split)] == [400, 50, 50]


def test_a_board_of_two_employers_is_split_by_job(window_of, defaults):
    jobs = [{"employer": "ab"[n % 2]} for n in range(40)]
    window = window_of(jobs, [{"job": n, "views": 9, "clicks": 1} for n in range(40)])
    settings = defaults.cv.model_copy(update={"split": "employer"})
    split = reshuffled_split(window, settings, np.random.default_rng(0))
    assert (split.by, [len(rows) for rows in parts_of(split)]) == ("job", [32, 4, 4])
    with pytest.raises(ClicklensError, match="at least 3 days"):
        forward_split(window, 0, 10)


@pytest.mark.parametrize("repeat", [0, 9])
def test_a_forward_split_runs_in_time_order(board_window, repeat):
    split, last_day = forward_split(board_window, repeat, 10)
    train, valid, test = (board_window.record.take(rows).first_seen() for rows in parts_of(split))
    assert train.max() == last_day < valid.min() <= valid.max() < test.min()
