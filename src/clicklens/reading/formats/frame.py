"""A table in memory: a pandas or polars frame, an Arrow table, or a list of dicts.

Only the columns that are asked for are converted, so any other may hold anything.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from clicklens.errors import InvalidField

if TYPE_CHECKING:
    import pandas as pd

Cells = list[Any]


@dataclass(frozen=True)
class Frame:
    header: list[str]
    length: int
    cells: Callable[[int], Cells]
    """The values of the column at a place in `header`. A missing one is None, NaN, NaT or NA."""
    has_key: Callable[[int], list[bool]] | None = None
    """For a list of dicts: which of them have that column's key."""

    @classmethod
    def of(cls, table: Any, name: str) -> Frame:
        """`name` is what the caller calls the table."""
        pandas = sys.modules.get("pandas")  # a caller with a pandas frame has imported it
        if pandas and isinstance(table, pandas.DataFrame):
            return _of_pandas(table)
        if isinstance(table, list | tuple) and all(
            issubclass(one, Mapping) for one in set(map(type, table))
        ):
            return _of_records(table)
        if hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns"):
            return _of_arrow(pa.table(table))
        raise InvalidField(
            (name,),
            "must be a pandas or polars DataFrame, an Arrow table or a list of dicts, "
            f"not {type(table).__name__}",
        )


def _of_pandas(frame: pd.DataFrame) -> Frame:
    """Each named level of the index is a column too, unless it repeats one."""
    import pandas as pd

    labels = frame.columns.tolist()
    is_plain = frame.columns.nlevels == 1 and frame.columns.is_unique
    header = [_innermost(label) for label in labels]
    width = len(header)
    names = list(frame.index.names)
    levels = [at for at, name in enumerate(names) if name is not None and name not in header]

    def cells(place: int) -> Cells:
        if place >= width:
            values = frame.index.get_level_values(levels[place - width]).array
        else:  # by label, which is the quicker way, unless that is ambiguous
            values = (frame[labels[place]] if is_plain else frame.iloc[:, place]).array
        if isinstance(values, pd.arrays.ArrowExtensionArray):  # as text is, by default
            return _arrow_cells(pa.array(values))
        if getattr(values.dtype, "numpy_dtype", None) == np.float32:
            return _as_written(values.to_numpy(np.float32, na_value=np.nan))
        return list(values.tolist())

    return Frame([*header, *(str(names[at]) for at in levels)], len(frame), cells)


def _innermost(label: object) -> str:
    """In a header of several rows, a column's name is the lowest one that is filled in."""
    if not isinstance(label, tuple):
        return str(label)
    return next((name for name in map(str, label[::-1]) if name and "Unnamed: " not in name), "")


def _of_arrow(table: pa.Table) -> Frame:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return Frame(table.column_names, len(table), lambda place: _arrow_cells(table.column(place)))


def _arrow_cells(column: pa.Array | pa.ChunkedArray) -> Cells:
    if pa.types.is_float32(column.type):
        return _as_written(column.to_numpy(zero_copy_only=False))
    return list(column.to_pylist())


def _of_records(records: Sequence[Mapping[Any, Any]]) -> Frame:
    rows = records
    if any(issubclass(one, dict) for one in {type(v) for row in rows for v in row.values()}):
        rows = [dict(_leaves(record)) for record in records]
    header = list(dict.fromkeys(chain.from_iterable(rows)))
    return Frame(
        list(map(str, header)),
        len(rows),
        lambda place: [row.get(header[place]) for row in rows],
        lambda place: [header[place] in row for row in rows],
    )


def _leaves(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """As in a file, the member `name` of an object `company` is the column `company.name`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _as_written(singles: np.ndarray) -> Cells:
    """Widened directly, a 32-bit 0.1 would become 0.10000000149."""
    return list(singles.astype(str).astype(float))
