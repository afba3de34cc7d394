import os
import re

import pytest

from clicklens.report.files import write_report
from clicklens.report.index import DAILY_KIND, PCA_KIND, RECSYS_KIND, write_index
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
    html = write_index(context.workspace).read_text()
    paths = re.findall(r'href="(artifacts/[^"]+)"', html)
    return [(context.workspace.root / path).resolve(strict=True).parent for path in paths]


def test_each_days_latest_run_comes_first_then_earlier_ones_then_other_flows(context):
    pca, recsys = add(context, PCA_KIND, "a"), add(context, RECSYS_KIND, "b")
    replaced = add(context, DAILY_KIND, "c", used_at=1, day="2026-03-02")
    second = add(context, DAILY_KIND, "d", used_at=2, day="2026-03-02")
    first = add(context, DAILY_KIND, "e", used_at=3, day="2026-03-01")
    assert links(context) == [report.path for report in (second, first, replaced, recsys, pca)]


def test_a_damaged_report_does_not_stop_the_index(context):
    damaged, whole = add(context, PCA_KIND, "a"), add(context, PCA_KIND, "b")
    (damaged.path / "summary.json").write_text("{")
    assert links(context) == [whole.path]


def test_an_empty_workspace_says_so(context):
    assert "no report yet" in write_index(context.workspace).read_text()
