from concurrent.futures import ThreadPoolExecutor
from datetime import date
from xml.etree import ElementTree

import pytest

from clicklens.report.charts import Comparison, Plot, PointRange, Series
from clicklens.report.drawing import draw
from clicklens.report.tables import Column, Table

pytestmark = pytest.mark.filterwarnings("error")


def texts_of(chart):
    svg = ElementTree.fromstring(draw(chart))
    return [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]


def test_names_are_drawn_as_they_are():
    names = ["<script>", r"$\frac$", "日本語", "_hidden"]
    chart = Comparison("T", [PointRange(name, 0.25, 0.2, 0.3, group=name) for name in names])
    drawn = texts_of(chart)
    assert [drawn.count(name) for name in names] == [2] * 4  # on its row, and in the legend
    assert "0.250" in drawn


@pytest.mark.parametrize(
    ("chart", "expected"),
    [
        (Plot("One day", [Series("", [date(2026, 3, 1)], [1], [0.5], [2])]), "Mar 01"),
        (Plot("Gaps", [Series("", [1, 2, 3], [0, None, 0.1])], is_y_percent=True), "10%"),
        (Plot("Flat", [Series("", [1, 2], [5.0, 5.0])], is_y_log=True), "5"),
        (Plot("Wide", [Series("", [1, 2], [1, 1e6])], is_y_log=True), "1M"),
        (Plot("Empty", [Series("none", [], [])]), "none"),
        (Comparison("No value", [PointRange("a", float("nan"))]), "–"),
        (Comparison("No row", [], "gain"), "gain"),
    ],
    ids=lambda value: getattr(value, "title", "") if not isinstance(value, str) else "",
)
def test_thin_data_draws_without_a_warning(chart, expected):
    assert expected in texts_of(chart)


def test_threads_draw_the_same_bytes():
    chart = Plot("T", [Series("a", [1, 2], [3, 4])])
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(draw, [chart] * 3))) == 1


def test_bars_start_at_zero_and_can_share_a_scale():
    table = Table("", [Column("", has_bars=True)], [[-0.1], [0.1]], bar_range=[0.3])
    assert table.bar(0, -0.1) == pytest.approx((0, 25))
    assert table.bar(0, 0.1) == pytest.approx((25, 25))
