"""What a model holds beside its words: the position curve, the level, the feature groups."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from scipy.special import expit, logit

from clicklens.ctr.ad.model.summary import GroupSummary, ModelSummary, PositionSummary
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table

_CURVE_SOURCES = {
    "logs": "Estimated from jobs that were shown at more than one position.",
    "settings": "Taken from the setting position.curve.",
}


def model_section(summary: ModelSummary) -> PageSection:
    charts = [*_position_curve(summary.position), *_level(summary)]
    notes: list[Block] = [*summary.notes]
    if summary.position.source == "off":
        notes.append("Position correction is switched off, so every view counts as seen.")
    return PageSection("Position and model", [*notes, *charts, *_groups(summary.groups)])


def _position_curve(position: PositionSummary) -> Iterator[Block]:
    if position.source in _CURVE_SOURCES:
        seen = position.seen
        yield Plot(
            "Position curve",
            [Series("", range(1, len(seen) + 1), seen, style="bars")],
            "position",
            "chance of being seen",
            f"{_CURVE_SOURCES[position.source]} A job's CTR is its click rate at position 1.",
            is_y_percent=True,
        )


def _level(summary: ModelSummary) -> Iterator[Block]:
    shifts = np.array(summary.level.shifts)
    if np.ptp(shifts) > 1e-6:
        first = summary.level.first_day
        days = [first + timedelta(number) for number in range(len(shifts))]
        yield Plot(
            "The overall level",
            [Series("", days, expit(logit(summary.overall_rate) + shifts))],
            y_label="CTR, smoothed",
            note="Modelled apart from the ads. New ads are scored at the last day's level.",
            is_y_percent=True,
        )


def _groups(groups: list[GroupSummary]) -> Iterator[Block]:
    columns = [Column("Group"), Column("Features", ","), Column("In use", ","), Column("σ", ".2g")]
    rows = [[g.name, g.features, g.nonzero_weights, g.sigma] for g in groups]
    if rows:
        note = "σ is the deviation of the group's Gaussian prior: the smaller, the more it shrinks."
        yield Table("Feature groups", columns, rows, note, is_half_width=True)
