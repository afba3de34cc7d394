"""Which kind of log a file is: by its columns, and by its name where they fit more than one."""

from pathlib import Path

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.schema.kinds import CLICKS, COUNTS, JOBS, LOGS, VIEWS, TableKind
from clicklens.reading.schema.names import kind_in_name, words_in
from clicklens.settings import Settings


def kind_of_log(raw: RawTable, path: Path, settings: Settings) -> TableKind:
    """If no kind fits, the nearest, so that the error can name the column that it lacks."""
    places = {kind: kind.match(raw.header, settings.columns_for(kind.name)) for kind in LOGS}
    fits = {kind for kind in LOGS if not kind.missing(places[kind])}
    named = {"views": VIEWS, "clicks": CLICKS}.get(kind_in_name(path) or "")
    is_named_jobs = set(words_in(path.name.partition(".")[0])) == {"jobs"}

    if COUNTS in fits and not (is_named_jobs and JOBS in fits):
        return COUNTS
    is_bare = places[JOBS].keys() <= {"job_id", "title"}
    if is_bare and not is_named_jobs and {"views", "clicks"} <= places[COUNTS].keys():
        return COUNTS  # without its date; read as jobs, it would blank their descriptions
    has_event_fields = bool(places[VIEWS].keys() & {"view_id", "user_agent", "clicked"})
    if is_named_jobs or (JOBS in fits and not (named and named in fits) and not has_event_fields):
        return JOBS
    # Rows that hold a number of views or clicks are no single events, whatever else they have.
    counted = {places[COUNTS][name] for name in ("views", "clicks") if name in places[COUNTS]}
    if counted - set(places[VIEWS].values()):
        return COUNTS
    if "clicked" in places[VIEWS]:
        return VIEWS
    if named:
        return named
    if fits & {VIEWS, CLICKS}:
        raise UnreadableFile(
            "its columns fit both views and clicks. "
            'Put "views" or "clicks" in the name of the file or of its folder.'
        )
    return max((JOBS, VIEWS, CLICKS), key=lambda kind: len(places[kind]))
