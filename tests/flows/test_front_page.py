"""index.html in a browser, after each event in the life of a board."""

import shlex
import shutil
from types import SimpleNamespace

import pytest

from clicklens.errors import ClicklensError
from tests.simulated_board import SimulatedBoard

pytestmark = pytest.mark.system

EVENTS = ["promotion", "trial", "rollback", "failed day", "refused file", "recovery"]
BAD_FILE = "views-<b>2026-03-05.csv"


@pytest.fixture(scope="module")
def after(three_nights, tmp_path_factory):
    """For each event, a copy of the page as the event left it, and what `status` then said."""
    folder = tmp_path_factory.mktemp("front-page")
    board = SimulatedBoard(three_nights.logs, shutil.copytree(three_nights.root, folder / "board"))
    seen = {"models": {day: board.night(day).model for day in (2, 3)}}

    seen["option"] = f" --workspace {shlex.quote(str(board.root))}"

    def keep(event):
        page = shutil.copy(board.workspace.index_page, folder / f"{event}.html")
        seen[event] = SimpleNamespace(page=page, status=board.command("status"))

    keep("promotion")
    seen["models"]["trial"] = board.run("seed=1", "cv.repeats=1", no_promote=True).model
    keep("trial")
    board.command("models", "rollback")
    keep("rollback")
    with pytest.raises(ClicklensError, match="its clicks have not arrived"):
        board.deliver(4, kinds=("jobs", "views")).run()
    keep("failed day")
    board.write(BAD_FILE, "colour,size", "red,4").command("ingest", status=1)
    keep("refused file")
    (board.workspace.logs / BAD_FILE).unlink()
    board.command("models", "release")
    seen["models"][4] = board.deliver(4, kinds=("clicks",)).run().model
    keep("recovery")
    return seen


@pytest.fixture
def read(after, browser):
    """Open the page that an event left on a phone, and read what is live and what needs doing."""
    page = browser.new_page(viewport={"width": 360, "height": 844})

    def read(event):
        page.goto(after[event].page.as_uri())
        live = page.locator("#is-it-working")
        warnings = page.locator("#what-needs-me li").all_inner_texts()
        # On so small a board, a model may well be weak. And its logs are old.
        usual = ("Model ", "In its tests", "The published scores come from logs")
        faults = [text for text in warnings if not text.startswith(usual)]
        return SimpleNamespace(page=page, live=live.inner_text(), warnings=warnings, faults=faults)

    yield read
    page.close()


@pytest.mark.parametrize("event", EVENTS)
def test_it_says_what_status_says_and_fits_a_phone(read, after, event):
    shown, status = read(event), after[event].status

    assert f"model of {status['live_model_day']} ({status['live_model']}) is live" in shown.live
    assert f"as they stood in the logs up to {status['scores_day']}" in shown.live
    assert status["comparison"].partition("`")[0] in shown.live
    told = [f"{one['text']} {one['remedy']}".strip() for one in status["attention"]]
    warnings = [text.replace(after["option"], "") for text in shown.warnings]
    assert warnings == [text.replace("`", "") for text in told]
    assert all(t.endswith(after["option"]) for t in shown.page.locator("code").all_text_contents())
    assert shown.page.get_by_text("Nothing needs attention").count() == (not told)
    assert shown.page.get_by_text("(live now)").count() == 1
    assert shown.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert shown.page.locator("script, li b").count() == 0
    shown.page.screenshot(path=after[event].page.with_suffix(".png"), full_page=True)


def test_after_a_promotion(read, after):
    shown = read("promotion")

    assert "learned from the logs up to 2026-03-03" in shown.live
    assert f"({after['models'][2]})" in shown.live
    assert shown.faults == []
    assert "What matters most" in shown.page.locator("#what-makes-an-ad-get-clicked").inner_text()
    assert shown.page.locator("#day-by-day img").count() >= 2


def test_a_trial_is_listed_but_not_live(read, after):
    shown, models = read("trial"), after["models"]

    assert f"({models[3]}) is live" in shown.live
    assert shown.faults == []
    assert models["trial"] != models[3]
    assert models["trial"] in shown.page.locator("details", has_text="Trial runs").text_content()


def test_after_a_rollback(read, after):
    shown, models = read("rollback"), after["models"]

    assert f"({models[2]}) is live" in shown.live and "logs up to 2026-03-02" in shown.live
    assert f"in place of the model of 2026-03-03 ({models[3]})" in shown.live
    [hold] = shown.faults
    assert "clicklens models release" in hold and "may have the same fault" in hold
    assert "does not bring back the model of 2026-03-03" in hold and f"promote {models[3]}" in hold
    assert shown.page.get_by_text(f"{models[3]} (rolled back)").count() == 1


def test_a_failed_day_is_named(read, after):
    shown = read("failed day")

    assert f"({after['models'][2]}) is live" in shown.live
    assert any("2026-03-04 has views, but its clicks" in text for text in shown.warnings)


def test_a_refused_file_is_named(read):
    before, shown = read("failed day").warnings, read("refused file").warnings

    [new] = set(shown) - set(before)
    assert BAD_FILE in new


def test_warnings_go_with_their_causes(read, after):
    shown = read("recovery")

    assert f"({after['models'][4]}) is live" in shown.live
    assert shown.faults == []
