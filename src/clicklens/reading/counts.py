"""The rules for files of counts: omitted zeros, total rows, midnights, averages and caps."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.report import SHOWN, Report, lines, rows
from clicklens.reading.schema.headers import PARTITION
from clicklens.reading.schema.kinds import COUNTS
from clicklens.sql import query

_FRACTION = "position is not a whole number"
_STRAY_SHARE = 0.05  # of the rows; so few fractions among the positions are slips


def allow_omitted_clicks(raw: RawTable, columns: Mapping[str, str]) -> None:
    """Ad platforms leave zeros out of their JSON, so a file without clicks has no key for them."""
    is_omitted = COUNTS.missing(COUNTS.match(raw.names, columns)) == ["clicks"]
    is_renamed = any("click" in name.lower() for name in raw.header)
    if is_omitted and not is_renamed and raw.facts.format.startswith("json"):
        raw.constants = {**raw.constants, "clicks": ""}
        raw.facts.notes.append(
            "No row has clicks. If another key holds them, set `columns.clicks`."
        )


def apply_count_rules(connection: DuckDBPyConnection, report: Report) -> Report:
    """Prepare what sql/reading/counts.sql reads, and report the rows that it changes."""
    connection.execute(query("reading/stated_counts"))
    connection.execute(query("reading/total_rows"))
    [findings] = connection.execute(query("reading/count_findings"), {"shown": SHOWN}).fetchall()
    totals, total_lines, capped, capped_lines, overfull, overfull_lines, are_midnights, moved = (
        findings
    )
    header = report.columns["date"].lower()
    is_hourly = "hour" in header or (
        "time" in header and f"hour{PARTITION}" in report.other_columns
    )
    are_dates = bool(are_midnights and not is_hourly)
    connection.execute(f"set variable are_dates = {are_dates}")
    fractions = sum(n for why, n in report.unread.items() if why.startswith(_FRACTION))
    are_means = fractions > _STRAY_SHARE * report.loaded
    connection.execute(f"set variable are_mean_positions = {are_means}")
    if are_means:
        report = report.with_note(
            "Its positions have fractions, so they are averages, and none of them was read."
        )
    if totals:
        report = report.with_note(
            f"Skipped {rows(totals)} with the totals of others: {lines(total_lines, totals)}.",
            read=report.read - totals,
            loaded=report.loaded - totals,
            skipped=report.skipped + totals,
            skipped_lines=sorted(report.skipped_lines + total_lines)[:SHOWN],
        )
    if are_dates and moved:
        report = report.with_note(
            f"Every time is a midnight, so {rows(moved)} kept the date as written, "
            "though that moment is on another day in `timezone`."
        )
    if capped:
        report = report.with_note(
            f"Clicks were capped at views in {rows(capped)}: {lines(capped_lines, capped)}.",
            capped=capped,
            capped_lines=capped_lines,
        )
    if overfull:
        where = lines(overfull_lines, overfull)
        report = report.with_note(
            f"Applications were capped at clicks in {rows(overfull)}: {where}."
        )
    return report
