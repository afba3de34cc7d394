"""Which records of a stream are views, clicks, applications or jobs, and an account of the rest."""

import re
from collections import Counter

from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import SHOWN, EventCount, Report
from clicklens.reading.schema.events import EventRoles
from clicklens.reading.schema.kinds import APPLICATIONS, CLICKS, EVENT_KINDS, JOBS, VIEWS, TableKind
from clicklens.reading.schema.mapping import missing_column_error
from clicklens.reading.streams.records import RecordGroup, StoredRecords
from clicklens.settings.inputs import EventNames

_REMEDY = "`events.views`, `events.clicks` and `events.applications` say which names count."


class Classifier:
    """`file_kind` is a kind of event, if the file's name or the caller says so."""

    def __init__(
        self, records: StoredRecords, configured: EventNames, file_kind: str | None
    ) -> None:
        self.records, self._configured = records, configured
        self._file_kind = EVENT_KINDS.get(file_kind or "")
        events = {(group.name, group.counts_as) for group in records.counts}
        may_be_jobs = records.headers.title and not records.headers.has_event_column
        self._roles = EventRoles(events, configured, file_kind or ("jobs" if may_be_jobs else None))

    def kind_of(self, group: RecordGroup) -> TableKind | None:
        """None for records that are left out."""
        roles, headers = self._roles, self.records.headers
        if not group.has_job:
            return None
        if group.name in roles.clicks:
            return CLICKS
        if group.name in roles.applications:
            return APPLICATIONS
        if group.name in roles.views or (group.has_list and group.name in roles.pages):
            return VIEWS
        if group.counts_as == "jobs":
            return JOBS
        if group.name and roles.has_known_name:
            return None
        if not group.has_list:
            return self._file_kind
        if group.name and headers.has_event_column and self._file_kind is not VIEWS:
            return None
        is_named_for_views = re.search("(?i)result|hit|impression", headers.results or "")
        return VIEWS if is_named_for_views else self._file_kind or VIEWS

    @property
    def is_stream(self) -> bool:
        """False for a plain table that only happens to have a column such as `type`."""
        headers, groups = self.records.headers, self.records.counts
        if self._roles.has_known_name or any(
            one.has_list or self.kind_of(one) is JOBS for one in groups
        ):
            return True
        return headers.has_event_column and not (self._file_kind or headers.title)

    def check_readable(self) -> None:
        """Refuse a stream whose views and clicks cannot be found."""
        headers = self.records.headers
        if headers.event_count:
            raise UnreadableFile(
                f"its column {headers.event_count!r} counts several events to a row. Export a "
                "column each for views and clicks, or make them with the `select` of a source."
            )
        if any(map(self.kind_of, self.records.counts)):
            return
        if self._roles.has_known_name and not (headers.job or headers.results):
            raise missing_column_error(VIEWS, ["job_id"], self.records.raw)
        # A single unknown name is fine: an hourly file or a partition may hold only that event.
        if len(others := self._unknown()) > 1 or any(group.has_list for group in others):
            names = ", ".join(repr(group.name[:40]) for group in others[:SHOWN])
            raise UnreadableFile(f"none of its events ({names}) is a view or a click. {_REMEDY}")

    def report(self, parts: list[Report]) -> Report:
        """The file's report, given those of its parts. A list counts as one row for each entry."""
        records, events = self.records, self._event_counts()
        kinds = {part.kind for part in parts}
        left_out = [event for event in events if not event.kind]
        filtered = sum(event.count for event in left_out)
        columns = {
            "event": records.as_in_file(*records.headers.names),
            "results": records.as_in_file(records.headers.results),
        }
        report = Report.of(
            records.raw.facts,
            Counter(filtered=filtered, skipped=len(records.skipped_lines)),
            records.skipped_lines,
            kind="events" if records.headers.names or kinds - {"views"} else "views",
            columns={field: header for field, header in columns.items() if header},
            events=events[: 2 * SHOWN],
        )
        # Other events need no warning, unless their names suggest that they are views or clicks.
        may_be_misread = not (self._configured.views or self._configured.clicks) and any(
            re.search("(?i)click|impression|^$", group.name) for group in self._unknown()
        )
        if (
            left_out
            and records.headers.names
            and (may_be_misread or not {"views", "clicks"} <= kinds)
        ):
            listed = ", ".join(f"{event.name} ({event.count:,})" for event in left_out[:SHOWN])
            report = report.with_note(f"Left out these events: {listed}. {_REMEDY}")
        return report.with_parts(parts)

    def _unknown(self) -> list[RecordGroup]:
        """The groups that are left out although they name a job."""
        return [group for group in self.records.counts if group.has_job and not self.kind_of(group)]

    def _event_counts(self) -> list[EventCount]:
        counts: Counter[tuple[str, str | None]] = Counter()
        for group, count in self.records.counts.items():
            shown = "".join(filter(str.isprintable, group.name[:40]))
            name, kind = shown or ("page" if group.has_list else "unnamed"), None
            if read_as := self.kind_of(group):
                kind = read_as.name
            elif self.kind_of(group._replace(has_job=True)):
                name += " without a job"
            counts[name, kind] += count
        return [EventCount(name=name, kind=kind, count=n) for (name, kind), n in counts.items()]
