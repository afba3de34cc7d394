"""Event streams and pages of results: files whose records are not each one row of one kind.

The records are stored once and sorted by their event names. Each sort, with its lists opened into
a row for each entry, is then read as a plain file of views, clicks or jobs would be.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.nested import Selection, members_of, stage_cells
from clicklens.reading.formats.raw_table import RawTable, literal
from clicklens.reading.refusal import UnreadableFile, second_header
from clicklens.reading.report import SHOWN, EventCount, Report
from clicklens.reading.schema import events
from clicklens.reading.schema.kinds import CLICKS, JOBS, NO_COLUMN, VIEWS, TableKind
from clicklens.reading.schema.mapping import lacking
from clicklens.settings import Settings
from clicklens.sql import query

_REMEDY = "`events.views` and `events.clicks` say which names count."


class StreamPart(NamedTuple):
    kind: TableKind
    raw: RawTable
    columns: Mapping[str, str]  # field to header, as in the settings


class RecordSort(NamedTuple):
    name: str  # of the event, or empty
    is_listed: bool
    has_job: bool
    has_title: bool


class Stream:
    """`file_kind` is views or clicks, if the file's name or the caller says so."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        raw: RawTable,
        settings: Settings,
        file_kind: str | None,
    ) -> None:
        self._connection, self._raw, self._settings = connection, raw, settings
        self._file_kind = file_kind
        connection.execute(query("reading/nested_macros"))
        cells = stage_cells(connection, raw)
        self._columns = {header: f"r{place}" for place, header in enumerate(cells)}
        self._layout = events.StreamColumns.of(list(cells), settings.columns_for("views"))
        self._store_records(cells)
        self._skipped_lines = self._drop_headers()
        sorts = connection.execute(query("reading/record_sorts")).fetchall()
        self._counts = {RecordSort(*sort): count for *sort, count in sorts}
        names = {sort.name for sort in self._counts}
        self._roles = events.EventRoles.of(names, settings.events, file_kind)

    @property
    def is_evident(self) -> bool:
        """False if the column that might have named events may as well hold something else."""
        is_listed = any(sort.is_listed for sort in self._counts)
        is_unexplained = (
            not (self._file_kind or self._layout.title) and self._layout.is_plainly_events
        )
        return self._roles.is_known or is_listed or is_unexplained

    def check_readable(self) -> None:
        """Refuse a stream whose views and clicks cannot be found."""
        if self._layout.tally:
            raise UnreadableFile(
                f"its column {self._layout.tally!r} counts several events to a row. Export a "
                "column each for views and clicks, or make them with the `select` of a source."
            )
        if any(map(self._kind_of, self._counts)):
            return
        if self._roles.is_known and not (self._layout.job or self._layout.results):
            raise lacking(VIEWS, ["job_id"], self._raw)
        others = [sort for sort in self._counts if sort.has_job]
        if len(others) > 1 or any(sort.is_listed for sort in others):
            names = ", ".join(repr(sort.name[:40]) for sort in others[:SHOWN])
            raise UnreadableFile(f"none of its events ({names}) is a view or a click. {_REMEDY}")

    def parts(self) -> Iterator[StreamPart]:
        groups: dict[tuple[TableKind, bool], list[str]] = {}
        for sort in self._counts:
            if kind := self._kind_of(sort):
                groups.setdefault((kind, sort.is_listed), []).append(literal(sort.name))
        malformed = "or fault is not null"  # the first part rejects these
        for (kind, is_listed), names in groups.items():
            is_whole = "has_job and has_title" if kind is JOBS else "has_job"
            chosen = f"name in ({', '.join(names)}) and is_listed = {is_listed} and {is_whole}"
            rows = f"(from records where (fault is null and {chosen}) {malformed})"
            malformed = ""
            if kind is JOBS:
                yield self._jobs(rows)
            else:
                yield self._pages(kind, rows) if is_listed else self._events(kind, rows)

    def report(self, parts: list[Report]) -> Report:
        """The file's, given those of its parts. A list counts as one row for each entry."""
        counts: Counter[tuple[str, str | None]] = Counter()
        for sort, count in self._counts.items():
            kind = self._kind_of(sort)
            is_jobless = not kind and self._kind_of(sort._replace(has_job=True))
            name = sort.name[:40] or ("page" if sort.is_listed else "unnamed")
            counts[
                f"{name} without a job" if is_jobless else name, kind.name if kind else None
            ] += count
        found = [
            EventCount(name=name, kind=kind, count=n) for (name, kind), n in counts.most_common()
        ]
        left_out = [event for event in found if not event.kind]
        fates = Counter(filtered=sum(event.count for event in left_out))
        fates["skipped"] = len(self._skipped_lines)
        report = Report.of(
            self._raw.layout,
            fates,
            self._skipped_lines,
            kind="events"
            if self._layout.names or any(one.kind != "views" for one in parts)
            else "views",
            columns=self._layout.shown,
            events=found[: 2 * SHOWN],
        )
        # Other events are as ordinary as crawlers, unless they may be the missing views or clicks.
        is_whole = {"views", "clicks"} <= {part.kind for part in parts}
        is_told = self._settings.events.views or self._settings.events.clicks
        unknown = " ".join(
            sort.name for sort in self._counts if sort.has_job and not self._kind_of(sort)
        )
        is_suspect = not is_told and re.search("(?i)click|impression", unknown)
        if left_out and self._layout.names and (is_suspect or not is_whole):
            listed = ", ".join(f"{event.name} ({event.count:,})" for event in left_out[:SHOWN])
            report = report.noting(f"Left out these events: {listed}. {_REMEDY}")
        return report.joined(parts)

    def _kind_of(self, sort: RecordSort) -> TableKind | None:
        roles, by_file = self._roles, {"views": VIEWS, "clicks": CLICKS}.get(self._file_kind or "")
        if not sort.has_job:
            return None
        if sort.name in roles.clicks:
            return CLICKS
        if sort.name in roles.views or (sort.is_listed and sort.name in roles.pages):
            return VIEWS
        if sort.name == "item" and sort.has_title:  # as Metarank describes a job
            return JOBS
        if not sort.name:
            return VIEWS if sort.is_listed else by_file
        return by_file if not roles.is_known and (by_file is VIEWS or not sort.is_listed) else None

    def _store_records(self, cells: Mapping[str, str]) -> None:
        def column(header: str | None) -> str:
            return self._columns.get(header or "", "null::varchar")

        layout = self._layout
        names = "".join(f"event_name({column(name)}), " for name in layout.names)
        opened = ", ".join(f"{cell} as {column(header)}" for header, cell in cells.items())
        is_blank = f"trim(concat({', '.join(self._raw.cells)})) = ''"
        self._connection.execute(
            f"""create or replace temp view opened as
            select *, coalesce({names} '') as name, {column(layout.job)} as single_job,
                {column(layout.results)} as results, {column(layout.title)} as title
            from (select line, fault, text, {is_blank} as is_blank, {opened} from staged)"""
        )
        self._connection.execute(query("reading/records"))

    def _drop_headers(self) -> list[int]:
        """Remove the headers of files that were joined end to end, and return their lines."""
        raw, header = self._raw, [name for name in self._raw.header if name]
        words = f"[{', '.join(raw.cells)}].list_transform(lambda cell: trim(cell))"
        found = self._connection.execute(
            f"""select line, {words}.list_filter(lambda word: word <> '') = $header from staged
            where list_contains($header, trim(c0)) and list_has_all({words}, $header)""",
            {"header": header},
        ).fetchall()
        if reordered := [line for line, is_same in found if not is_same]:
            raise second_header(min(reordered))
        lines = [line for line, _ in found]
        self._connection.execute(
            "delete from records where list_contains(?::bigint[], line)", [lines]
        )
        return lines

    def _events(self, kind: TableKind, rows: str) -> StreamPart:
        columns = self._own_columns()
        raw = Selection(columns, rows, self._raw.layout)
        return StreamPart(
            events.in_stream(kind, raw.header), raw, self._settings.columns_for(kind.name)
        )

    def _pages(self, kind: TableKind, rows: str) -> StreamPart:
        """A row for each entry of each list. What an entry says overrides what its page says."""
        results, chosen = self._layout.results or "", self._settings.columns_for(kind.name)
        rows = f"""(
            select *, unnest(entries) as entry, generate_subscripts(entries, 1) as place
            from (select *, coalesce(entries_of({self._columns[results]}), [null]) as entries
                from {rows})
        )"""
        members = members_of(self._connection, rows, "entry")
        entry = {f"{results}[].{name}": cell for name, cell in members.items()}
        found = events.entry_fields(list(members), chosen)
        own = {field: list(entry)[place] for field, place in found.items()}
        if "job_id" not in own and not members:
            entry[own.setdefault("job_id", f"{results}[]")] = "json_member(entry, '')"
        if "position" not in own:
            place = f"(place - 1 + {self._settings.first_position})::varchar"
            entry[own.setdefault("position", f"place in {results}")] = place
        columns = self._own_columns() | entry
        if "job_id" not in own:
            raise lacking(kind, ["job_id"], Selection(columns, rows, self._raw.layout))
        if "clicked" not in own and (clicked := self._layout.clicked):
            own["clicked"] = clicked
            columns[clicked] = f"is_among({entry[own['job_id']]}, {columns[clicked]}, line)"
        unread = {field: header for field, header in chosen.items() if header == NO_COLUMN}
        raw = Selection(columns, rows, self._raw.layout)
        return StreamPart(
            events.in_stream(kind, raw.header, is_page=True), raw, chosen | own | unread
        )

    def _jobs(self, rows: str) -> StreamPart:
        columns = {
            header.removeprefix("fields."): column
            for header, column in self._columns.items()
            if header.startswith("fields.") or header in (self._layout.job, "timestamp")
        }
        kind = JOBS.also_called({"job_id": "item", "updated_at": "timestamp"})
        return StreamPart(
            kind, Selection(columns, rows, self._raw.layout), self._settings.columns_for("jobs")
        )

    def _own_columns(self) -> dict[str, str]:
        """Those that are left for the fields of views and clicks."""
        layout = self._layout
        columns = {
            header: column
            for header, column in self._columns.items()
            if header != layout.results and header not in layout.names
        }
        if len(layout.users) == 2:  # a visitor who has not signed in has only the browser's id
            user, visitor = layout.users
            columns[user] = f"coalesce(nullif({columns[user]}, ''), {columns[visitor]})"
        return columns
