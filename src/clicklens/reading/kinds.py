"""The kinds of table, their fields, and the headers that each field goes by."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

NO_COLUMN = "none"  # as a header in `columns`: the field is not to be read


class Type(StrEnum):
    """How a cell is read. Each has a macro `plain_NAME` in sql/reading/macros.sql."""

    TEXT = "text"
    ID = "id"
    MOMENT = "moment"
    TICK = "tick"  # a moment, or any whole number that puts rows in order
    COUNT = "count"
    POSITION = "position"
    NUMBER = "number"
    PRICE = "price"
    FLAG = "flag"


MOMENTS = (Type.MOMENT, Type.TICK)
FRACTIONS = (Type.NUMBER, Type.PRICE)


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    synonyms: str  # separated by spaces, the likelier first

    @property
    def sql(self) -> str:
        return f'"{self.name}"'

    @cached_property
    def headers(self) -> list[str]:
        return [_key(name) for name in (self.name, *self.synonyms.split())]


@dataclass(frozen=True)
class Kind:
    name: str
    required: tuple[Field, ...]
    optional: tuple[Field, ...]
    keeps_extras: bool = False

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.required + self.optional

    def match(self, header: Sequence[str], columns: Mapping[str, str]) -> dict[str, int]:
        """Field to place in `header`. The user's `columns` come first, then the usual names."""
        keys = [_key(name) for name in header]
        places, unwanted = {}, set()
        for field in self.fields:
            if (chosen := columns.get(field.name)) is None:
                continue
            if chosen == NO_COLUMN:
                unwanted.add(field.name)
            elif chosen in header:
                places[field.name] = header.index(chosen)
            elif _key(chosen) and _key(chosen) in keys:
                places[field.name] = keys.index(_key(chosen))
        free = set(keys) - {keys[place] for place in places.values()}
        for field in self.fields:
            key = next((key for key in field.headers if key in free), None)
            if key and field.name not in places and field.name not in unwanted:
                places[field.name] = keys.index(key)
                free.remove(key)
        return {field.name: places[field.name] for field in self.fields if field.name in places}

    def missing(self, places: Mapping[str, int]) -> list[str]:
        return [field.name for field in self.required if field.name not in places]


def plain_name(header: str) -> str:
    """`Posting Type` and `postingType` are both posting_type."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _key(header: str) -> str:
    return _bare(header) if len(header) < 200 else ""  # prose is no header


@lru_cache(maxsize=1024)
def _bare(header: str) -> str:
    return plain_name(header).replace("_", "")


_WHEN = "ts datetime event_time event_timestamp timestamp_utc timestamp_ms occurred_at logged_at"
_JOB = "job posting_id ad_id listing_id vacancy_id job_key job_ref job_reference job_number"

JOB_ID = Field("job_id", Type.ID, _JOB)
TITLE = Field("title", Type.TEXT, "job_title business_title position_title headline job_name")
_VIEW_ID = Field("view_id", Type.ID, "impression_id")
_USER_ID = Field("user_id", Type.ID, "user visitor_id visitor uid")
_USER_AGENT = Field("user_agent", Type.TEXT, "ua http_user_agent user_agent_string")
_POSITION = Field("position", Type.POSITION, "pos rank slot ad_position")
_QUERY = Field("query", Type.TEXT, "search_query search_term search q keyword keywords")
_USER = Field("user", Type.ID, "user_id uid customer_id customer reviewer_id member_id")
_ITEM = Field(
    "item", Type.ID, "item_id iid movie_id movie product_id product book_id isbn asin job_id"
)


def _timestamp(synonyms: str, type_: Type = Type.MOMENT) -> Field:
    return Field("timestamp", type_, f"{_WHEN} {synonyms} time created_at date day")


VIEWS = Kind(
    "views",
    (_timestamp("viewed_at view_time impression_time"), JOB_ID),
    (
        _VIEW_ID,
        _USER_ID,
        _POSITION,
        _QUERY,
        _USER_AGENT,
        Field("clicked", Type.FLAG, "is_clicked is_click was_clicked has_click click"),
    ),
)
CLICKS = Kind(
    "clicks", (_timestamp("clicked_at click_time"), JOB_ID), (_VIEW_ID, _USER_ID, _USER_AGENT)
)
COUNTS = Kind(
    "counts",
    (
        Field("date", Type.MOMENT, f"day report_date event_date dt timestamp {_WHEN}"),
        JOB_ID,
        Field("views", Type.COUNT, "impressions impr imps view_count impression_count num_views"),
        Field("clicks", Type.COUNT, "click_count num_clicks"),
    ),
    (_POSITION, _QUERY),
)
JOBS = Kind(
    "jobs",
    (Field("job_id", Type.ID, f"{_JOB} id"), TITLE),
    (
        Field("description", Type.TEXT, "job_description body job_text text desc"),
        Field("industry", Type.TEXT, "job_industry sector job_category category"),
        Field("state", Type.TEXT, "job_state province region"),
        Field("employer", Type.TEXT, "employer_name company company_name advertiser employer_id"),
        Field("posted_at", Type.MOMENT, "posted date_posted posted_date posted_on posting_date "
              "published_at created_at"),
        Field("updated_at", Type.MOMENT, "updated date_updated last_updated updated_on "
              "posting_updated modified_at last_modified"),
        Field("closed_at", Type.MOMENT, "closed date_closed closed_on closing_date expires_at "
              "expired_at valid_through"),
        Field("bid", Type.PRICE, "cpc_bid max_cpc cpc"),
    ),
    keeps_extras=True,
)  # fmt: skip
RATINGS = Kind(
    "ratings",
    (_USER, _ITEM, Field("rating", Type.NUMBER, "ratings stars book_rating score value")),
    (_timestamp("rated_at", Type.TICK),),
)
SCORES = Kind(
    "scores",
    (_USER, _ITEM, Field("score", Type.NUMBER, "prediction pred predicted est value rating")),
    (),
)

LOGS = (COUNTS, VIEWS, CLICKS, JOBS)
