import numpy as np
import pytest

from clicklens.ctr.model.position_effects import PositionEffects
from clicklens.ctr.search.replay import LARGEST_RATIO, MovedClicks, estimate_lift

SEEN = [1, 0.5, 0.4, 0.25]
EXACT = PositionEffects.exactly(SEEN)
LOG_POSITION = np.log([1, 2, 3, 4])
UNSURE = PositionEffects(EXACT.log_seen, 0.1**2 * np.outer(LOG_POSITION, LOG_POSITION))


def moved(*rows, weight=1.0):
    """From rows of (page, position, is clicked, score)."""
    page, position, is_clicked, scores = np.array(rows).T
    return MovedClicks.by_scores(page, position, is_clicked > 0, scores, weight)


def lift(clicks, effects=EXACT):
    return estimate_lift(clicks, effects, np.random.default_rng(0))


def board(random, pages=1500):
    page, position = np.divmod(np.arange(4 * pages), 4)
    ctr = random.beta(2, 8, len(page))
    return page, position + 1, random.random(len(page)) < ctr * np.take(SEEN, position), ctr


def test_a_click_counts_by_how_much_more_its_ad_would_be_seen():
    clicks = moved((0, 2, 1, 9), (1, 1, 1, 0), (0, 1, 0, 0), (1, 2, 0, 5), (1, 3, 0, 7))
    assert lift(clicks).value == pytest.approx((1 / 0.5 + 0.4 / 1) / 2 - 1)


def test_ads_are_dealt_to_the_positions_that_the_page_had():
    clicks = moved((0, 11, 1, 1), (0, 14, 1, 2), (0, 19, 1, 3))
    assert clicks.moved.tolist() == [19, 14, 11]


@pytest.mark.parametrize("has_ties", [False, True])
def test_the_logged_order_gives_exactly_zero(has_ties):
    random = np.random.default_rng(0)
    page, position, is_clicked, _ = (column[::-1] for column in board(random))
    scores = np.zeros(len(page)) if has_ties else -position
    found = lift(MovedClicks.by_scores(page, position, is_clicked, scores), UNSURE)
    assert (found.value, found.low, found.high) == (0, 0, 0)


def test_the_interval_holds_the_truth_and_widens_with_the_curves_error():
    random, held = np.random.default_rng(0), 0
    for _ in range(30):
        page, position, is_clicked, ctr = board(random)
        by_page = ctr.reshape(-1, 4)
        truth = (np.sort(by_page)[:, ::-1] @ SEEN).sum() / (by_page @ SEEN).sum() - 1
        clicks = MovedClicks.by_scores(page, position, is_clicked, ctr)
        found = lift(clicks)
        held += found.low <= truth <= found.high
    assert held >= 26 and found.high - found.low < 0.2
    wider = lift(clicks, UNSURE)
    assert wider.low < found.low - 0.01 and wider.high > found.high + 0.01


def test_days_keep_their_pages_apart_and_their_weights():
    up, down = moved((0, 1, 0, 0), (0, 2, 1, 1), weight=3), moved((0, 1, 1, 0), (0, 2, 0, 1))
    both = MovedClicks.concatenate([up, down])
    assert both.page.tolist() == [0, 1]
    assert lift(both).value == pytest.approx((3 * 2 + 0.5) / 4 - 1)


def test_a_very_large_ratio_is_clipped_and_counted():
    clicks = moved((0, 1, 0, 0), (0, 50, 1, 1), (1, 1, 1, 0))
    found = lift(clicks, PositionEffects.exactly([1, 0.001]))
    assert (found.value, found.clipped) == (pytest.approx((LARGEST_RATIO + 1) / 2 - 1), 1)
