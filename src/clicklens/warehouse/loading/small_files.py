"""Parse many small files at once, with the result that each would have had alone.

Any file with something to report, such as a bad row, is parsed alone after all.
"""

import re
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path

from clicklens.errors import ClicklensError
from clicklens.reading import Log, kind_in_name, read_log
from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.loading.joining import Joined, join
from clicklens.warehouse.loading.parsing import Parser
from clicklens.warehouse.storage.entries import Accounting, LoadedFile

FEWEST, MOST = 4, 1000
"""The size of a group that is read as one file."""

_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")
_SURE_DATES = {"ISO 8601", "epoch"}

Group = list[Arrival]


def grouped(arrivals: list[Arrival]) -> list[Group]:
    """Files with one layout, whose names differ in their numbers only. Others stand alone."""

    def likeness(arrival: Arrival) -> Hashable:
        if arrival.joinable_by is None:
            return arrival.name
        return (
            arrival.joinable_by,
            _SERIAL.sub("#", arrival.name),
            arrival.kind or kind_in_name(arrival.path),
        )

    return [
        part
        for group in _split(arrivals, likeness)
        for start in range(0, len(group), MOST)
        for part in _or_alone(group[start : start + MOST])
    ]


def parse_group(parser: Parser, group: Group) -> dict[str, LoadedFile]:
    """Each parsed file, by its name. One that is missing has the reason noted on its arrival."""
    if len(group) == 1:
        file = parser.parse(group[0])
        return {group[0].name: file} if file else {}
    with tempfile.TemporaryDirectory(prefix="clicklens-") as folder:
        files, smaller = _parse_joined(parser, group, Path(folder))
    for each in smaller:
        for part in _or_alone(each):
            files |= parse_group(parser, part)
    return files


def _parse_joined(
    parser: Parser, group: Group, folder: Path
) -> tuple[dict[str, LoadedFile], list[Group]]:
    """The parsed files, or else the smaller groups to try."""
    halves = [group[: len(group) // 2], group[len(group) // 2 :]]
    try:
        joined = join([arrival.path for arrival in group], folder)
        log = read_log(parser.builder.connection, joined.path, parser.settings, group[0].kind)
    except (ClicklensError, OSError):
        return {}, halves
    if not _can_be_shared(parser, log, joined) or not all(map(Arrival.check_unchanged, group)):
        return {}, [[arrival] for arrival in group if arrival.status == "pending"]
    # The joined file lies in the first one's partitions, which is wrong only if they are read.
    by_partition = _split(group, lambda each: str(parser.partitions_read(log.report, each)))
    if len(by_partition) > 1:
        return {}, by_partition
    if log.report.rejected:
        lines = parser.builder.connection.execute(f"select line from {log.rejects}").fetchall()
        starts = joined.first_lines()
        bad = {group[max(bisect_right(starts, line) - 1, 0)].name for (line,) in lines}
        return {}, _split(group, lambda arrival: arrival.name in bad and arrival.name)
    accounts = None if log.report.notes else _accounts(parser, log, joined)
    if accounts is None:
        return {}, halves
    files = parser.store(log, group, accounts)
    return {arrival.name: file for arrival, file in zip(group, files, strict=True)}, []


def _can_be_shared(parser: Parser, log: Log, joined: Joined) -> bool:
    """False for jobs, and where one file could decide how another's dates or numbers are read."""
    report, settings = log.report, parser.settings
    return (
        "jobs" not in log.tables
        and report.header_line == joined.header_line
        and (settings.date_format is not None or _SURE_DATES.issuperset(report.date_formats))
        and report.decimal_mark in (None, settings.decimal_mark or ".")
    )


def _accounts(parser: Parser, log: Log, joined: Joined) -> list[Accounting] | None:
    """Each member's accounting, unless the lines do not tell. Defines the table `members`."""
    builder, report = parser.builder, log.report
    starts = {line: member for member, line in enumerate(joined.first_lines())}  # no empty ones
    builder.numbers("members", ["first_line", "member"], starts.items())
    lines = " union all ".join(f"select line from {rows}" for rows in log.tables.values())
    builder.view("loaded_lines", lines)
    counted = {member: counts for member, *counts in builder.fetch("member_rows")}
    accounts = []
    for member, size in enumerate(joined.sizes):
        loaded, records = counted.get(member, (0, 0))
        fates = {"loaded": loaded, "filtered": size - records}
        accounts.append(Accounting(read=sum(fates.values()), **fates))
    totals = sum(each.read for each in accounts), sum(each.filtered for each in accounts)
    return accounts if totals == (report.read, report.filtered) else None


def _split(arrivals: Group, key: Callable[[Arrival], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for arrival in arrivals:
        groups[key(arrival)].append(arrival)
    return list(groups.values())


def _or_alone(group: Group) -> list[Group]:
    return [group] if len(group) >= FEWEST else [[arrival] for arrival in group]
