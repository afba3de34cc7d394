"""The reports as the flows write them, opened in a real browser."""

import csv
import json
from datetime import date

import pytest

from clicklens.context import Context
from clicklens.ctr.simulator import Scenario, write_logs
from clicklens.errors import ClicklensError
from clicklens.flows.runtime.launch import launch
from clicklens.lifecycle.state.storage import read_state
from clicklens.progress import no_progress
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace

pytestmark = pytest.mark.system

HOSTILE = "=<script>alert(1)</script><img src=x>"
USER_ID = "user-7f3a9c"
FIRST, SECOND, THIRD = (date(2026, 3, day) for day in (1, 2, 3))


def context_at(folder, *assignments):
    return Context.load(Workspace(folder), Overrides(assignments=("cv.repeats=2", *assignments)))


def rewrite(path, column, change):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    for row in rows:
        row[header.index(column)] = change(row[header.index(column)])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture(scope="module")
def context(tmp_path_factory, pytestconfig):
    """Two nights with training and one without, a recommender evaluation and a PCA."""
    context = context_at(tmp_path_factory.mktemp("a workspace"))
    scenario = Scenario(days=3, jobs=400, mean_views=60, turnover=0.3)
    logs = write_logs(scenario, context.workspace.root, no_progress).logs
    for path in logs.glob("jobs-*"):
        rewrite(path, "industry", lambda industry: industry and f"{HOSTILE} {industry}")
    for path in logs.glob("views-*"):
        rewrite(path, "user_id", lambda number: f"{USER_ID}{number}")
    with (logs / f"views-{SECOND}.csv").open("a") as views:
        views.write(f"{USER_ID},1,{USER_ID},100001,1,nurse\n")
    table = logs.parent / "<i>.csv"
    table.write_text(f"a,b,{HOSTILE}\n1,2,4\n2,1,7\n5,5,1\n0,3,3\n")

    launch(context, "daily", day=FIRST)
    launch(context, "daily", day=SECOND)
    with pytest.raises(ClicklensError, match="Too few jobs"):
        launch(context_at(logs.parent, "filter.min_jobs=9999"), "daily", day=THIRD)
    ratings = pytestconfig.rootpath / "data" / "sample" / "ratings.csv"
    launch(context, "recsys", ratings=ratings, models=["popularity", "random"])
    launch(context, "pca", file=table)
    return context


def report_of(context, day):
    return read_state(context.workspace).nights.get(day).artifact(context, "report")


def rows_of(report, name):
    with report.file(f"tables/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def verdict_of(report):
    return [callout["text"] for callout in report.read_json("summary.json")["verdict"]]


def test_the_first_night_gives_the_verdict_and_the_figures_of_its_artifacts(context):
    night, report = read_state(context.workspace).nights.get(FIRST), report_of(context, FIRST)
    cv = night.artifact(context, "cv").read_json("cv.json")
    funnel = night.artifact(context, "filtered").read_json("funnel.json")
    assert verdict_of(report)[0].startswith("What matters most for a click here")
    assert verdict_of(report)[2] == f"Model {night.model} went live."
    assert f"first run of logs from after {FIRST}" in report.file("report.md").read_text()
    gains = [float(row["Gain"]) for row in rows_of(report, "cross-validation-rounds")]
    assert gains == [*(one["test_gain"] for one in cv["rounds"]), cv["test_gain"]]
    seen, few_views, few_clicks, kept, _ = (int(row["Jobs"]) for row in rows_of(report, "funnel"))
    assert seen - few_views - few_clicks == kept == funnel["jobs_kept"]
    versions = {row["Version"] for row in rows_of(report, "what-this-report-came-from")}
    assert {night.snapshot, night.cv, night.model, night.scores} <= versions
    for chart in ("calibration", "position-curve"):
        assert report.file(f"charts/{chart}.svg").stat().st_size


def test_rejects_are_counted_and_no_user_id_is_shown(context):
    report = report_of(context, SECOND)
    [reject] = rows_of(report, "rejects")
    assert (reject["File"], reject["Rows"]) == (f"views-{SECOND}.csv", "1")
    assert "could not be loaded" in json.dumps(report.read_json("summary.json"))
    for name in report.manifest["files"]:
        assert USER_ID not in report.file(name).read_text()


def test_a_night_without_training_describes_the_live_model(context):
    night, report = read_state(context.workspace).nights.get(THIRD), report_of(context, THIRD)
    assert verdict_of(report)[2] == (
        f"This run trained no model. Model {night.live} scored the day's jobs."
    )
    text = report.file("report.md").read_text()
    assert "Too few jobs" in text
    assert night.live in text
    assert "Cross-validation rounds" not in text


def test_logs_without_text_and_a_night_without_any_model(tmp_path):
    context = context_at(tmp_path)
    context.workspace.logs.mkdir()
    rows = [f"{FIRST},{job},50,1" for job in range(5)]
    rows += [f"{SECOND},{job},100,{1 + job % 5}" for job in range(80)]
    (context.workspace.logs / "counts.csv").write_text(
        "\n".join(["date,job_id,views,clicks", *rows])
    )
    with pytest.raises(ClicklensError, match="Too few jobs"):
        launch(context, "daily", day=FIRST)
    assert (
        verdict_of(report_of(context, FIRST))[0] == "This run trained no model. No job was scored."
    )

    night = launch(context, "daily", day=SECOND)
    assert launch(context, "daily", day=SECOND).report == night.report
    text = report_of(context, SECOND).file("report.md").read_text()
    assert "Do not rely on these findings" in text
    assert "do not show yet what makes an ad get clicked" in text
    assert "No text is known for 80 jobs" in text


# The browser comes last: while Playwright's event loop runs, Prefect takes calls as asynchronous.
@pytest.mark.parametrize("width", [1280, 360])
def test_every_page_opens_offline_and_fits_the_screen(context, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    faults, requested = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requested.append(request.url))

    def visit(address):
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.title()
        tables = "[...document.querySelectorAll('.scroll')]"
        assert page.evaluate(f"{tables}.every(one => one.scrollWidth <= one.clientWidth + 1)")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("script, h1 i, img:not([src^='data:'])").count() == 0

    index = context.workspace.index_page.as_uri()
    visit(index)
    reports = page.eval_on_selector_all("td a", "links => links.map(link => link.href)")
    assert len(reports) == 5
    for report in reports:
        visit(report)
        assert page.locator("figure img").count() > 0
        assert page.get_by_text("What is live now").evaluate("link => link.href") == index
    page.close()
    assert faults == []
    assert [url for url in requested if not url.startswith("data:")] == [index, *reports]


def test_hostile_text_is_shown_and_downloaded_as_text(context, browser):
    page = browser.new_page()
    page.goto(context.artifacts.of_kind("pca-report")[0].file("report.html").as_uri())
    card = page.locator(".card", has_text="Loadings")
    assert card.locator("td:first-child").all_inner_texts() == ["a", "b", HOSTILE]
    with page.expect_download() as download:
        card.get_by_text("CSV").click()
    assert f'"\'{HOSTILE}"' in download.value.path().read_text()
    page.close()
