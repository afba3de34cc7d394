"""Which records of a stream are views, clicks or jobs, and an account of the rest."""

import re
from collections import Counter

from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import SHOWN, EventCount, Report
from clicklens.reading.schema.events import EventRoles
from clicklens.reading.schema.kinds import CLICKS, JOBS, VIEWS, TableKind
from clicklens.reading.schema.mapping import lacking
from clicklens.reading.streams.records import RecordSort, StoredRecords
from clicklens.settings.inputs import EventNames

_REMEDY = "`events.views` and `events.clicks` say which names count."


class Sorting:
    """`file_kind` is views or clicks, if the file's name or the caller says so."""

    def __init__(self, records: StoredRecords, told: EventNames, file_kind: str | None) -> None:
        self.records, self._told = records, told
        self._file_kind = {"views": VIEWS, "clicks": CLICKS}.get(file_kind or "")
        self._roles = EventRoles.of({sort.name for sort in records.counts}, told, file_kind)

    def kind_of(self, sort: RecordSort) -> TableKind | None:
        """None for records that are left out."""
        roles, headers = self._roles, self.records.headers
        if not sort.has_job:
            return None
        if sort.name in roles.clicks:
            return CLICKS
        if sort.name in roles.views or (sort.is_listed and sort.name in roles.pages):
            return VIEWS
        if sort.name == "item" and sort.has_title and headers.title == "fields.title":
            return JOBS  # as Metarank describes one
        if sort.name and roles.is_known:
            return None
        if not sort.is_listed:
            return self._file_kind
        if sort.name and headers.is_plainly_events and self._file_kind is not VIEWS:
            return None
        is_shown = re.search("(?i)result|hit|impression", headers.results or "")
        return VIEWS if is_shown else self._file_kind or VIEWS

    @property
    def is_stream(self) -> bool:
        """False if the column that might have named events may as well hold something else."""
        headers, sorts = self.records.headers, self.records.counts
        if self._roles.is_known or any(s.is_listed or self.kind_of(s) is JOBS for s in sorts):
            return True
        return headers.is_plainly_events and not (self._file_kind or headers.title)

    def check_readable(self) -> None:
        """Refuse a stream whose views and clicks cannot be found."""
        headers = self.records.headers
        if headers.tally:
            raise UnreadableFile(
                f"its column {headers.tally!r} counts several events to a row. Export a column "
                "each for views and clicks, or make them with the `select` of a source."
            )
        if any(map(self.kind_of, self.records.counts)):
            return
        if self._roles.is_known and not (headers.job or headers.results):
            raise lacking(VIEWS, ["job_id"], self.records.raw)
        # One name alone is an hour or a partition that holds only some other event.
        if len(others := self._unknown()) > 1 or any(sort.is_listed for sort in others):
            names = ", ".join(repr(sort.name[:40]) for sort in others[:SHOWN])
            raise UnreadableFile(f"none of its events ({names}) is a view or a click. {_REMEDY}")

    def report(self, parts: list[Report]) -> Report:
        """The file's, given those of its parts. A list counts as one row for each entry."""
        records, events = self.records, self._event_counts()
        kinds = {part.kind for part in parts}
        left_out = [event for event in events if not event.kind]
        filtered = sum(event.count for event in left_out)
        report = Report.of(
            records.raw.layout,
            Counter(filtered=filtered, skipped=len(records.skipped_lines)),
            records.skipped_lines,
            kind="events" if records.headers.names or kinds - {"views"} else "views",
            columns=records.headers.shown,
            events=events[: 2 * SHOWN],
        )
        # Other events are as ordinary as crawlers, unless they may be views or clicks after all.
        is_suspect = not (self._told.views or self._told.clicks) and any(
            re.search("(?i)click|impression|^$", sort.name) for sort in self._unknown()
        )
        if left_out and records.headers.names and (is_suspect or not {"views", "clicks"} <= kinds):
            listed = ", ".join(f"{event.name} ({event.count:,})" for event in left_out[:SHOWN])
            report = report.noting(f"Left out these events: {listed}. {_REMEDY}")
        return report.joined(parts)

    def _unknown(self) -> list[RecordSort]:
        """Those that name a job, and are left out all the same."""
        return [sort for sort in self.records.counts if sort.has_job and not self.kind_of(sort)]

    def _event_counts(self) -> list[EventCount]:
        counts: Counter[tuple[str, str | None]] = Counter()
        for sort, count in self.records.counts.items():
            name, kind = sort.name[:40] or ("page" if sort.is_listed else "unnamed"), None
            if read_as := self.kind_of(sort):
                kind = read_as.name
            elif self.kind_of(sort._replace(has_job=True)):
                name += " without a job"
            counts[name, kind] += count
        return [EventCount(name=name, kind=kind, count=n) for (name, kind), n in counts.items()]
