"""The kinds of table, their fields, and the headers that each field goes by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache

from clicklens.reading.schema.context import usual_context_name
from clicklens.reading.schema.headers import PARTITION, keys_of

NO_COLUMN = "none"  # as a header in `columns`: the field is not to be read


class FieldType(StrEnum):
    """How a cell is read. Each has a macro `plain_NAME` in sql/reading/macros.sql."""

    TEXT = "text"
    ID = "id"
    MOMENT = "moment"  # a date, or a date and time
    MOMENT_OR_ORDINAL = "moment_or_ordinal"  # or any whole number that puts rows in order
    COUNT = "count"
    POSITION = "position"
    NUMBER = "number"
    PRICE = "price"
    FLAG = "flag"


MOMENTS = (FieldType.MOMENT, FieldType.MOMENT_OR_ORDINAL)
FRACTIONS = (FieldType.NUMBER, FieldType.PRICE)


@dataclass(frozen=True)
class SchemaField:
    name: str
    type: FieldType
    synonyms: str  # separated by spaces, in order of preference; `name` is first unless listed
    is_past: bool = False  # if true, a value after the day of loading is a fault
    part_of: str = ""  # a field; if `columns` names a header for that, this one is not read

    @property
    def sql(self) -> str:
        return f'"{self.name}"'

    @cached_property
    def headers(self) -> list[str]:
        names = self.synonyms.split()
        return [keys_of(name)[0] for name in (names if self.name in names else [self.name, *names])]

    def also_called(self, synonyms: str) -> "SchemaField":
        return replace(self, synonyms=f"{self.synonyms} {synonyms}")

    def places_in(self, header: Sequence[str], columns: Mapping[str, str]) -> list[int]:
        """The indexes in `header` that may hold this field, the best first.

        The header that `columns` names is used if there is one, and else the usual names.
        """
        chosen = columns.get(self.name)
        if chosen == NO_COLUMN or self.part_of in columns:
            return []
        index = _index_of(tuple(header))
        if chosen and (named := index.get(keys_of(chosen)[0])):
            return [header.index(chosen)] if chosen in header else named[:1]
        places = [place for key in self.headers for place in index.get(key, ())]
        return sorted(places, key=lambda place: header[place].endswith(PARTITION))


@dataclass(frozen=True)
class TableKind:
    name: str
    required: tuple[SchemaField, ...]
    optional: tuple[SchemaField, ...]
    keeps_extras: bool = False
    keeps_context: bool = False

    @property
    def fields(self) -> tuple[SchemaField, ...]:
        return self.required + self.optional

    def match(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
        """Each field's place in `header`. The user's `columns` come first, then the usual names."""
        index = _index_of(tuple(header))
        configured = [
            field for field in self.fields if keys_of(columns.get(field.name, ""))[0] in index
        ]
        places: dict[str, int] = {}
        for field in (*configured, *self.fields):
            found = field.places_in(header, columns)
            if free := [
                place for place in found if field in configured or place not in places.values()
            ]:
                places.setdefault(field.name, free[0])
        return {field.name: places[field.name] for field in self.fields if field.name in places}

    def renamed(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[int, str]:
        """New names for the columns that `columns` calls salary, location or device.

        These are no fields: they are kept with the other columns. A column that had the name
        before, or that `columns` leaves unread, gets an empty name.
        """
        names: dict[int, str] = {}
        kept = ["salary"] * self.keeps_extras + ["device"] * self.keeps_context
        for name in (one for one in (*kept, "location") if kept and one in columns):
            chosen = SchemaField(name, FieldType.TEXT, "").places_in(header, columns)
            if chosen or columns[name] == NO_COLUMN:
                for at, old in enumerate(header):
                    is_usual = self.keeps_context and usual_context_name(old) == name
                    if is_usual or keys_of(old)[0] == name:
                        names.setdefault(at, "")
                names |= dict.fromkeys(chosen[:1], name)
        return names

    def also_called(self, synonyms: Mapping[str, str]) -> "TableKind":
        """The kind with further names for some fields, which are tried after the usual ones."""

        def extended(field: SchemaField) -> SchemaField:
            return field.also_called(synonyms[field.name]) if field.name in synonyms else field

        required, optional = (tuple(map(extended, own)) for own in (self.required, self.optional))
        return replace(self, required=required, optional=optional)

    def missing(self, places: Mapping[str, int]) -> list[str]:
        return [field.name for field in self.required if field.name not in places]


@lru_cache(maxsize=16)
def _index_of(header: tuple[str, ...]) -> dict[str, list[int]]:
    """The columns that have each key. A match by plain name comes before one by inner name."""
    keys = [keys_of(name) for name in header]
    index: dict[str, list[int]] = {}
    for which in (0, 1):
        for place, own in enumerate(keys):
            if own[which] and (which == 0 or own[1] != own[0]):
                index.setdefault(own[which], []).append(place)
    return index


_WHEN = "ts datetime event_time event_timestamp timestamp_ms occurred_at logged_at"
_JOB = "job posting_id ad_id listing_id vacancy_id job_key job_ref job_reference job_number"
_POSTED = "posted date_posted posted_date posted_on posting_date published_at created_at"
_UPDATED = "updated date_updated last_updated updated_on posting_updated modified_at last_modified"
_EXPIRES = (
    "closing_date expires_at expired_at valid_through expires expires_on expiry_date "
    "expiration_date"
)
_EXTRACTED = (
    "extract_time extraction_time extract_date extraction_date synced_at sync_time sync_date "
    "exported_at export_time export_date fetched_at pulled_at retrieved_at loaded_at ingested_at "
    "snapshot_at as_of airbyte_extracted_at airbyte_emitted_at fivetran_synced sdc_extracted_at"
)

JOB_ID = SchemaField("job_id", FieldType.ID, _JOB)
TITLE = SchemaField(
    "title", FieldType.TEXT, "job_title business_title position_title headline job_name"
)
_VIEW_ID = SchemaField("view_id", FieldType.ID, "impression_id")
# Not query_id: in many logs that stands for the query's text, and not for one page of results.
_SEARCH_ID = SchemaField("search_id", FieldType.ID, "search_uuid serp_id ranking_id")
_USER_ID = SchemaField("user_id", FieldType.ID, "user visitor_id visitor uid")
_USER_AGENT = SchemaField(
    "user_agent", FieldType.TEXT, "ua http_user_agent user_agent_string cs_user_agent"
)
_POSITION = SchemaField("position", FieldType.POSITION, "pos rank slot ad_position")
_QUERY = SchemaField(
    "query", FieldType.TEXT, "user_query query search_query search_term search q keyword keywords"
)
APPLIED = SchemaField(
    "applied", FieldType.FLAG, "is_applied has_applied was_applied did_apply apply"
)
APPLICATION_COUNT = SchemaField(
    "applications", FieldType.COUNT, "applies application_count apply_count num_applications"
)
# A job closes at the earliest of these.
CLOSINGS = (
    SchemaField("closed_at", FieldType.MOMENT, "closed date_closed closed_on"),
    SchemaField(
        "filled_at", FieldType.MOMENT, "date_filled filled_on filled_date", part_of="closed_at"
    ),
    SchemaField("expires_at", FieldType.MOMENT, _EXPIRES, part_of="closed_at"),
)
# A layout gives this to an event. It is the same when a tracker sends the event again.
_RETRY_ID = SchemaField("retry_id", FieldType.ID, "")
_CLICK_FIELDS = (_VIEW_ID, _SEARCH_ID, _USER_ID, _USER_AGENT, _RETRY_ID)
_USER = SchemaField("user", FieldType.ID, "user_id uid customer_id customer reviewer_id member_id")
_ITEM = SchemaField(
    "item",
    FieldType.ID,
    "item_id iid movie_id movie product_id product book_id isbn asin job_id artist_id artist "
    "song_id track_id business_id",
)


def _timestamp(synonyms: str, type_: FieldType = FieldType.MOMENT) -> SchemaField:
    synonyms = f"{_WHEN} {synonyms} time created_at date day"
    return SchemaField("timestamp", type_, synonyms, is_past=type_ is FieldType.MOMENT)


VIEWS = TableKind(
    "views",
    (_timestamp("viewed_at view_time impression_time"), JOB_ID),
    (
        _VIEW_ID,
        _SEARCH_ID,
        _USER_ID,
        _POSITION,
        _QUERY,
        SchemaField("variant", FieldType.TEXT, ""),
        _USER_AGENT,
        SchemaField("clicked", FieldType.FLAG, "is_clicked is_click was_clicked has_click click"),
        APPLIED,
    ),
    keeps_context=True,
)
CLICKS = TableKind(
    "clicks",
    (_timestamp("clicked_at click_time"), JOB_ID),
    (*_CLICK_FIELDS, APPLIED),
)
APPLICATIONS = TableKind(
    "applications",
    (
        _timestamp(
            "applied_at apply_time application_time submitted_at applied_on date_applied "
            "application_date apply_date"
        ),
        JOB_ID,
    ),
    _CLICK_FIELDS,
)
COUNTS = TableKind(
    "counts",
    (
        SchemaField(
            "date",
            FieldType.MOMENT,
            f"day report_date event_date dt timestamp {_WHEN}",
            is_past=True,
        ),
        JOB_ID,
        SchemaField(
            "views", FieldType.COUNT, "impressions impr imps view_count impression_count num_views"
        ),
        SchemaField("clicks", FieldType.COUNT, "click_count num_clicks"),
    ),
    (
        APPLICATION_COUNT,
        _POSITION,
        _QUERY,
        SchemaField("extracted_at", FieldType.MOMENT, _EXTRACTED),
    ),
    keeps_extras=True,
    keeps_context=True,
)
JOBS = TableKind(
    "jobs",
    (SchemaField("job_id", FieldType.ID, f"{_JOB} id"), TITLE),
    (
        SchemaField("description", FieldType.TEXT, "job_description body job_text text desc"),
        SchemaField("industry", FieldType.TEXT, "job_industry sector job_category category"),
        SchemaField("state", FieldType.TEXT, "job_state province region"),
        SchemaField(
            "employer", FieldType.TEXT, "employer_name company company_name advertiser employer_id"
        ),
        SchemaField("posted_at", FieldType.MOMENT, _POSTED),
        SchemaField("updated_at", FieldType.MOMENT, _UPDATED, is_past=True),
        *CLOSINGS,
        SchemaField("bid", FieldType.PRICE, "cpc_bid max_cpc cpc"),
    ),
    keeps_extras=True,
)
RATINGS = TableKind(
    "ratings",
    (
        _USER,
        _ITEM,
        SchemaField("rating", FieldType.NUMBER, "ratings stars book_rating score value"),
    ),
    (_timestamp("rated_at", FieldType.MOMENT_OR_ORDINAL),),
)
INTERACTIONS = TableKind(
    "feedback",
    (_USER, _ITEM),
    (
        SchemaField(
            "count",
            FieldType.NUMBER,
            "counts plays play_count clicks views weight strength freq frequency quantity",
        ),
        *RATINGS.optional,
    ),
)
SCORES = TableKind(
    "scores",
    (
        _USER,
        _ITEM,
        SchemaField("score", FieldType.NUMBER, "prediction pred predicted est value rating"),
    ),
    (),
)

EVENT_KINDS = {kind.name: kind for kind in (VIEWS, CLICKS, APPLICATIONS)}
LOGS = (COUNTS, *EVENT_KINDS.values(), JOBS)
