"""The order by relevance, which needs no search model. tests/serving has the order with one."""

import math
from datetime import date
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.special import logit

from clicklens.ctr.ad.model.posterior import Posterior
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.data.record import Counts
from clicklens.ctr.data.window import Window
from clicklens.ctr.features import FeatureSet
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.search import EXPLAINED, Ranking, Search
from clicklens.settings import RankingSettings

DEFAULTS = {"description": None, "state": None, "employer": None, "bid": None}


class GivenRates:
    """An ad model whose logits are what it is told."""

    features = FeatureSet([], {})
    coef, baseline = np.zeros(0), 0

    def update(self, ctr, record):
        return Posterior(ctr, 1 - ctr)


def ranked(query, *ads, top=10, slots=(), **search):
    """Job ids are "a", "b", ... in the order given."""
    rows = [
        DEFAULTS | {"job_id": name, "ctr": 0.1, "is_active": True} | ad
        for name, ad in zip("abcdefgh", ads, strict=False)
    ]
    table, none = pa.Table.from_pylist(rows), sparse.csr_array((len(rows), 1))
    counts = Counts(none, none)
    record = SimpleNamespace(by_position=counts, by_day=counts, views=np.zeros(len(rows)))
    window = Window(Jobs.of(table), record, None, np.array(table["is_active"]))
    parts = logit(np.array(table["ctr"]))[:, None]
    ranker = AdIndex.of(GivenRates(), None, date(2026, 3, 1), window, parts)
    rules = RankingSettings(
        goal="clicks", formula="click_chance", use_bids=True, sponsored_slots=slots
    )
    ranking = Ranking(ranker, Search(query, top=top, **search), rules)
    ranking.ads = [SimpleNamespace(**ad) for ad in ranking.rows(EXPLAINED)]
    return ranking


def ids(ranking):
    return "".join(ad.job_id for ad in ranking.ads)


def test_the_order_is_that_of_the_product():
    ranking = ranked(
        "nurse",
        {"title": "Nurse", "ctr": 0.30, "bid": 1.0},
        {"title": "Nurse", "ctr": 0.05, "bid": 4.0},
        {"title": "Nurse", "ctr": 0.20, "bid": 2.0},
        {"title": "Cook", "ctr": 0.90, "bid": 9.0},
        {"title": "Porter", "description": "Help a nurse", "ctr": 0.20, "bid": 2.0},
    )
    assert ids(ranking) == "cabe"
    assert [(ad.adjusted_ctr, ad.bid) for ad in ranking.ads[:2]] == [(0.2, 2.0), (0.3, 1.0)]
    for ad in ranking.ads:
        assert ad.score == pytest.approx(ad.relevance * ad.adjusted_ctr * ad.bid)


def test_relevance_by_hand():
    ranking = ranked(
        "truck driver",
        {"title": "Truck Driver", "description": "driver wanted driver"},
        {"title": "Senior Night Bus Driver", "description": "Apply"},
    )
    truck = 2 / (0.25 + 0.75 * 2 / 3)
    driver = truck + 0.3 * 2 / (0.25 + 0.75 * 3 / 2)
    rare, common = math.log(3 / 1.5), math.log(3 / 2.5)
    expected = (rare * truck / (1.2 + truck) + common * driver / (1.2 + driver)) / (rare + common)
    assert [ad.relevance for ad in ranking.ads] == pytest.approx([expected])


def test_fewer_words_match_only_when_no_ad_holds_them_all():
    ads = {"title": "Truck Driver"}, {"title": "Bus Driver", "bid": 99.0}
    assert ids(ranked("truck driver", *ads)) == "a"
    partial = ranked("taxi driver", *ads)
    assert (partial.candidates, partial.words_matched) == (2, 1)
    nothing = ranked("astronaut", *ads)
    assert (nothing.candidates, nothing.words_matched, nothing.ads) == (0, 0, [])


def test_inactive_jobs_neither_show_nor_hide_others():
    ads = {"title": "Truck Driver", "is_active": False}, {"title": "Bus Driver"}
    assert ids(ranked("truck driver", *ads)) == "b"
    assert ids(ranked("truck driver", ads[0])) == ""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("c++", "a"),
        ("C", "b"),
        ("看護", "c"),
        ("python", "b"),
        ("li", ""),
        ("develop", ""),
        ("developer new york", "a"),
        ("OAKDALE", "d"),
    ],
)
def test_whole_words_match_in_any_field(query, expected):
    ranking = ranked(
        query,
        {"title": "C++ Developer", "state": "New York"},
        {"title": "C Developer", "description": "<li>Python</li>", "state": "Ohio"},
        {"title": "看護師募集"},
        {"title": None, "employer": "Oakdale Freight"},
    )
    assert ids(ranking) == expected


def test_an_ad_without_a_bid_keeps_its_place_and_is_given_none():
    rates_and_bids = (0.4, None), (0.3, 1.0), (0.2, 0.0), (0.1, 4.0)
    ads = [{"title": "Cook", "ctr": ctr, "bid": bid} for ctr, bid in rates_and_bids]
    ranking = ranked("cook", *ads)
    assert (ids(ranking), [ad.bid for ad in ranking.ads]) == ("adcb", [0, 4, 0, 1])
    assert ["bid" in ad.why for ad in ranking.ads] == [False, True, False, True]
    with_slot = ranked("cook", *ads, slots=[1, 4])
    assert ids(with_slot) == "dacb"
    assert ["slot" in ad.why for ad in with_slot.ads] == [True, False, False, False]


def test_ties_go_by_id_and_the_list_is_cut():
    ranking = ranked("cook", *[{"title": "Cook"}] * 3, top=2)
    assert (ids(ranking), ranking.candidates) == ("ab", 3)
