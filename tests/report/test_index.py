import os
import re
from datetime import date
from types import SimpleNamespace

import pytest

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.lifecycle.nights import Night, write_night
from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND, PCA_KIND, RECSYS_KIND, write_index
from clicklens.report.index.progress import progress_facts, progress_sections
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
    for day, report in enumerate([first.version, second.version, "pruned"], 1):
        night = Night(day=date(2026, 3, day), outcome="scored", report=report)
        write_night(context.workspace, night)

    assert links(context) == [report.path for report in (second, first, replaced, recsys, pca)]
    assert "The new model is live" not in context.workspace.index_page.read_text()


def test_a_damaged_report_does_not_stop_the_index(context):
    damaged, whole = add(context, PCA_KIND, "a"), add(context, PCA_KIND, "b")
    (damaged.path / "summary.json").write_text("{")
    assert links(context) == [whole.path]


def test_an_empty_workspace_says_so(context):
    assert "No model is live." in write_index(context).read_text()


def test_a_damaged_registry_is_shown_in_place_of_an_old_state(context):
    write_index(context)
    context.workspace.registry.write_text("{")

    assert "registry.json is damaged" in write_index(context).read_text()


def compared(day, model, value, margin=0.005):
    bounds = (value - margin, value + margin)
    return DatedMeasure("against_last_week", "old", value, *bounds, day=day, model=model)


@pytest.mark.parametrize(
    ("live", "rolled_back_from", "word", "whose"),
    [
        ("c", None, "Worse", "model b. The live one is judged on the next day"),
        ("b", None, "Worse", "model b, which is live now"),
        ("a", "b", "Better", "model a, which is live now"),
        ("z", "b", "Worse", "model b, which has been rolled back"),
    ],
)
def test_a_comparison_names_the_model_that_it_judged(live, rolled_back_from, word, whose):
    status = SimpleNamespace(live_model=live, rolled_back_from=rolled_back_from)
    history = [compared(date(2026, 3, 8), "a", -0.02), compared(date(2026, 3, 9), "b", 0.02)]

    [fact] = progress_facts(status, history)
    callout = next(progress_sections(status, history)).blocks[0]

    assert (fact.value, callout.tone) == (word, "good" if word == "Better" else "warning")
    assert whose in callout.details[0]


def test_a_difference_within_noise_is_not_called_better():
    status = SimpleNamespace(live_model="a", rolled_back_from=None)

    [fact] = progress_facts(status, [compared(date(2026, 3, 8), "a", -0.02, margin=0.03)])

    assert fact.value == "Similar"
