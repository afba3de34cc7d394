import os
import re
import shlex
from datetime import date
from html import unescape

import pytest

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.lifecycle.state.decisions import Decision, Excess, Grounds
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.state.obstacles import NotATrainingDay
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import write_state
from clicklens.lifecycle.status.comparison import against_the_model_before
from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND, PCA_KIND, RECSYS_KIND, write_index
from clicklens.report.index.answers import against_last_week
from clicklens.report.page import Callout, Page
from clicklens.store.artifacts import Recipe


@pytest.fixture
def context(make_context):
    return make_context(name="a 'quoted' folder")


def add(context, kind, verdict, used_at=0, **settings):
    page = Page("Title", "", [Callout(verdict)], [], [])
    recipe = Recipe(kind, 1, {"verdict": verdict}, settings)
    report = context.artifacts.produce(recipe, lambda folder: write_report(page, folder))
    os.utime(report.path, (used_at, used_at))
    return report


def links(context):
    html = write_index(context).read_text()
    paths = re.findall(r'href="(artifacts/[^"]+)"', html)
    return [(context.workspace.root / path).resolve(strict=True).parent for path in paths]


def test_each_nights_report_comes_first_then_replaced_ones_then_other_flows(context):
    pca, recsys = add(context, PCA_KIND, "a"), add(context, RECSYS_KIND, "b")
    replaced = add(context, DAILY_KIND, "The new model is live.", day="2026-03-02")
    first, second = (add(context, DAILY_KIND, "c", day=f"2026-03-0{day}") for day in (1, 2))
    state = State()
    for day, report in enumerate([first.version, second.version, "pruned"], 1):
        night = Night(day=date(2026, 3, day), obstacle=NotATrainingDay(), report=report)
        state = state.with_night(night)
    write_state(context.workspace, state)

    assert links(context) == [report.path for report in (second, first, replaced, recsys, pca)]
    assert "The new model is live" not in context.workspace.index_page.read_text()


def test_a_damaged_report_does_not_stop_the_index(context):
    damaged, whole = add(context, PCA_KIND, "a"), add(context, PCA_KIND, "b")
    (damaged.path / "summary.json").write_text("{")
    assert links(context) == [whole.path]


def test_an_empty_workspace_says_so(context):
    assert "No model is live." in write_index(context).read_text()


def test_a_command_names_the_workspace_and_survives_a_shell(context):
    [command] = re.findall("<code>(.*?)</code>", write_index(context).read_text())
    words = shlex.split(unescape(command))
    assert words == ["clicklens", "run", "--workspace", str(context.workspace.root)]


def test_a_damaged_record_is_shown_in_place_of_an_old_state(context):
    write_index(context)
    context.workspace.state.write_text("{")

    assert "registry.json is damaged" in write_index(context).read_text()


def compared(day, model, value, margin=0.005):
    bounds = (value - margin, value + margin)
    return DatedMeasure("against_last_week", "old", value, *bounds, day=day, model=model)


def state_after(promotions, rollbacks=0):
    state = State(decisions=[Decision(action="promoted", model=model) for model in promotions])
    for _ in range(rollbacks):
        restored = state.lineage()[-2].model
        rollback = Decision(action="rolled back", model=restored, replaced=state.live)
        state = state.with_decision(rollback)
    return state


HISTORY = [compared(date(2026, 3, 8), "a", 0.02), compared(date(2026, 3, 9), "b", -0.02)]


@pytest.mark.parametrize(
    ("promotions", "rollbacks", "tone", "words"),
    [
        ("abc", 0, "good", "model b predicted clicks better"),
        ("abc", 1, "good", "the live model predicted clicks better"),
        ("abc", 2, "warning", "the live model predicted clicks worse"),
        ("azbc", 2, "warning", "model a predicted clicks worse"),
    ],
)
def test_a_weeks_comparison_names_the_model_that_it_judged(promotions, rollbacks, tone, words):
    [callout] = against_last_week(state_after(promotions, rollbacks), HISTORY)
    assert callout.tone == tone and words in callout.details[0]


def test_no_model_that_was_rolled_back_is_called_better():
    assert not list(against_last_week(state_after("abc", rollbacks=2), HISTORY[1:]))


def test_a_difference_within_noise_is_not_called_better():
    history = [compared(date(2026, 3, 8), "a", -0.02, margin=0.03)]
    [callout] = against_last_week(state_after("a"), history)
    assert "about as well as" in callout.details[0]


@pytest.mark.parametrize(
    ("excess", "words"),
    [
        (
            Excess(value=-0.02, is_clear=False, side=-1),
            "better than the one before it, the model of 2026-03-01 (a)",
        ),
        (Excess(value=-0.02, is_clear=False), "2.0% less error, which could be chance"),
        (Excess(value=0.0001, is_clear=False), "under 0.1% more error"),
        (Excess(value=0.002, is_clear=False, side=1), "slightly worse"),
        (None, "logs of 2026-03-03 loaded, `clicklens models compare b a`"),
    ],
)
def test_the_live_model_is_compared_with_the_one_before(excess, words):
    grounds = Grounds(gain=1, min_gain=0, new_jobs=0, rests_on_search=False, search_excess=excess)
    first = Decision(action="promoted", model="a", day=date(2026, 3, 1))
    second = Decision(action="promoted", model="b", day=date(2026, 3, 2), grounds=grounds)

    assert "no earlier model" in against_the_model_before(State(decisions=[first]))
    assert words in against_the_model_before(State(decisions=[first, second]))

    rollback = Decision(action="rolled back", model="a", replaced="b")
    after = against_the_model_before(State(decisions=[first, second, rollback]))
    assert after.startswith("The model that was rolled back")
    assert ("error" in after) == (excess is not None)
