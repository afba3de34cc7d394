"""The explorer in a real browser, and the review of an ad that it shares with `rank --job`."""

import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from clicklens import load_ranker
from clicklens.cli.app import app
from clicklens.ctr.simulator import PageScenario, write_logs
from clicklens.serving.api import token
from clicklens.serving.api.schema import MAX_QUERY_LETTERS
from clicklens.serving.api.server import TOKEN_VARIABLE
from clicklens.serving.explorer import routes, sentences
from clicklens.serving.explorer.results import search
from clicklens.serving.explorer.review import review
from clicklens.serving.loading import find_ranker, open_ranker
from tests.simulated_board import PlainBoard

pytestmark = pytest.mark.system

SCENARIO = PageScenario(
    days=4, jobs=300, mean_views=40, tastes=True, applications=True, sponsored=0.3
)
SECRET = "open-sesame"
HOSTILE = "Astronaut <img src=x onerror=alert(1)>\"'{{7*7}}</title> " + "W" * 90
ODD_IDS = ["../a/b?c=d&e#f %2F+", "<b>\"é'", "two\nlines\x1b"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, start_api):
    """A guarded API on a copy of a ranker's folder. Its board has users, and hostile ads."""
    root = tmp_path_factory.mktemp("explored")
    write_logs(SCENARIO, root)
    board = PlainBoard(root / "logs", root)
    path = root / "logs" / "jobs-2026-03-04.csv"
    odd = pd.DataFrame({"job_id": ODD_IDS, "title": HOSTILE, "employer": "<i>Evil</i>"})
    pd.concat([pd.read_csv(path, dtype=str), odd]).to_csv(path, index=False)
    board.run()
    stored = board.workspace.artifacts / "ranker" / board.state().published.ranker
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("copy") / "ranker")
    ranker = load_ranker(folder)
    nights = ranker.rank("night shift")
    with start_api(folder, env=os.environ | {TOKEN_VARIABLE: SECRET}) as api:
        api.client.headers["Authorization"] = f"Bearer {SECRET}"
        yield SimpleNamespace(
            api=api.client,
            url=str(api.client.base_url),
            log=api.log,
            board=board,
            ranker=ranker,
            night_ads=list(nights.job_id[nights.title.str.contains("Night Shift")]),
            user=pd.read_csv(root / "logs" / "views-2026-03-04.csv", dtype=str).user_id[100],
        )


@pytest.fixture
def stranger(browser, site):
    """A narrow window. It fails the test if a page is too wide, or loads or runs anything."""
    with browser.new_context(base_url=site.url, viewport={"width": 360, "height": 740}) as context:
        page, faults = context.new_page(), []
        page.asked = []
        page.on("request", lambda request: page.asked.append(request))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
        assert fits(page) and not faults
        assert all(one.url.startswith(site.url) and SECRET not in one.url for one in page.asked)
        assert {one.resource_type for one in page.asked} == {"document"}


@pytest.fixture
def page(stranger):
    stranger.goto("/")
    submit(stranger, "Token", SECRET)
    return stranger


def submit(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    press(page, "Enter")


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def follow(page, link):
    with page.expect_navigation():
        link.click()


def tab_to(page, name):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.name || document.activeElement.text") == name:
            return
    pytest.fail(f"The keyboard does not reach {name}.")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def reviewed(ranker, job_id, query="", **edits):
    return review(ranker, job_id, query, {}, edits, pytest.fail)


def test_a_search_shows_what_rank_serves_beside_the_order_by_text(site, page):
    assert page.get_by_label("Device").locator("option").all_inner_texts()[1:] == [
        *("desktop", "mobile", "tablet")
    ]
    page.get_by_label("Device").select_option("mobile")
    [place] = page.get_by_label("Location").select_option(index=1)
    page.get_by_label("User's id").fill(site.user)
    submit(page, "Search for", "senior")
    asked = {"query": "senior", "context": {"device": "mobile", "location": place}, "explain": True}
    ads, of_stranger = (
        site.api.post("/rank", json=asked | {"user_id": user}).json()["ads"]
        for user in (site.user, None)
    )
    assert ads != of_stranger and "This user is known" in page.inner_text("#user")
    by_text = sorted(ads, key=lambda ad: (-ad["relevance"], ad["job_id"]))
    for name, expected in ("#served", ads), ("#by-text", by_text):
        links = [one.get_attribute("href") for one in page.locator(f"{name} a").all()]
        rest = f"query=senior&context.device=mobile&context.location={place}"
        assert links == [f"ad?job={ad['job_id']}&{rest}" for ad in expected[:20]]
    for at, text in enumerate(page.locator("#served .moved").all_inner_texts()):
        moved = by_text.index(ads[at]) - at
        assert text.startswith(
            f"Up {moved} " if moved > 0 else f"Down {-moved} " if moved else "Same"
        )
    assert "user's past clicks" in page.inner_text("#served") and fits(page)

    submit(page, "User's id (optional)", "visitor-8841")
    assert "Nothing is known of this user" in page.inner_text("#user")
    follow(page, page.locator("#served a").first)
    assert page.locator("#why").count() == 1
    assert "visitor-8841" not in page.content() + site.log.read_text()
    assert not any("user" in one.url or "visitor" in one.url for one in page.asked)


def test_by_keyboard_from_a_search_to_an_edited_ad(site, page):
    page.wait_for_selector("[name=query]:focus")  # A browser applies `autofocus` after the load.
    page.keyboard.type("night shift")
    press(page, "Enter")
    first = site.ranker.rank("night shift").iloc[0]
    tab_to(page, first.title)
    press(page, "Enter")
    assert page.inner_text("h1") == first.title and "place 1 of" in page.inner_text("#why")
    tab_to(page, "try.title")
    page.keyboard.type("Night Shift Cook")
    page.keyboard.press("Tab")
    page.keyboard.type("21000")
    press(page, "Enter")
    edit = {"job_id": first.job_id, "title": "Night Shift Cook", "salary": "21000"}
    ads = site.ranker.rank("night shift", jobs=[edit]).set_index("job_id")
    told = page.get_by_role("status").inner_text()
    assert f"from {first.click_chance:.1%} to {ads.click_chance[first.job_id]:.1%}" in told
    assert f" {ads.index.get_loc(first.job_id) + 1} of {len(ads)}." in told

    submit(page, "Salary", "plenty")
    assert "salary must be an amount" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Title", exact=True).input_value() == "Night Shift Cook"


def test_an_ads_page_and_its_copy_are_fit_for_the_employer(site, page):
    ad = next(ad for one in site.night_ads if (ad := reviewed(site.ranker, one)).suggestions)
    page.goto(f"/ad?job={ad.job_id}")
    assert fits(page)
    follow(page, page.get_by_role("link", name="Try it").first)
    outcome = sentences.outcome(ad.standing, ad.suggestions[0])
    assert outcome in page.get_by_role("status").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Save a copy").click()
    copy = Path(download.value.path()).read_text()
    assert outcome in copy and "associations, not promises" in copy
    assert "<form" not in copy and "<a " not in copy
    assert not re.search(r"[+-]\d+%|logit|CTR|posterior", page.inner_text("main"))


def test_hostile_text_and_odd_ids_stay_text(site, page):
    for at, job_id in enumerate(sorted(ODD_IDS)):
        page.goto("/")
        submit(page, "Search for", HOSTILE)
        assert page.get_by_label("Search for").input_value() == HOSTILE and fits(page)
        follow(page, page.locator("#by-text a").nth(at))
        submit(page, "Title", HOSTILE + "<script>alert(2)</script>")
        assert page.inner_text("h1") == HOSTILE and fits(page)
        assert "<script>alert(2)</script>" in page.get_by_role("status").inner_text()
        shown = " ".join(job_id.replace("\x1b", r"\x1b").split())
        assert page.inner_text(".subtitle") == f"<i>Evil</i> · Ad {shown}"
        assert not page.locator("img, script, i").count()
    answer = page.goto("/ad?job=<img src=x>")
    assert answer.status == 404 and "No ad has the id '<img src=x>'" in page.inner_text("main")
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_the_token_is_given_once_and_opens_only_the_pages(site, stranger):
    wanted = f"/ad?job={site.night_ads[0]}&query=night"
    assert stranger.goto("/").status == stranger.goto(wanted).status == 401
    submit(stranger, "Token", "wrong")
    assert "not this server's token" in stranger.get_by_role("alert").inner_text()
    assert not stranger.context.cookies()
    submit(stranger, "Token", SECRET)
    assert stranger.url == site.url + wanted and stranger.locator("#why").count()
    [cookie] = stranger.context.cookies()
    assert cookie["httpOnly"] and SECRET not in str(cookie) + site.log.read_text()

    def status(path, value):
        shown = {"Authorization": "", "Cookie": f"{cookie['name']}={value}"}
        return site.api.get(path, headers=shown).status_code

    assert [status(path, cookie["value"]) for path in ("/", "/metrics")] == [200, 401]
    assert status("/", "9" + cookie["value"]) == status("/", "x") == 401
    request = SimpleNamespace(cookies={cookie["name"]: cookie["value"]})
    assert token.Token(SECRET).is_remembered(request)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token, "time", SimpleNamespace(time=lambda: 2.0**40))
        assert not token.Token(SECRET).is_remembered(request)
    foreign = {"Origin": "https://elsewhere.example"}
    assert site.api.post("/sign-in", data={"token": SECRET}, headers=foreign).status_code == 403


def test_input_past_the_limits_is_refused(site):
    ad, long = f"/ad?job={site.night_ads[0]}", "a" * (MAX_QUERY_LETTERS + 1)
    wrong = [f"/?query={long}", "/?query=%3F!", "/?query=%FF", "/?" + "a=b&" * 300]
    wrong += [f"{ad}&try.{edit}" for edit in (f"title={long}", "title=", "salary=-5", "bid=9")]
    for address in [*wrong, f"{ad}&query=%3F"]:
        answer = site.api.get(address)
        assert (answer.status_code, answer.text[:9]) == (422, "<!doctype"), address
    for path in ("/", "/sign-in"):
        assert site.api.post(path, data={"query": "a" * 100_000}).status_code == 413
    assert site.api.get("/ad").status_code == 404
    assert "No open ad has any" in site.api.get("/?query=zzzz").text


def test_other_requests_are_answered_while_a_page_is_made(site, monkeypatch):
    started, answered = threading.Event(), threading.Event()

    def held_up(*arguments):
        started.set()
        assert answered.wait(60)
        return search(*arguments)

    monkeypatch.setattr(routes, "search", held_up)
    server = FastAPI()
    server.include_router(routes.explorer_routes(lambda: site.ranker, None))
    with TestClient(server) as client, ThreadPoolExecutor(1) as pool:
        page = pool.submit(client.get, "/?query=cook")
        assert started.wait(60) and client.get("/openapi.json").is_success
        answered.set()
        assert page.result().is_success


def test_suggestions_are_what_rank_gives_for_the_changed_ad(site):
    ranker, said = site.ranker, ""
    for job_id in site.night_ads + list(ranker.rank("manager").job_id):
        ad = reviewed(ranker, job_id)
        said += " ".join(f"{sentences.effect(one)}: {one.text}\n" for one in ad.reasons)
        for one in ad.suggestions:
            ads = ranker.rank(ad.query, jobs=[{"job_id": job_id, **one.fields}])
            assert ads.job_id[one.standing.place - 1] == job_id
            assert ads.click_chance[one.standing.place - 1] == one.standing.click_chance
            assert one.standing.click_chance > ad.standing.click_chance
            title = one.fields.get("title", ad.title)
            assert ranker.qualifiers.role(title) == ranker.qualifiers.role(ad.title)
            said += one.text
    # In the simulator, "night" and a missing salary do cost clicks.
    assert re.search("Hurts.*the words? 'Night", said) and re.search("Hurts.*no salary is", said)
    assert all(text in said for text in ("Take the word", "Add the word", "more pay", "job pays"))
    assert "bid" not in said.replace("'", " ").split()


def test_the_command_gives_the_same_review(site):
    job_id, command = site.night_ads[0], site.board.command
    ad = reviewed(site.ranker, job_id, "night", salary="90000")
    asked = ["rank", "--job", job_id, "night", "--try", "salary=90000"]
    assert command(*asked) == asdict(ad) | {
        "comparison": asdict(ad.comparison) | {"title_words": list(ad.comparison.title_words)}
    }
    printed = CliRunner().invoke(app, [*asked, "--workspace", str(site.board.root)]).stdout
    assert sentences.outcome(ad.standing, ad.trial) in printed and sentences.CAUTION in printed
    assert command("rank", "--job", job_id, "astronaut")["standing"]["place"] is None
    assert "No ad has the id" in command("rank", "--job", "nobody", status=1)["error"]
    assert "--user" in command("rank", "--job", job_id, "--user", "7", status=2)["error"]
    assert "--job" in command("rank", "cook", "--try", "title=Chef", status=2)["error"]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("sponsored_slots=[1, 2, 3, 4, 5, 6]", "kept for sponsors"),
        ("goal=applications", "applications"),
        ("formula=relevance", "more clicks than expected"),
    ],
)
def test_the_reasons_follow_the_rules_of_the_order(site, setting, reason):
    context = site.board.context(f"ranking.{setting}")
    found = search(open_ranker(context, find_ranker(context)), "senior", {}, None)
    assert any(reason in one.text for reasons in found.reasons for one in reasons)


@pytest.mark.parametrize("stored", ["format-1", "format-2", "format-2 ranker"])
def test_what_earlier_releases_stored(stored, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "release" / f"{stored[:8]}.zip", tmp_path)
    root = tmp_path / "workspace"
    ranker = load_ranker(next(root.glob("artifacts/ranker/*")) if "ranker" in stored else root)
    server = FastAPI()
    server.include_router(routes.explorer_routes(lambda: ranker, None))
    ads = ranker.index.open_ads()[0]
    client, [ad] = TestClient(server), ads.ads.names.take(ads.rows[:1]).to_pylist()
    found = client.get("/", params={"query": ad["title"]})
    assert found.is_success and f"ad?job={ad['job_id']}" in found.text
    edit = {} if "ranker" in stored else {"try.title": f"Remote {ad['title']}"}
    shown = client.get("/ad", params={"job": ad["job_id"], **edit})
    assert shown.is_success and "it stands at place" in shown.text
    assert ("With the title" if edit else "An earlier release stored") in shown.text
