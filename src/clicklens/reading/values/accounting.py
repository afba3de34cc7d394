"""What became of each row, counted from the tables that `conversion` leaves."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import SHOWN, Example, Report, lines, rows
from clicklens.reading.schema.kinds import FRACTIONS, MOMENTS, NO_COLUMN, TITLE, FieldType
from clicklens.reading.schema.mapping import ColumnMap
from clicklens.settings import Settings
from clicklens.sql import query

# Without these, the rows would be counted wrongly.
_COUNTED_BY = ("clicked", "count", "extracted_at")


@dataclass(frozen=True)
class Conventions:
    """How one file writes its irregular numbers and dates."""

    decimal_mark: str
    date_formats: set[str]


def account(
    connection: DuckDBPyConnection, columns: ColumnMap, conventions: Conventions | None
) -> Report:
    """`conventions` is None if every row was plain. The table `outcomes` then does not exist."""
    plain = _count_plain(connection, columns)
    counts = Counter(loaded=plain["loaded"], filtered=plain["filtered"])
    reasons, unread, ranked, skipped_lines, warnings = {}, {}, [], [], []
    outcomes = query("reading/outcome_counts"), {"shown": SHOWN}
    for outcome, reason, count, first in (
        connection.execute(*outcomes).fetchall() if conventions else ()
    ):
        counts[outcome] += count
        if outcome == "skipped":
            skipped_lines += [line for line, _ in first]
        elif outcome == "unread":
            unread[reason] = count
            where = lines([line for line, _ in first], count)
            if reason == "clicks is missing":
                warnings.append(f"Took the missing clicks of {rows(count)} as 0: {where}.")
            else:
                warnings.append(f"Loaded {rows(count)} whose {reason}, without it: {where}.")
        elif outcome == "rejected":
            reasons[reason] = count
            ranked += [(rank, line, reason, cell) for rank, (line, cell) in enumerate(first)]
    is_private = "user_id" in columns.places
    examples = [  # one of each reason before a second of any
        Example(line=line, reason=reason, value=None if is_private else cell)
        for _, line, reason, cell in sorted(ranked)[:SHOWN]
    ]
    formats = {name for name in ("ISO 8601", "epoch") if plain[name]}
    has_numbers = any(field.type in (FieldType.COUNT, *FRACTIONS) for field in columns.fields)
    report = Report.of(
        columns.raw.facts,
        counts,
        skipped_lines,
        kind=columns.kind.name,
        columns=columns.headers,
        other_columns=list(columns.others.values()),
        date_formats=sorted(formats | (conventions.date_formats if conventions else set())),
        decimal_mark=(conventions.decimal_mark if conventions else ".") if has_numbers else None,
        reasons=reasons,
        unread=unread,
        examples=sorted(examples, key=lambda example: example.line),
    )
    for note in warnings:
        report = report.with_note(note)
    if plain["float_ids"]:
        report = report.with_note(
            "Some ids end in .0, as ids do that were saved as numbers. "
            "They are kept as typed: 7.0 is not 7."
        )
    if TITLE in columns.kind.required and report.loaded and not plain["titled"]:
        report = report.with_note(
            "No job has a title. If another column holds them, set `columns.title`."
        )
    return report


def check_rejects(report: Report, settings: Settings) -> None:
    """Refuse a file with too many bad rows."""
    limits = settings.rejects
    if report.rejected <= _allowed(report, settings):
        return
    reason, count = next(iter(report.reasons.items()))
    example = next((one for one in report.examples if one.reason == reason), report.examples[0])
    remedies = ["Fix them"]
    if limits.max_share or limits.always_allowed:
        remedies.append("raise `rejects.max_share` to load the other rows")
    raise UnreadableFile(
        f"{report.rejected:,} of {report.read:,} rows are bad, {count:,} of them like "
        f"{example}. {', or '.join(remedies)}."
    )


def check_unread(report: Report, settings: Settings) -> None:
    """Refuse a file in which too many rows have lost a value that they are counted by."""
    for field in _COUNTED_BY:
        lost = {why: count for why, count in report.unread.items() if why.startswith(f"{field} ")}
        if sum(lost.values()) > _allowed(report, settings):
            raise UnreadableFile(
                f"in {sum(lost.values()):,} of {report.read:,} rows, {next(iter(lost))}. Fix them, "
                f"or set `columns.{field}` to another header or to {NO_COLUMN}."
            )


def _allowed(report: Report, settings: Settings) -> float:
    return max(settings.rejects.always_allowed, settings.rejects.max_share * report.read)


def _count_plain(connection: DuckDBPyConnection, columns: ColumnMap) -> dict[str, int]:
    def any_of(conditions: Iterable[str]) -> str:
        return f"({' or '.join(conditions) or 'false'})"

    fields = columns.fields
    is_dated = any_of(f"{field.sql} is not null" for field in fields if field.type in MOMENTS)
    conditions = {
        "loaded": "not is_irregular and not is_crawler",
        "filtered": "not is_irregular and is_crawler",
        "ISO 8601": f"{is_dated} and not is_epoch",
        "epoch": f"{is_dated} and is_epoch",
        "float_ids": any_of(f"suffix({f.sql}, '.0')" for f in fields if f.type is FieldType.ID),
        "titled": "title is not null" if "title" in columns.places else "false",
    }
    counts = ", ".join(f"count(*) filter ({condition})" for condition in conditions.values())
    [row] = connection.execute(f"select {counts} from staged").fetchall()
    return dict(zip(conditions, row, strict=True))
