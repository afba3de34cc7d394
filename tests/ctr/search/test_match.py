import json
import math

import numpy as np
import pyarrow as pa
import pytest

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import pack, unpack
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.matching.match import MEASURES, Matcher
from clicklens.ctr.search.views import Labels, query_words

JOBS = Jobs.of(
    pa.table(
        {
            "job_id": list("abcd"),
            "title": ["Night nurse", "Truck driver", "Nurse, nurse!", None],
            "description": ["A nurse for the night ward", "Drive at night", None, None],
            "state": ["Texas", None, "New York", None],
        }
    )
)
INDEX, MATCHER = WordIndex.of(JOBS), Matcher.learn(JOBS)


def measures(query, ad):
    row = MATCHER.measure(INDEX, np.array([ad]), Labels.one(query))[0]
    return dict(zip(MEASURES, row, strict=True))


def test_the_index_counts_a_word_in_each_field():
    ads = INDEX.ads_with("nurse")
    counts = INDEX.counts("nurse", ads)
    assert ads.tolist() == [0, 2]
    assert counts.tolist() == [[1, 1, 0, 0, 0], [2, 0, 0, 0, 0]]
    assert INDEX.counts("york", np.array([3, 2, 0])).tolist() == [[0] * 5, [0, 0, 0, 1, 0], [0] * 5]
    assert not INDEX.counts("plumber", np.arange(4)).any()


def test_a_huge_count_is_capped_and_stays_in_its_field():
    jobs = Jobs.of(pa.table({"title": ["go " * 500], "description": ["go " * 20_000]}))
    assert WordIndex.of(jobs).counts("go", np.array([0])).tolist() == [[63, 16_383, 0, 0, 0]]


def test_measures_follow_their_formulas():
    found = measures("NURSE texas", 0)
    idf = {"nurse": math.log(5 / 2.5), "texas": math.log(5 / 1.5)}
    p = {"nurse": 1.5 / 10, "texas": 0.5 / 10}  # of the bodies' nine words
    mu, length, distinct = 10 / 3, 6, 6

    def mean(formula):
        return (formula(1, p["nurse"]) + formula(0, p["texas"])) / 2

    saturated = 1 / (1 + 1.2 * (0.25 + 0.75 * length / mu))
    expected = {
        "title: share of the words": 0.5,
        "state: share of the words": 0.5,
        "any field: share of the words": 1.0,
        "share of the title": 0.5,
        "body: tf-idf": math.log(2) * idf["nurse"] / 2,
        "body: BM25": saturated * idf["nurse"] / sum(idf.values()),
        "body: Jelinek-Mercer": mean(lambda c, p: math.log((c / length / 2 + p / 2) / p)),
        "body: Dirichlet": mean(lambda c, p: math.log((c + mu * p) / (length + mu) / p)),
        "body: absolute discount": mean(
            lambda c, p: math.log((max(c - 0.7, 0) + 0.7 * distinct * p) / length / p)
        ),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_what_cannot_be_measured_is_unknown_and_not_a_miss():
    assert all(map(math.isnan, measures("?!", 0).values()))
    assert all(map(math.isnan, measures("nurse", 3).values()))
    untitled = measures("nurse", 2)
    assert untitled["title: share of the words"] == 1
    assert math.isnan(untitled["body: BM25"])


def test_many_queries_at_once_are_measured_as_each_alone():
    queries = ["night nurse", "", "driver", "night nurse", "unheard of words", "nurse nurse"]
    ads = np.array([0, 1, 1, 2, 0, 2])
    together = MATCHER.measure(INDEX, ads, Labels.of(pa.array(queries)))
    alone = [list(measures(query, ad).values()) for query, ad in zip(queries, ads, strict=True)]
    np.testing.assert_allclose(together, alone, rtol=1e-12)


def titled(*titles):
    return Jobs.of(pa.table({"title": titles, "description": [None] * len(titles)}))


@pytest.mark.parametrize(
    ("one", "other", "is_match"),
    [
        *[("Ingénieur", "ingenieur", True), ("İŞÇİ", "isci", True), ("ISITMA", "ısıtma", True)],
        *[("Łódź", "lodz", True), ("Kỹ", "ky", True), ("Οδηγός", "ΟΔΗΓΟΣ", True)],
        *[("мой", "мои", False), ("їх", "іх", False), ("バス", "ハス", False)],
        *[("काम", "कम", False), ("ป่า", "ปา", False)],
    ],
)
def test_only_latin_and_greek_accents_are_ignored(one, other, is_match):
    index = WordIndex.of(titled(one, other))
    for place, query in enumerate((one, other)):
        found = index.ads_with(query_words(query)[0]).tolist()
        assert found == ([0, 1] if is_match else [place])


def test_two_spellings_count_as_one_word_and_measure_alike():
    jobs = titled("Café cafe", "Cook")
    index, matcher, ads = WordIndex.of(jobs, only=["café"]), Matcher.learn(jobs), np.array([0])
    assert index.counts("cafe", ads)[0, 0] == 2
    plain, accented = (
        matcher.measure(index, ads, matcher.spelled(Labels.one(query)))
        for query in ("cafe", "CAFÉ")
    )
    np.testing.assert_array_equal(plain, accented)


def test_a_model_of_format_2_keeps_what_it_learned_of_accented_words(monkeypatch, tmp_path):
    jobs, ads, query = titled("Ingénieur réseau", "Cook"), np.arange(2), Labels.one("Ingénieur")
    with monkeypatch.context() as patch:
        patch.setattr("clicklens.ctr.search.matching.index.unaccented", str)
        stored_index, matcher = WordIndex.of(jobs), Matcher.learn(jobs)
        then = matcher.measure(stored_index, ads, query)
    pack(matcher, tmp_path, "matcher")
    stored = json.loads((tmp_path / "matcher.json").read_text())
    del stored["fields"]["ignores_accents"]
    (tmp_path / "matcher.json").write_text(json.dumps(stored))
    matcher = unpack(tmp_path.joinpath, "matcher")
    for index in (stored_index, WordIndex.of(jobs)):
        np.testing.assert_array_equal(matcher.measure(index, ads, matcher.spelled(query)), then)
