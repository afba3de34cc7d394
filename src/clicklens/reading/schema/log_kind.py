"""Which kind of log a file is: by its columns, and by its name where they fit more than one."""

from collections.abc import Mapping
from pathlib import Path

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.schema.events import EVENT_COUNTS, StreamHeaders, in_stream, stream_columns
from clicklens.reading.schema.kinds import (
    APPLICATION_COUNT,
    APPLICATIONS,
    APPLIED,
    CLICKS,
    COUNTS,
    EVENT_KINDS,
    JOBS,
    LOGS,
    VIEWS,
    TableKind,
)
from clicklens.reading.schema.layouts import header_with_layout
from clicklens.reading.schema.names import is_named_jobs, kind_in_name
from clicklens.settings import Settings


def kind_of_log(raw: RawTable, path: Path, settings: Settings) -> TableKind:
    """If no kind fits, return the nearest, so that the error can name the missing column."""
    places = {kind: kind.match(raw.names, settings.columns_for(kind.name)) for kind in LOGS}
    fits = {kind for kind in LOGS if not kind.missing(places[kind])}
    named = EVENT_KINDS.get(kind_in_name(path) or "")
    is_jobs = is_named_jobs(path) or raw.facts.format == "xml"

    # A snapshot of jobs may have running totals. With its partition's date, it looks like counts.
    is_snapshot = path.absolute().match("jobs/*=*/*") or path.absolute().match("jobs/*=*/*=*/*")
    if COUNTS in fits and not ((is_jobs or is_snapshot) and JOBS in fits):
        return COUNTS
    has_only_id_and_title = places[JOBS].keys() <= {"job_id", "title"}
    if (
        has_only_id_and_title
        and not (is_jobs or is_snapshot)
        and {"views", "clicks"} <= places[COUNTS].keys()
    ):
        return COUNTS  # counts that lack a date; read as jobs, they would erase descriptions
    has_event_fields = bool(places[VIEWS].keys() & {"view_id", "user_agent", "clicked"})
    if is_jobs or (JOBS in fits and not (named and named in fits) and not has_event_fields):
        return JOBS
    # A row with a number of views or clicks is not a single event, whatever else it has.
    counted = {places[COUNTS][name] for name in ("views", "clicks") if name in places[COUNTS]}
    if counted - set(places[VIEWS].values()):
        return COUNTS
    if "clicked" in places[VIEWS]:
        return VIEWS
    if named:
        return named
    if fits.intersection(EVENT_KINDS.values()):
        raise UnreadableFile(
            "its columns fit both views and clicks, or applications. "
            'Put "views", "clicks" or "applications" in the name of the file or of its folder. '
            "If a column tells them apart, name it in `columns.event`."
        )
    return max((JOBS, VIEWS, CLICKS), key=lambda kind: len(places[kind]))


def check_one_application_a_row(raw: RawTable, columns: Mapping[str, str]) -> None:
    """Refuse a file of applications with a column that says how many a row stands for."""
    used = set(APPLICATIONS.match(raw.names, columns).values())
    for field in (APPLIED, APPLICATION_COUNT.also_called(EVENT_COUNTS)):
        for place in sorted(set(field.places_in(raw.names, columns)) - used):
            raise UnreadableFile(
                f"each of its rows must be one application, but it has a column "
                f"{raw.names[place]!r}. Put that column in the file of views or counts. If each "
                f"row is one, set `columns_by_kind.applications.{field.name}` to none."
            )


def may_be_stream(raw: RawTable, path: Path, settings: Settings) -> bool:
    """Whether the header has a list of results or event names. `Classifier` checks the rows."""
    header, chosen = header_with_layout(raw.names, settings), stream_columns(raw, settings)
    columns = StreamHeaders(header, chosen)
    if not (columns.names or columns.results) or is_named_jobs(path) or raw.facts.format == "xml":
        return False
    fits = {
        kind
        for kind in (COUNTS, JOBS)
        if not kind.missing(kind.match(header, settings.columns_for(kind.name)))
    }
    fields = in_stream(VIEWS).match(header, chosen)
    if COUNTS in fits or "timestamp" not in fields:
        return False
    is_pages = columns.results and not columns.job and JOBS not in fits
    return bool(is_pages or (columns.names and "clicked" not in fields))
