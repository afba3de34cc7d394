"""Charts as plain data; `drawing` turns them into images. Missing values are None or NaN."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Values = Sequence[Any] | NDArray[Any]


@dataclass(frozen=True)
class Series:
    """`low` and `high` are a band around a line, and whiskers on points. `x` may hold dates."""

    name: str
    x: Values
    y: Values
    low: Values | None = None
    high: Values | None = None
    style: Literal["line", "points", "bars", "reference"] = "line"


@dataclass(frozen=True, eq=False)
class Plot:
    """Series on two axes. The legend shows those with a name."""

    title: str
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""
    note: str = ""
    is_x_percent: bool = False
    is_y_percent: bool = False
    is_x_log: bool = False
    is_y_log: bool = False
    y_covers: Sequence[float] = ()
    """Values that the axis must hold, such as 0, so that a small change looks small."""
    y_reach: tuple[float, float] | None = None
    """How far a band may stretch the axis. It is cut off there; the values themselves never are."""


@dataclass(frozen=True)
class PointRange:
    """A value with its interval. Those of one `group` share a colour, which the legend names."""

    name: str
    value: float
    low: float | None = None
    high: float | None = None
    group: str = ""


@dataclass(frozen=True, eq=False)
class Comparison:
    """Estimates with their intervals, one to a row, from the top down."""

    title: str
    estimates: Sequence[PointRange]
    x_label: str = ""
    note: str = ""
    format: str = ".3f"
    reference: float | None = None
    """Where to draw a dashed line, such as 0 for differences."""
    groups: Sequence[str] = ()
    """The order in which groups get their colours; give it to keep them alike across charts."""


Chart = Plot | Comparison
