from datetime import date
from xml.etree import ElementTree

from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.report.daily.monitoring import monitoring_section, trend_charts
from clicklens.report.drawing import draw

DAY = date(2026, 3, 2)


def calibration(segment, value, low, high, alert=None, day=DAY):
    return DatedMeasure("calibration", segment, value, low, high, alert, day=day, model="v")


def by_industry(*measures):
    blocks = monitoring_section(measures, DAY, None).blocks
    return [block for block in blocks if "by industry" in repr(block)]


def numbers_on(chart):
    svg = ElementTree.fromstring(draw(chart))
    texts = [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    return [float(text) for text in texts if text[-1].isdigit() and text[0] in "-0123456789"]


def test_a_thin_industry_does_not_stretch_the_axis():
    [chart] = by_industry(
        calibration("care", 1.1, 0.9, 1.3),
        calibration("law", 1.5, 0.2, 9.0),
        calibration("mining", 3.0, 1e-67, 4e67),
        calibration("space", 2.0, 0.0, None),
    )

    assert [estimate.name for estimate in chart.estimates] == ["law", "care"]
    assert "2 more have too few clicks" in chart.note
    assert 0.2 <= min(numbers_on(chart)) < max(numbers_on(chart)) <= 5


def test_an_industry_with_an_alert_is_shown_however_thin():
    [chart] = by_industry(calibration("mining", 90.0, 2.0, 4000.0, alert="Far off."))

    assert sorted(numbers_on(chart))[-2:] == [5, 90]  # the axis's end, and the figure beside it


def test_with_only_thin_industries_there_is_a_sentence_and_no_chart():
    [sentence] = by_industry(calibration("mining", 3.0, 1e-67, 4e67))

    assert "too few clicks" in sentence


def test_a_thin_day_does_not_stretch_a_trend():
    days = [
        calibration(None, 1.2, 1e-9, 4e67, day=date(2026, 3, 1)),
        calibration(None, 1, 0.9, 1.1),
    ]

    [chart] = trend_charts(days)

    assert max(numbers_on(chart)) <= 3
