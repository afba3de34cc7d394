"""Charts as SVG, through matplotlib.

A chart is about as wide as a phone, so its text is legible there, and wide screens show two side
by side. Margins are computed from the labels' lengths: a layout engine would draw it twice.
"""

import io
import threading
import warnings
from collections.abc import Sequence
from datetime import date
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from clicklens.report.charts import Chart, Comparison, Plot, Series
from clicklens.report.tables import Column

INK, MUTED, RULE = "#1d2733", "#5d6b7a", "#e6eaee"
PALETTE = (
    *("#2563a8", "#d9772b", "#2a8c74", "#8a5fb0", "#c4475b"),
    *("#7a8794", "#b39422", "#3aa3c4", "#86583c", "#d67fb4"),
)
# Sizes are in points.
WIDTH, PLOT_HEIGHT, ROW_HEIGHT, LEGEND_ROW, LETTER = 350, 200, 16, 14, 5.4
LONGEST_LABEL = 28

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": "#c5ccd4",
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.titley": 1,
    "axes.unicode_minus": False,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
    "grid.color": RULE,
    "svg.fonttype": "none",
    "svg.hashsalt": "clicklens",
}
_one_at_a_time = threading.Lock()  # matplotlib's style is global.


def draw(chart: Chart) -> bytes:
    """Equal charts give equal bytes."""
    image = io.BytesIO()
    with _one_at_a_time, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has more fonts.
        figure = _draw_plot(chart) if isinstance(chart, Plot) else _draw_comparison(chart)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue().replace(b"'DejaVu Sans'", b"system-ui, 'Segoe UI', Helvetica")


def _draw_plot(plot: Plot) -> Figure:
    names = [series.name for series in plot.series if series.name]
    figure, axes = _canvas(PLOT_HEIGHT - 40, left=58, right=24, legend=names)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.grid(axis="y")
    handles = [
        _draw_series(axes, series, PALETTE[index % len(PALETTE)])
        for index, series in enumerate(plot.series)
    ]
    if plot.is_x_log:
        axes.set_xscale("log")
    if plot.is_y_log:
        axes.set_yscale("log")
    for value in plot.y_covers:
        axes.update_datalim([(0, value)], updatex=False)
        axes.autoscale_view()
    if plot.y_reach:
        values = np.concatenate([np.asarray(series.y, dtype=float) for series in plot.series])
        reach = np.nanmin([*values, plot.y_reach[0]]), np.nanmax([*values, plot.y_reach[1]])
        axes.dataLim.intervaly = np.clip(axes.dataLim.intervaly, *reach)
        axes.autoscale_view()
    xs = [x for series in plot.series for x in series.x]
    if xs and isinstance(xs[0], date):
        _tick_days(axes, min(xs), max(xs))
    else:
        _tick(axes.xaxis, plot.is_x_percent, all(isinstance(x, int | np.integer) for x in xs))
    _tick(axes.yaxis, plot.is_y_percent)
    _legend(figure, [h for h, s in zip(handles, plot.series, strict=True) if s.name], names)
    return figure


def _draw_series(axes: Axes, series: Series, colour: str) -> Any:
    x, y = np.asarray(series.x), np.asarray(series.y, dtype=float)
    if series.low is not None and series.high is not None:
        low, high = np.asarray(series.low, dtype=float), np.asarray(series.high, dtype=float)
        if series.style == "line" and len(x) > 1:
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.vlines(x, low, high, color=colour, linewidth=1.2)
    match series.style:
        case "bars":
            return axes.bar(x, y, color=colour, alpha=0.65, width=0.7)
        case "points":
            return axes.plot(x, y, "o", color=colour, markersize=4.5, zorder=3)[0]
        case "reference":
            return axes.plot(x, y, "--", color=MUTED, linewidth=0.9, zorder=1)[0]
        case "line":
            marker = "o" if np.isfinite(y).sum() <= 31 else ""
            return axes.plot(x, y, color=colour, linewidth=1.6, marker=marker, markersize=3)[0]


def _draw_comparison(chart: Comparison) -> Figure:
    estimates = chart.estimates
    names = [_shorten(estimate.name) for estimate in estimates]
    figures = [Column("", chart.format).show(estimate.value) for estimate in estimates]
    groups = list(dict.fromkeys([*chart.groups, *(estimate.group for estimate in estimates)]))
    shown = [group for group in groups if group and any(e.group == group for e in estimates)]
    figure, axes = _canvas(
        ROW_HEIGHT * max(len(estimates), 2), _text_width(names), _text_width(figures), shown
    )
    handles = {}
    for index, group in enumerate(groups):
        colour = PALETTE[index % len(PALETTE)]
        rows = [row for row, estimate in enumerate(estimates) if estimate.group == group]
        spans = [(estimates[row].value, estimates[row].low, estimates[row].high) for row in rows]
        value, low, high = np.array(spans, dtype=float).reshape(-1, 3).T
        axes.plot([low, high], [rows, rows], "|-", color=colour, linewidth=1.3, markersize=8)
        handles[group] = axes.plot(value, rows, "o", color=colour, markersize=4.5)[0]
    # Plain texts draw several times faster than ticks.
    beside = {"transform": axes.get_yaxis_transform(), "va": "center"}
    for row, (name, text) in enumerate(zip(names, figures, strict=True)):
        axes.text(-0.02, row, name, beside | {"ha": "right"})
        axes.text(1.02, row, text, beside | {"color": MUTED})
    axes.hlines(range(len(names)), 0, 1, RULE, lw=0.8, zorder=0, transform=beside["transform"])
    if chart.reference is not None:
        axes.axvline(chart.reference, color=MUTED, linestyle="--", linewidth=0.9, zorder=1)
    axes.set(xlabel=chart.x_label, yticks=[], ylim=(len(estimates) - 0.3, -0.6))
    _tick(axes.xaxis, chart.format.endswith("%"), count=4)
    _legend(figure, [handles[group] for group in shown], shown)
    return figure


def _canvas(height: float, left: float, right: float, legend: Sequence[str]) -> tuple[Figure, Axes]:
    """Axes of the given height, with room for the labels around them and the legend above."""
    bottom, top = 32, 8 + LEGEND_ROW * -(-len(legend) // _legend_columns(legend))
    total = bottom + height + top
    figure = Figure(figsize=(WIDTH / 72, total / 72))
    box = (left / WIDTH, bottom / total, 1 - (left + right) / WIDTH, height / total)
    axes = figure.add_axes(box)
    axes.xaxis.set_label_coords(0.5, -18 / height)
    axes.yaxis.set_label_coords((13 - left) / (WIDTH - left - right), 0.5)
    return figure, axes


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    if names:
        labels = [_shorten(name) for name in names]
        spacing = {"borderaxespad": 0, "handlelength": 1.4, "columnspacing": 1.2, "borderpad": 0.2}
        columns = _legend_columns(names)
        figure.legend(handles, labels, loc="upper right", ncols=columns, frameon=False, **spacing)


def _legend_columns(names: Sequence[str]) -> int:
    return max(1, int(WIDTH // (_text_width([_shorten(name) for name in names]) + 20)))


def _tick(axis: Axis, is_percent: bool, is_whole: bool = False, count: int = 5) -> None:
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_locator(ticker.NullLocator())
    if axis.get_scale() == "log" and high > 3 * low:
        subs = (1,) if high > 100 * low else (1, 2, 5)
        axis.set_major_locator(ticker.LogLocator(subs=subs, numticks=count + 2))
    else:
        steps = [1, 2, 5, 10]
        locator = ticker.MaxNLocator(count + 1, steps=steps, integer=is_whole, min_n_ticks=1)
        axis.set_major_locator(locator)
    axis.set_major_formatter(lambda value, _: _tick_label(value, is_percent))


def _tick_label(value: float, is_percent: bool) -> str:
    """Ticks stand at round values, so they need no fixed number of decimals."""
    if is_percent:
        return f"{round(value * 100, 10) + 0:g}%"
    return ticker.EngFormatter(sep="")(value) if 1e4 <= abs(value) < 1e12 else f"{value:g}"


def _tick_days(axes: Axes, first: date, last: date) -> None:
    day = np.timedelta64(1, "D")
    days = np.datetime64(first) + day * np.arange((last - first).days + 1)
    axes.set_xticks(days[:: -max(1, -(-len(days) // 5))])
    axes.set_xlim(days[0] - day, days[-1] + day)
    pattern = "%b %d" if len(days) < 300 else "%b %Y"
    axes.xaxis.set_major_formatter(dates.DateFormatter(pattern))  # type: ignore[no-untyped-call]


def _shorten(label: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in label)
    return printable if len(label) <= LONGEST_LABEL else printable[: LONGEST_LABEL - 1] + "…"


def _text_width(labels: Sequence[str]) -> float:
    return 10 + LETTER * max(map(len, labels), default=0)
