import numpy as np
import pytest

from clicklens.ranking.order import in_order
from clicklens.ranking.variants import variant_of
from clicklens.settings import RankingSettings

CHANCES = np.array([0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def rules(slots=(), use_bids=True):
    return RankingSettings(
        goal="clicks", formula="click_chance", use_bids=use_bids, sponsored_slots=slots
    )


@pytest.mark.parametrize(
    ("bids", "options", "expected"),
    [
        ([0, 0, 0, 0, 0, 0], {}, "abcdef"),
        ([1, 1, 1, 1, 1, 9], {}, "fabcde"),
        ([0, 1, 0, 0, 5, 0], {}, "aecdbf"),
        ([0, 0, 0, 0, 0, 999], {}, "abcdef"),
        ([0, 1, 0, 0, 5, 0], {"use_bids": False}, "abcdef"),
        ([0, 1, 0, 0, 5, 0], {"slots": [1]}, "eacdbf"),
        ([0, 1, 0, 0, 5, 0], {"slots": [3, 1]}, "eabcdf"),
        ([0, 1, 0, 0, 5, 0], {"slots": [2, 2]}, "aecdbf"),
        ([1, 0, 0, 0, 0, 0], {"slots": [3, 50]}, "abcdef"),
        ([0, 1, 0, 0, 5, 0], {"slots": [1], "use_bids": False}, "bacdef"),
    ],
)
def test_by_hand(bids, options, expected):
    order = in_order(np.zeros(6, int), [CHANCES], np.array(bids, float), rules(**options))
    assert "".join("abcdef"[row] for row in order) == expected


def plainly(ads, chance, bid, slots):
    order = sorted(ads, key=lambda ad: -chance[ad])
    paid = iter(sorted((ad for ad in ads if bid[ad]), key=lambda ad: -chance[ad] * bid[ad]))
    order = [next(paid) if bid[ad] else ad for ad in order]
    for slot in sorted(slots):
        if below := [ad for ad in order[slot - 1 :] if bid[ad]]:
            order.remove(below[0])
            order.insert(slot - 1, below[0])
    return order


@pytest.mark.parametrize("sponsored", [0, 0.2, 0.7, 1])
def test_many_pages_at_once_are_ordered_as_each_alone(sponsored):
    random = np.random.default_rng(0)
    for _ in range(20):
        page, chance = random.integers(12, size=100), random.integers(1, 9, 100) / 16
        bid = random.integers(1, 4, 100) * (random.random(100) < sponsored)
        slots = random.integers(1, 9, random.integers(3)).tolist()
        order = in_order(page, [chance], bid, rules(slots)).tolist()
        pages = (np.flatnonzero(page == one) for one in range(12))
        assert order == [ad for ads in pages for ad in plainly(ads, chance, bid, slots)]
        if sponsored == 1:
            assert order == np.lexsort((-chance * bid, page)).tolist()


def test_the_control_group_has_its_share_and_only_grows_with_it():
    groups = [
        {user for user in range(1, 20_001) if variant_of(str(user), "s", share) == "control"}
        for share in (0, 0.1, 0.5, 1)
    ]
    assert [len(group) / 20_000 for group in groups] == pytest.approx([0, 0.1, 0.5, 1], abs=0.01)
    assert groups[1] < groups[2]


def test_no_release_may_move_users_between_the_arms():
    assert [n for n in range(40) if variant_of(str(n), "s", 0.1) == "control"] == [28, 33, 34, 39]
    assert [n for n in range(40) if variant_of(None, str(n), 0.1) == "control"] == [2, 25]
