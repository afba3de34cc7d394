from dataclasses import replace

import numpy as np
import pytest

from clicklens.ctr.position.effects import PositionEffects
from clicklens.evidence.pages import Pages, moved_positions
from clicklens.evidence.replay import LARGEST_RATIO, forecast

SEEN = np.array([1, 0.7, 0.5, 0.45, 0.4, 0.3])
EXACT = PositionEffects.exactly(SEEN)
LOG_POSITION = np.log(np.arange(1, 7))
UNSURE = PositionEffects(EXACT.log_seen, 0.1**2 * np.outer(LOG_POSITION, LOG_POSITION))


def pages_of(page, position, is_clicked, chance, user=None, bid=0.0, weight=1.0):
    moved, ones = moved_positions(position, np.lexsort((-chance, page))), np.ones(len(page))
    user = page if user is None else user
    outcomes = is_clicked > 0, np.zeros(len(page), bool)
    return Pages(page, user, weight * ones, position, *outcomes, bid * ones, chance, moved)


def by_hand(*rows, **options):
    """From rows of (page, position, is clicked, chance in per cent)."""
    page, position, is_clicked, percent = np.array(rows).T
    return pages_of(page, position, is_clicked, percent / 100, **options)


def found(pages, effects=EXACT):
    return forecast(pages, effects, np.ones(len(pages.page)), np.random.default_rng(0))


def board(random, count, stop=0.0, in_order=False, keenness=1.0):
    """Pages in random order, their position curve, and the true lift of the best order."""
    user = random.integers(count // 10, size=count)
    appeal = random.beta(2, 8, (count, 6))
    ctr = appeal * np.where(user % 2, keenness, 1 / keenness)[:, None] / keenness**0.5
    ctr = ctr.clip(max=1)

    def clicks(ctr):
        is_seen = random.random((count, 1 if in_order else 6)) < SEEN
        would_click = is_seen & (random.random(ctr.shape) < ctr)
        leaves = would_click & (random.random(ctr.shape) < stop)
        return would_click & (leaves.cumsum(axis=1) - leaves == 0)

    logged, best = (sum(clicks(one) for _ in range(30)).sum(0) for one in (ctr, -np.sort(-ctr)))
    page, position = np.divmod(np.arange(6 * count), 6)
    pages = pages_of(page, position + 1, clicks(ctr).ravel(), appeal.ravel(), user[page])
    return pages, PositionEffects.exactly(logged), best.sum() / logged.sum() - 1


def test_a_click_counts_by_how_much_more_its_ad_would_be_seen():
    rises = [(0, 1, 0, 5), (0, 2, 1, 9)]
    all_clicked = [(1, 1, 1, 5), (1, 2, 1, 7), (1, 3, 1, 6)]
    result = found(by_hand(*rises, *all_clicked, *((page, 1, 0, 5) for page in range(2, 30))))
    assert result.stop == 0
    assert result.clicks.lift == pytest.approx((1 / 0.7 + 0.5 + 1 / 0.7 + 0.7 / 0.5) / 4 - 1)


def test_ads_are_dealt_to_the_positions_that_the_page_had():
    assert by_hand((0, 11, 1, 1), (0, 14, 1, 2), (0, 19, 1, 3)).moved.tolist() == [19, 14, 11]


def test_the_logged_order_gives_exactly_zero():
    pages, _, _ = board(np.random.default_rng(0), 500, stop=0.5)
    clicks = found(replace(pages, moved=pages.position), UNSURE).clicks
    assert (clicks.lift, clicks.low, clicks.high) == pytest.approx((0, 0, 0), abs=1e-12)


def test_the_interval_holds_the_truth_and_widens_with_the_curves_error():
    random, held = np.random.default_rng(0), 0
    for _ in range(15):
        pages, _, truth = board(random, 1000)
        clicks = found(pages).clicks
        held += clicks.low <= truth <= clicks.high
    assert held >= 13 and clicks.high - clicks.low < 0.15
    wider = found(pages, UNSURE).clicks
    assert wider.low < clicks.low - 0.01 and wider.high > clicks.high + 0.01


@pytest.mark.parametrize("in_order", [False, True])
def test_users_who_stop_are_allowed_for(in_order):
    pages, curve, truth = board(np.random.default_rng(1), 20_000, 0.8, in_order)
    result, seen = found(pages, curve), np.exp(curve.log_seen)
    by_position = (seen[pages.moved - 1] / seen[pages.position - 1])[pages.is_clicked].mean() - 1
    assert by_position > 1.5 * truth
    assert result.clicks.lift == pytest.approx(truth, abs=0.025)
    assert result.stop == pytest.approx(0.8, abs=0.05)


def test_keen_users_do_not_hide_that_users_stop():
    pages, curve, truth = board(np.random.default_rng(1), 20_000, 0.8, keenness=2)
    known, anonymous = (
        found(replace(pages, user=user), curve) for user in (pages.user, pages.page)
    )
    assert abs(known.clicks.lift - truth) < 0.7 * abs(anonymous.clicks.lift - truth)


def test_revenue_counts_each_click_by_its_bid():
    pages, _, _ = board(np.random.default_rng(0), 1000)
    assert found(pages).revenue is None
    result = found(replace(pages, bid=2.0 * (pages.moved > pages.position)))
    assert result.revenue.high < 0 < result.clicks.low


def test_applications_count_only_the_clicks_that_led_to_one():
    pages, _, _ = board(np.random.default_rng(0), 1000)
    assert found(pages).applications is None
    result = found(replace(pages, is_applied=pages.is_clicked & (pages.moved > pages.position)))
    assert result.applications.high < 0 < result.clicks.low


def test_days_keep_their_pages_apart_and_their_weights():
    up, down = by_hand((7, 1, 0, 1), (7, 2, 1, 2), weight=3), by_hand((7, 1, 0, 2), (7, 2, 1, 1))
    both = Pages.concatenate([up, down])
    assert both.page.tolist() == [0, 0, 1, 1]
    assert found(both).clicks.lift == pytest.approx((3 / 0.7 + 1) / 4 - 1)


def test_a_very_large_ratio_is_clipped_and_counted():
    pages = by_hand((0, 1, 0, 1), (0, 500, 1, 2), (1, 1, 0, 2), (1, 2, 1, 1))
    result = found(pages, PositionEffects.exactly([1, 0.001]))
    assert (result.clicks.lift, result.clipped) == (pytest.approx((LARGEST_RATIO - 1) / 2), 1)
