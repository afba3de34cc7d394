"""What event streams and pages of results call things: UBI, Metarank, GA4, Snowplow and Segment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.schema.headers import keys_of
from clicklens.reading.schema.kinds import TITLE, VIEWS, FieldType, SchemaField, TableKind
from clicklens.settings import Settings
from clicklens.settings.inputs import EventNames


def _field(name: str, synonyms: str) -> SchemaField:
    return SchemaField(name, FieldType.TEXT, synonyms)


_EVENT = _field(
    "event", "action_name event_name event event_type event_action se_action action type"
)
_RESULTS = _field(
    "results",
    "query_response_hit_ids query_response_object_ids query_response_objects_ids items hits "
    "result_ids search_results job_ids jobs ad_ids ads item_ids listings products impressions",
)
_CLICKED = _field("clicked", "clicked_ids clicked_job_ids clicked_job_id clicked_jobs click clicks")
_TALLY = ("count", "eventcount", "events", "numevents", "totalevents", "cnt")
# In a flat file `client_id` may be the employer, so these names hold only in a stream.
_VISITOR = _field("client_id", "anonymous_id user_pseudo_id domain_userid")
_SYNONYMS = {
    "timestamp": "derived_tstamp collector_tstamp sent_at",
    "job_id": "object_object_id object_id item_id item product_id",
    "search_id": "ranking",
    "user_id": f"client_id {_VISITOR.synonyms}",
    "position": "position_ordinal position_ordinal_index",
}
_UBI = _field("action_name", "user_query query_response_hit_ids")

_IMPRESSIONS = (
    "impression impressions job_impression ad_impression item_impression result_impression "
    "search_impression search_result_impression view_item_list product_list_viewed "
    "job_list_viewed"
)
# Beside impressions, a "view" is a visit to the job's own page.
_VIEWS = "view views viewed job_view job_viewed ad_view result_view search_result_view"
_PAGES = "ranking search query results search_results view_search_results serp"
_CLICKS = (
    "click clicks clicked job_click job_clicked ad_click item_click result_click result_clicked "
    "search_result_click click_through on_click select_item product_clicked"
)


def in_stream(kind: TableKind, header: Sequence[str], *, is_page: bool = False) -> TableKind:
    """The kind, with the further names that its fields have in a stream with this header."""
    if _UBI.places_in(header, {}):  # elsewhere, `query_id` often stands for the query's text
        kind = kind.also_called({"search_id": "query_id"})
    return kind.also_called(_SYNONYMS | ({"search_id": "id"} if is_page else {}))


def chosen_for_stream(raw: RawTable, settings: Settings) -> dict[str, str]:
    """The settings' columns. A column of job ids whose type is a list is the list of results."""
    chosen = settings.columns_for("views")
    job = VIEWS.match(raw.header, chosen).get("job_id")
    is_list = job is not None and raw.header[job] in raw.lists
    return {"results": raw.header[job or 0]} | chosen if is_list else chosen


def entry_fields(members: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
    """The fields that each entry of a list of results has for itself."""
    places = in_stream(VIEWS, ()).also_called({"job_id": "id"}).match(members, columns)
    return {
        name: places[name] for name in places.keys() & {"job_id", "view_id", "position", "clicked"}
    }


@dataclass(frozen=True)
class StreamHeaders:
    """The headers by which a stream's records are sorted and opened."""

    names: list[str]  # of these, the first that is filled names the event
    results: str | None
    job: str | None
    title: str | None
    clicked: str | None  # in a page of results: which of its jobs were clicked
    users: list[str]
    tally: str | None  # a number of events, which a stream cannot have

    @classmethod
    def of(cls, header: Sequence[str], columns: Mapping[str, str]) -> "StreamHeaders":
        def named(field: SchemaField) -> list[str]:
            return [header[place] for place in field.places_in(header, columns)]

        results = next(iter(named(_RESULTS)), None)
        others = [name for name in header if name != results]
        fields = {
            name: others[at] for name, at in in_stream(VIEWS, header).match(others, columns).items()
        }
        return cls(
            names=named(_EVENT),
            results=results,
            job=fields.get("job_id"),
            title=next(iter(named(TITLE)), None),
            clicked=next(iter(named(_CLICKED)), fields.get("clicked")),
            users=[name for name in (fields.get("user_id"), *named(_VISITOR)[:1]) if name],
            tally=next((name for name in others if keys_of(name)[0] in _TALLY), None),
        )

    @property
    def is_plainly_events(self) -> bool:
        """A `type` or an `action` may be anything."""
        return any(keys_of(name)[1] not in ("type", "action") for name in self.names)

    @property
    def shown(self) -> dict[str, str]:
        headers = {"event": ", else ".join(self.names), "results": self.results}
        return {field: header for field, header in headers.items() if header}


@dataclass(frozen=True)
class EventRoles:
    """Which of the names in one file count as what."""

    views: set[str]
    pages: set[str]  # views, if they have a list of results
    clicks: set[str]
    is_known: bool  # whether any name shows that the column tells events apart

    @classmethod
    def of(cls, names: Collection[str], told: EventNames, file_kind: str | None) -> "EventRoles":
        def among(wanted: Collection[str]) -> set[str]:
            keys = {keys_of(name)[0] for name in wanted}
            return {name for name in names if keys_of(name)[0] in keys}

        impressions, pages, clicks = (among(own.split()) for own in (_IMPRESSIONS, _PAGES, _CLICKS))
        is_doubtful = impressions or "ranking" in pages or (file_kind == "clicks" and not clicks)
        views = impressions if is_doubtful else among(_VIEWS.split())
        is_known = bool(views or clicks or among((*told.views, *told.clicks)))
        if told.clicks:
            clicks = among(told.clicks)
        if told.views:
            views, pages = among(told.views), set()
            clicks -= views
        return cls(views - clicks, pages - clicks, clicks, is_known)
