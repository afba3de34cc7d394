"""Bad requests, limits and the schema, on a real server."""

import http.client
import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from clicklens import load_ranker
from clicklens.serving.api.schema import MAX_ADS, MAX_BODY_BYTES, MAX_QUERY_LETTERS

pytestmark = pytest.mark.system

JSON = {"Content-Type": "application/json"}
COOK = {"job_id": "a", "title": "Cook"}


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"query": None}, "query"),
        ({"query": "?!"}, "query"),
        ({"query": "\ud83d"}, "query"),
        ({"query": "a" * (MAX_QUERY_LETTERS + 1)}, "query"),
        ({"job_ids": "12"}, "job_ids"),
        ({"job_ids": ["1", None]}, "job_ids.1"),
        ({"job_ids": ["\ud83d"]}, "job_ids.0"),
        ({"job_ids": ["1"] * (MAX_ADS + 1)}, "job_ids"),
        ({"jobs": [COOK] * (MAX_ADS + 1)}, "jobs"),
        ({"jobs": [{"job_id": "a"}]}, "jobs"),
        ({"jobs": [COOK, {"title": "Cook"}]}, "jobs.1.job_id"),
        ({"jobs": [COOK, COOK | {"bid": "high"}]}, "jobs.1.bid"),
        ({"jobs": [COOK | {"bid": -1}]}, "jobs.0.bid"),
        ({"jobs": [COOK | {"bid": float("inf")}]}, "jobs.0.bid"),
        ({"jobs": [COOK | {"bid": 10**400}]}, "jobs.0.bid"),
        ({"jobs": [COOK | {"title": "\ud83d"}]}, "jobs.0.title"),
        ({"jobs": [COOK | {"posted_at": "01/02/2026"}]}, "jobs.posted_at"),
        ({"context": {"device": ["mobile"]}}, "context.device"),
        ({"search_id": ["s1"]}, "search_id"),
        ({"user_id": "\ud83d"}, "user_id"),
        ({"top": 0}, "top"),
        ({"explore": "yes"}, "explore"),
        ({"job_id": ["1"]}, "job_id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_which_field_is_wrong(api, body, place):
    answer = api.post("/rank", content=json.dumps({"query": "cook"} | body), headers=JSON)
    assert answer.status_code == 422
    [fault] = answer.json()["detail"]
    assert ".".join(map(str, fault["loc"])) == f"body.{place}"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b'{"query": "caf\xe9"}',
        b'{"\\ud83d": 1}',
        b"[" * 100_000,
        b'{"jobs": [{"title": ' + b'{"a":' * 900 + b"1" + b"}" * 900 + b"}]}",
        b'{"jobs": [{"title": ' + b"[" * 900 + b"]" * 900 + b"}]}",
    ],
    ids=range(8),
)
@pytest.mark.parametrize("route", ["/rank", "/score"])
def test_a_body_that_is_no_request(api, route, body):
    assert api.post(route, content=body, headers=JSON).status_code in (400, 422)


def test_the_variant_is_the_one_that_python_gives(api, trained, jobs):
    ranker, search, arms = (
        load_ranker(trained.root),
        {"query": "cook", "job_ids": list(jobs.job_id[:5])},
        set(),
    )
    for user in range(30):
        asked = search | {"user_id": user, "search_id": "s1"}
        answer, ads = api.post("/rank", json=asked).json(), ranker.rank(**asked)
        assert [(ad["job_id"], answer["variant"]) for ad in answer["ads"]] == list(
            zip(ads.job_id, ads.variant, strict=True)
        )
        arms.add(answer["variant"])
    assert arms == {"control", "model"} and "variant" not in api.post("/rank", json=search).json()


def test_a_list_is_the_one_that_python_gives(api, trained, jobs):
    asked = {"user_id": 7, "history": [{"job_id": jobs.job_id[0], "clicked": True}], "top": 3}
    answer = api.post("/recommend", json=asked | {"explain": True}).json()
    assert answer["ads"] == load_ranker(trained.root).recommend(**asked).to_dict("records")
    assert len(api.post("/recommend", json={}).json()["ads"]) == 10


def test_curl_without_a_content_type_is_told_so(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "application/json" in api.post("/rank", content='{"query": "a"}', headers=form).text


def test_a_large_body_is_refused_unread(api):
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port)
    connection.request("POST", "/score", headers=JSON | {"Content-Length": MAX_BODY_BYTES + 1})
    assert connection.getresponse().status == 413
    connection.close()
    chunks = (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 1))
    assert api.post("/score", content=chunks, headers=JSON).status_code == 413


@pytest.mark.parametrize(
    "jobs",
    [b"{}," * 5_000_000, b'"a",' * 100_000, b"[[],[],[],[],[],[],[],[],[],[],[]]," * 10_000],
    ids=["objects", "one list", "lists"],
)
def test_a_body_of_too_many_values_is_refused_unparsed(api, jobs):
    answer = api.post("/score", content=b'{"jobs": [' + jobs + b"no JSON", headers=JSON)
    assert answer.status_code == 422
    assert answer.json()["detail"][0]["msg"].startswith("The body has more than")


def test_brackets_and_commas_in_a_text_are_no_values(api):
    job = COOK | {"title": "Cook\\", "description": '"[{, \\' * 150_000}
    assert api.post("/score", json={"jobs": [job]}).status_code == 200


def test_a_request_at_the_limit_is_answered(api):
    ids = list(map(str, range(MAX_ADS)))
    answer = api.post("/rank", json={"query": "", "job_ids": ids}).json()
    assert [ad["job_id"] for ad in answer["ads"]] == ids  # all tie, and keep their order


def test_nothing_to_rank_or_score(api):
    for nothing in ({"job_ids": []}, {"query": "zzzz"}, {"query": "zzzz", "jobs": []}):
        assert api.post("/rank", json={"query": "a", "explain": True} | nothing).json()["ads"] == []
    assert api.post("/score", json={"jobs": [], "explain": True}).json()["ctr"] == []


def test_another_sites_page_is_refused(api):
    for foreign in ({"Origin": "https://elsewhere.example"}, {"Host": "elsewhere.example"}):
        assert api.post("/rank", json={"query": "cook"}, headers=foreign).status_code == 403


@pytest.mark.parametrize("examples", [25, pytest.param(500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("mode", GenerationMode)
def test_schemathesis_finds_no_server_error(api, mode, examples):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    assert set(schema) == {"/rank", "/recommend", "/score", "/health", "/metrics"}
    routes = [schema[path]["POST"].as_strategy(mode) for path in ("/rank", "/recommend", "/score")]
    quiet = {"deadline": None, "suppress_health_check": list(HealthCheck)}

    @settings(max_examples=examples, derandomize=True, **quiet)
    @given(st.one_of(routes))
    def check(case):
        wanted = [checks.not_a_server_error, checks.response_schema_conformance]
        case.call_and_validate(base_url=str(api.base_url), checks=wanted)

    check()
