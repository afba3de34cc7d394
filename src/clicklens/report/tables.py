"""A table that keeps its raw values: rounded on the page, in full in its CSV export."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pyarrow as pa

from clicklens.report.csv_export import write_csv

MISSING = "–"


@dataclass(frozen=True)
class Link:
    """Leads to another page of the workspace, by a relative path."""

    text: str
    path: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Column:
    """A column with a `format`, such as ".3f", "," or ".1%", holds numbers."""

    name: str
    format: str = ""
    has_bars: bool = False
    is_prose: bool = False
    """Whether it holds our own sentences, which may quote commands."""

    def show(self, value: Any) -> str:
        if is_missing(value):
            return MISSING
        if not isinstance(value, Real):
            return str(value)
        return re.sub(r"^-(?=[0.]+%?$)", "", format(value, self.format))  # never -0.0


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    is_folded: bool = False
    """Closed until the reader opens it: for long tables of detail."""
    is_half_width: bool = False
    bar_range: Sequence[float] = ()
    """Values that the bars' scale must hold, so that several tables can share one."""

    def bar(self, column: int, value: Any) -> tuple[float, float]:
        """The left edge and the width of a bar from zero to the value, in percent of the scale."""
        if is_missing(value) or not value:
            return 0, 0
        ends = [0, *self.bar_range, *(r[column] for r in self.rows if not is_missing(r[column]))]
        step = (max(ends) - min(ends)) / 100
        return (min(value, 0) - min(ends)) / step, abs(value) / step

    def widest(self, column: int) -> int:
        """The most characters in a cell of the column."""
        return max(len(self.columns[column].show(row[column])) for row in self.rows)

    def to_csv(self) -> bytes:
        arrays = [_array([row[i] for row in self.rows]) for i in range(len(self.columns))]
        buffer = io.BytesIO()
        write_csv(pa.Table.from_arrays(arrays, [column.name for column in self.columns]), buffer)
        return buffer.getvalue()


def slug(title: str) -> str:
    """A title as a file name or an anchor."""
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:80] or "untitled"


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and math.isnan(value))


def _array(values: list[Any]) -> pa.Array:
    cells = [None if is_missing(value) else value for value in values]
    if all(cell is None or isinstance(cell, Real) for cell in cells):
        return pa.array(cells)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
