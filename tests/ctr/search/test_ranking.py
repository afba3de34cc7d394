import math

import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.search.ranking import query_words, rank
from clicklens.errors import UsageError

DEFAULTS = {"description": None, "state": None, "employer": None, "bid": None}


def ranked(query, *ads, top=10):
    """Job ids are "a", "b", ... in the order given."""
    rows = [
        DEFAULTS | {"job_id": name, "ctr": 0.1, "is_active": True} | ad
        for name, ad in zip("abcdefgh", ads, strict=False)
    ]
    table = pa.Table.from_pylist(rows)
    ctr, is_active = np.array(table["ctr"]), np.array(table["is_active"])
    return rank(query_words(query), Jobs.of(table), ctr, is_active, top)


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
    assert (partial.matches, partial.words_matched) == (2, 1)
    nothing = ranked("astronaut", *ads)
    assert (nothing.matches, nothing.words_matched, nothing.ads) == (0, 0, [])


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


@pytest.mark.parametrize(
    ("given", "used"), [([None, None, None], [1, 1, 1]), ([3.0, None, 0.5], [3, 0.5, 0.5])]
)
def test_missing_bids(given, used):
    ranking = ranked("cook", *({"title": "Cook", "bid": bid} for bid in given))
    assert [ad.bid for ad in ranking.ads] == used


def test_ties_go_by_id_and_the_list_is_cut():
    ranking = ranked("cook", *({"title": "Cook", "job_id": name} for name in "zxy"), top=2)
    assert (ids(ranking), ranking.matches) == ("xy", 3)


def test_a_query_needs_a_word():
    with pytest.raises(UsageError, match="no words"):
        query_words(" ?! ")
