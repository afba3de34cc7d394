from datetime import date
from xml.etree import ElementTree

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.report.drawing import draw
from clicklens.report.trends import board_trends, model_trends


def days(metric, *figures):
    return [
        DatedMeasure(metric, None, *one, day=date(2026, 3, day), model="v")
        for day, one in enumerate(figures, 1)
    ]


def ticks_of(chart):
    svg = ElementTree.fromstring(draw(chart))
    texts = [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    return [float(text.rstrip("%")) for text in texts if text[0] in "-0123456789"]


def test_a_thin_day_does_not_stretch_a_trend():
    [chart] = model_trends(days("calibration", (1.2, 1e-9, 4e67), (1, 0.9, 1.1)))
    assert max(ticks_of(chart)) <= 3 and "goes on above the chart" in chart.note


def test_a_small_change_is_not_drawn_as_a_plunge():
    [chart] = board_trends(days("click_rate", [0.0538], [0.0525]))
    assert min(ticks_of(chart)) <= 0 and max(ticks_of(chart)) >= 5


def test_one_point_is_no_trend():
    assert board_trends(days("click_rate", [0.05]) + days("lift", [0.1])) == []


def test_one_thing_has_one_chart():
    metrics = "lift", "measured_lift", "calibration", "search_gain", "search_calibration"
    history = [one for metric in metrics for one in days(metric, [1.0], [1.1])]
    assert [chart.title for chart in board_trends(history)] == ["Extra clicks so far"]
    assert not any("new ads" in chart.title for chart in model_trends(history))
