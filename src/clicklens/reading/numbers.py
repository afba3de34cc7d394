"""A table of numbers, for PCA.

A column is numeric if most of its filled cells are numbers. The others, and ids, are left out, the
first of them serving as the rows' labels. A row with a gap in a numeric column is rejected,
unless the reader is asked to keep gaps, as NaN.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from clicklens.reading.connection import open_standalone
from clicklens.reading.formats.raw_table import Projection, RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import SHOWN, Example, Report
from clicklens.reading.schema.headers import plain_name
from clicklens.reading.values.accounting import check_rejects
from clicklens.reading.values.numerals import is_missing, is_number, read_numerals
from clicklens.settings import Settings
from clicklens.sql import query

_SAMPLE_CELLS = 30_000


@dataclass(frozen=True)
class Numbers:
    values: NDArray[np.float64]
    columns: list[str]
    labels: list[str] | None
    lines: NDArray[np.int64]  # where each row stands in the file
    report: Report


def read_numbers(path: Path, settings: Settings, keeps_gaps: bool = False) -> Numbers:
    with open_standalone(path, lambda _: 0, settings) as (connection, raw):
        raw.stage(connection, Projection(f"[{', '.join(raw.cells)}] as cells"))
        numbers = _convert(connection, raw, settings, keeps_gaps)
        check_rejects(numbers.report, settings)
        numbers.report.check_has_rows()
    return numbers


def _convert(
    connection: DuckDBPyConnection, raw: RawTable, settings: Settings, keeps_gaps: bool
) -> Numbers:
    numeric, label = _choose_columns(connection, raw)
    parameters = {
        "places": [place + 1 for place in numeric],
        "label": None if label is None else label + 1,
        "header": raw.header,
        "header_line": raw.facts.header_line,
    }
    every = connection.sql(query("reading/number_rows"), params=parameters).to_arrow_table()
    skipped = every.filter(every["is_skipped"])["line"].to_pylist()
    table = every.filter(every["is_row"])
    names, chosen = [raw.header[place] for place in numeric], set(numeric)
    values, problems, mark = _values(connection, table, names, raw, settings, keeps_gaps)

    counts = Counter(
        loaded=table.num_rows - len(problems), rejected=len(problems), skipped=len(skipped)
    )
    report = Report.of(
        raw.facts,
        counts,
        skipped,
        kind="numbers",
        columns={name: name for name in names},
        other_columns=[name for at, name in enumerate(raw.header) if name and at not in chosen],
        decimal_mark=mark,
        reasons=dict(Counter(one.reason for one in problems.values()).most_common()),
        examples=list(problems.values())[:SHOWN],
    )
    if report.other_columns:
        left_out = ", ".join(map(repr, report.other_columns[:SHOWN]))
        report = report.with_note(f"Columns of text or ids were left out: {left_out}.")
    if keeps_gaps and (gaps := int(np.isnan(np.delete(values, list(problems), axis=0)).sum())):
        report = report.with_note(f"Cells without a number, which are ignored: {gaps:,}.")
    good = [row for row in range(table.num_rows) if row not in problems]
    labels = table["label"].to_pylist()
    return Numbers(
        values[good] if problems else values,
        names,
        None if label is None else [labels[row] or "" for row in good],
        table["line"].to_numpy()[good],
        report,
    )


def _choose_columns(connection: DuckDBPyConnection, raw: RawTable) -> tuple[list[int], int | None]:
    """The places of the numeric columns, and of the labels."""
    limit = max(20, _SAMPLE_CELLS // len(raw.header))
    sample = connection.execute(query("reading/number_sample"), {"limit": limit}).fetchall()
    if not raw.has_header and _starts_with_numbering([cells for _, cells in sample]):
        raw.facts.header_line, raw.header = sample.pop(0)
        raw.facts.notes.append("The first row numbers the columns, and was taken as the header.")
    numeric, label = [], None
    for place, name in enumerate(raw.header):
        filled = [cells[place] for _, cells in sample if not is_missing(cells[place])]
        if 2 * sum(map(is_number, filled)) > len(filled) and not _is_id(name, place):
            numeric.append(place)
        elif filled and label is None:
            label = place
    if not numeric:
        raise UnreadableFile(
            "it has no column of numbers. PCA needs rows of numbers, a column each."
        )
    return numeric, label


def _is_id(header: str, place: int) -> bool:
    name = plain_name(header)
    is_row_number = place == 0 and (not header or name in ("unnamed_0", "index", "row"))
    return is_row_number or name == "id" or name.endswith("_id") or "index_level" in name


def _starts_with_numbering(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is 0, 1, 2, ... as pandas writes it, or a run of years."""

    def start_of_run(row: Sequence[str]) -> int | None:
        run = list(row if row[0].isdecimal() else row[1:])
        if len(run) < 2 or not run[0].isdecimal():
            return None
        return int(run[0]) if run == [str(int(run[0]) + at) for at in range(len(run))] else None

    if len(rows) < 2 or (start := start_of_run(rows[0])) is None or start_of_run(rows[1]):
        return False
    has_fractions = any(not cell.isdecimal() for cell in rows[1][1:])
    is_deliberate = len(rows[0]) >= 5 or has_fractions or not rows[0][0].isdecimal()
    return is_deliberate and (start == 0 or 1800 <= start <= 2100)


def _values(
    connection: DuckDBPyConnection,
    table: pa.Table,
    names: list[str],
    raw: RawTable,
    settings: Settings,
    keeps_gaps: bool,
) -> tuple[NDArray[np.float64], dict[int, Example], str]:
    """The matrix, the first problem of each bad row, and the decimal mark."""
    import pyarrow.compute as pc

    values = np.array(pc.list_flatten(table["plain"]).to_numpy()).reshape(-1, len(names))
    rows, places = np.nonzero(np.isnan(values))
    connection.register("irregular", table.select(["spellings"]))
    connection.execute(
        """create temp table spellings as
        select distinct '' as field, 'number' as type, unnest(spellings) as spelling
        from irregular"""
    )
    mark = read_numerals(connection, raw.facts, settings.decimal_mark, int(np.sum(values % 1 > 0)))
    found = connection.execute("select spelling, value, reason from numerals").fetchall()
    numerals = {spelling: (value, reason) for spelling, value, reason in found}
    problems: dict[int, Example] = {}
    spellings = pc.list_flatten(table["spellings"]).to_pylist()
    for row, place, text in zip(rows.tolist(), places.tolist(), spellings, strict=True):
        values[row, place], reason = numerals.get(text, (None, "is missing"))
        if keeps_gaps and is_missing(text) and not table["fault"][row].is_valid:
            continue
        if reason and row not in problems:
            reason = table["fault"][row].as_py() or f"{names[place]} {reason}"
            line = table["line"][row].as_py()
            problems[row] = Example(line=line, reason=reason, value=text[:60] or None)
    return values, problems, mark
