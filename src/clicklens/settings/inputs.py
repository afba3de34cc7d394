"""How files are read: which header holds which field, and what to assume if a file does not say."""

import codecs
import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, ConfigDict, Field, NonNegativeInt

from clicklens.settings.section import Section

_SPELLED_OUT = {"YYYY": "%Y", "YY": "%y", "MMM": "%b", "MM": "%m", "DD": "%d", "M": "%m", "D": "%d"}


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("is not a time zone; use a name such as Europe/Berlin") from None
    return name


def _date_format(pattern: str) -> str:
    if "%" not in pattern:
        pattern = re.sub("|".join(_SPELLED_OUT), lambda m: _SPELLED_OUT[m[0]], pattern.upper())
    codes = re.findall("%-?(.?)", pattern)
    has_date = all(set(part) & set(codes) for part in ("Yy", "mbB", "d"))
    if not has_date or len(set(codes)) < len(codes) or set(codes) - set("YymbBdaAHIMSfpz"):
        raise ValueError("needs a day, a month and a year, as in %d/%m/%Y or %m/%d/%y %H:%M")
    return pattern.replace("%-", "%")


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("is not an encoding; use a name such as cp1252 or shift_jis") from None
    return codecs.lookup(name).name


Zone = Annotated[str, AfterValidator(_known_zone)]


class Columns(Section):
    """The header that holds each field; none where the usual names will do."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    timestamp: str | None = None
    date: str | None = None
    job_id: str | None = None
    view_id: str | None = None
    search_id: str | None = None
    event: str | None = None
    results: str | None = None
    user_id: str | None = None
    position: str | None = None
    query: str | None = None
    variant: str | None = None
    user_agent: str | None = None
    clicked: str | None = None
    applied: str | None = None
    views: str | None = None
    clicks: str | None = None
    applications: str | None = None
    extracted_at: str | None = None
    title: str | None = None
    description: str | None = None
    industry: str | None = None
    state: str | None = None
    employer: str | None = None
    posted_at: str | None = None
    updated_at: str | None = None
    closed_at: str | None = None
    bid: str | None = None
    salary: str | None = None
    location: str | None = None
    device: str | None = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    count: str | None = None
    score: str | None = None


class ColumnsByKind(Section):
    views: Columns
    clicks: Columns
    applications: Columns
    counts: Columns
    jobs: Columns
    ratings: Columns
    scores: Columns


class EventNames(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    views: tuple[str, ...]
    clicks: tuple[str, ...]
    applications: tuple[str, ...]


class Rejects(Section):
    max_share: Annotated[float, Field(ge=0, le=1)]
    always_allowed: NonNegativeInt


class InputSettings(Section):
    columns: Columns
    columns_by_kind: ColumnsByKind
    context_columns: tuple[Annotated[str, Field(min_length=1)], ...]
    usual_columns: bool
    events: EventNames
    first_position: Annotated[int, Field(ge=0, le=1)]
    ignore: tuple[Annotated[str, Field(min_length=1)], ...]
    log_timezone: Zone | None
    date_format: Annotated[str, AfterValidator(_date_format)] | None
    decimal_mark: Literal[".", ","] | None
    encoding: Annotated[str, AfterValidator(_encoding)] | None
    crawlers: tuple[Annotated[str, Field(min_length=1)], ...]
    rejects: Rejects

    def columns_for(self, kind: str) -> dict[str, str]:
        """Field to header, for one kind of file."""
        own: Columns = getattr(self.columns_by_kind, kind)
        return self.columns.model_dump(exclude_none=True) | own.model_dump(exclude_none=True)

    def reading_options(self) -> dict[str, Any]:
        """Every setting that changes how a file's fields are read."""
        names = {*InputSettings.model_fields, "timezone"}
        names -= {"context_columns", "usual_columns", "ignore"}
        return self.model_dump(mode="json", include=names, exclude_none=True)
