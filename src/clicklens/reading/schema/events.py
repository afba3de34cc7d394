"""The usual names of the columns and events in a stream. Vendors' own are in sql/layouts/."""

from collections.abc import Collection, Mapping, Sequence

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.schema.headers import keys_of
from clicklens.reading.schema.kinds import APPLIED, TITLE, VIEWS, FieldType, SchemaField, TableKind
from clicklens.settings import Settings
from clicklens.settings.inputs import EventNames

EVENT = SchemaField("event", FieldType.TEXT, "event_name event event_type event_action action type")
RESULTS = SchemaField(
    "results",
    FieldType.TEXT,
    "items hits result_ids search_results job_ids jobs ad_ids ads item_ids listings products "
    "impressions",
)
_CLICKED = SchemaField(
    "clicked",
    FieldType.TEXT,
    "clicked_ids clicked_job_ids clicked_job_id clicked_jobs click clicks",
)
_APPLIED = APPLIED.also_called("applied_ids applied_job_ids applied_job_id applied_jobs")
EVENT_COUNTS = "count eventcount events numevents totalevents cnt"
# In a flat file `client_id` may be the employer, so these names hold only in a stream.
_VISITOR = SchemaField("client_id", FieldType.ID, "anonymous_id")
_SYNONYMS = {
    "timestamp": "sent_at",
    "job_id": "object_id item_id item product_id",
    "user_id": f"client_id {_VISITOR.synonyms}",
}

_IMPRESSIONS = (
    "impression impressions job_impression ad_impression item_impression result_impression "
    "search_impression search_result_impression job_list_viewed"
)
# In a file that has impressions, a "view" is a visit to the job's own page.
_VIEWS = "view views viewed job_view job_viewed ad_view result_view search_result_view"
_PAGES = "ranking search query results search_results view_search_results serp"
_CLICKS = (
    "click clicks clicked job_click job_clicked ad_click item_click result_click result_clicked "
    "search_result_click click_through on_click"
)
_APPLICATIONS = (
    "apply applied applies application applications job_apply job_applied job_application "
    "apply_submit apply_complete apply_completed apply_success application_submit "
    "application_submitted application_sent application_complete application_completed "
    "submit_application job_application_submitted"
)


def in_stream(kind: TableKind, *, is_page: bool = False) -> TableKind:
    """The kind, with the further names that its fields have in a stream."""
    if kind is VIEWS:  # a click's own event id would match no view
        kind = kind.also_called({"view_id": "retry_id"})
    return kind.also_called(_SYNONYMS | ({"search_id": "id"} if is_page else {}))


def stream_columns(raw: RawTable, settings: Settings) -> dict[str, str]:
    """The `columns` setting for a stream. A column of job ids that holds lists is the results."""
    chosen = settings.columns_for("views")
    job = VIEWS.match(raw.header, chosen).get("job_id")
    is_list = job is not None and raw.header[job] in raw.lists
    return {"results": raw.header[job or 0]} | chosen if is_list else chosen


def entry_fields(members: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
    """The fields that each entry of a list of results has for itself."""
    places = in_stream(VIEWS).also_called({"job_id": "id"}).match(members, columns)
    own = {"job_id", "view_id", "position", "clicked", "applied"}
    return {name: places[name] for name in places.keys() & own}


class StreamHeaders:
    """The headers of the columns that decide how a stream's records are read."""

    def __init__(self, header: Sequence[str], columns: Mapping[str, str]) -> None:
        def named(field: SchemaField) -> list[str]:
            return [header[place] for place in field.places_in(header, columns)]

        self.names = named(EVENT)  # the first of these that is not empty names the event
        self.results = next(iter(named(RESULTS)), None)
        self.title = next(iter(named(TITLE)), None)
        others = [name for name in header if name != self.results]
        fields = {name: others[at] for name, at in in_stream(VIEWS).match(others, columns).items()}
        self.job = fields.get("job_id")
        # In a page of results: which of its jobs were clicked, and which were applied to.
        self.outcomes = {
            field.name: next(iter(named(field)), fields.get(field.name))
            for field in (_CLICKED, _APPLIED)
        }
        if self.outcomes["applied"] == self.outcomes["clicked"]:  # `columns.clicked` names it
            self.outcomes["applied"] = None
        self.users = [name for name in (fields.get("user_id"), *named(_VISITOR)[:1]) if name]
        # A stream must not have such a column, since each record is one event.
        counts = (one for one in others if keys_of(one)[0] in EVENT_COUNTS.split())
        self.event_count = next(counts, None)

    @property
    def has_event_column(self) -> bool:
        """Columns called `type` or `action` do not count, since they may hold anything."""
        return any(keys_of(name)[1] not in ("type", "action") for name in self.names)


class EventRoles:
    """Which of the event names in one file are views, pages, clicks or applications."""

    def __init__(
        self, events: Collection[tuple[str, str]], configured: EventNames, file_kind: str | None
    ) -> None:
        """`events` holds each name, with what the file's layout counts it as."""

        def matching(wanted: Collection[str], kind: str | None = None) -> set[str]:
            keys = {keys_of(name)[0] for name in wanted}
            return {name for name, own in events if own == kind or keys_of(name)[0] in keys}

        views = matching(_IMPRESSIONS.split(), "views")
        pages, clicks = matching(_PAGES.split()), matching(_CLICKS.split(), "clicks")
        if not views and (clicks or file_kind not in ("clicks", "applications")):
            views = matching(_VIEWS.split())
        # If one of the names is known, the column does name events.
        own = matching(configured.applications)
        known = views | clicks | own | matching(configured.views + configured.clicks)
        applications = matching(_APPLICATIONS.split(), "applications")
        if not known and file_kind not in (None, "applications"):
            applications = set()  # in a file of clicks, "apply" may be the button that was clicked
        self.has_known_name = bool(known | applications)
        views, clicks = views - own, clicks - own
        if configured.clicks:
            clicks = matching(configured.clicks)
        if configured.views:
            views, pages = matching(configured.views), set()
            clicks -= views
        self.views, self.clicks = views - clicks, clicks
        self.applications = (applications | own) - views - clicks
        self.pages = pages - clicks  # views, if they have a list of results
