"""What the routes take and give, and the limits on a request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema

MAX_BODY_BYTES = 16 * 2**20
MAX_ADS = 10_000
MAX_HISTORY = 1_000
MAX_LIST = 200
MAX_QUERY_LETTERS = 1_000
MAX_COLUMNS = 200


def _one_fault(message: str) -> GetPydanticSchema:
    """For a union, of which pydantic would otherwise report each member."""
    fault = {"custom_error_type": "wrong_type", "custom_error_message": message}
    return GetPydanticSchema(lambda union, handler: {**handler(union), **fault})


Id = Annotated[str | int, _one_fault("An id is text or a whole number")]
Cell = Annotated[str | int | float | bool, _one_fault("A value is text, a number or a boolean")]
Job = Annotated[
    dict[str, Any],
    Field(
        max_length=MAX_COLUMNS,
        description="An ad, as a row of a jobs file: `job_id`, `title`, `description` and so on.",
        examples=[{"job_id": "a17", "title": "Night Nurse", "state": "TX", "bid": 1.2}],
    ),
]
Jobs = Annotated[list[Job], Field(max_length=MAX_ADS, fail_fast=True)]
View = Annotated[
    dict[str, Any],
    Field(
        max_length=MAX_COLUMNS,
        description="A row of a views file: `job_id`, `clicked`, and any of `applied`, `position` "
        "and `timestamp`.",
        examples=[{"job_id": "a12", "clicked": True, "position": 3}],
    ),
]
History = Annotated[list[View], Field(max_length=MAX_HISTORY, fail_fast=True)]
JobIds = Annotated[list[Id], Field(max_length=MAX_ADS, fail_fast=True)]
SearchContext = Annotated[dict[str, Cell | None], Field(max_length=MAX_COLUMNS)]


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", use_attribute_docstrings=True)


class _Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    """The version of the model that gave this answer."""
    warnings: list[str]


class RankRequest(_Request):
    query: Annotated[str, Field(max_length=MAX_QUERY_LETTERS, examples=["night nurse"])]
    job_ids: JobIds | None = None
    """The ads to order. Without them, the active ads that match the query."""
    search_id: Id | None = None
    """The page's id, as you log it. With `job_ids`, it puts the search in the experiment."""
    user_id: Id | None = None
    """Who searches. It brings what the logs know of them, and keeps them in one experiment arm."""
    history: History | None = None
    """What the user has seen, clicked and applied to since the last run."""
    jobs: Jobs | None = None
    """Ads that are new or changed since the last run."""
    context: SearchContext | None = None
    """This search's `device` and `location`, and the values of any `context_columns`."""
    top: Annotated[int, Field(ge=1)] | None = None
    """How many ads to return. By default all, up to the limit on ads."""
    explore: bool = False
    """Draw each ad's chance from its posterior, so that new ads get tried."""
    explain: bool = False
    """Add `title`, `relevance`, `adjusted_ctr` and `why` to each ad."""


class RecommendRequest(_Request):
    user_id: Id | None = None
    """Whom the list is for. An unknown user, or none, gets what users like in general."""
    history: History | None = None
    """What the user has seen, clicked and applied to since the last run."""
    jobs: Jobs | None = None
    """Ads that are new or changed since the last run."""
    context: SearchContext | None = None
    """The user's `device` and `location`, and the values of any `context_columns`."""
    top: Annotated[int, Field(ge=1)] | None = None
    """How many ads to return. By default 10, and never more than 200."""
    explain: bool = False
    """Add `title`, `relevance`, `adjusted_ctr` and `why` to each ad."""


class RankedAd(BaseModel):
    job_id: str
    click_chance: float
    application_chance: float | None = None
    """That of a click and then an application. Only where applications are logged."""
    bid: float
    """0 for an ad without one."""
    score: float
    title: str | None = None
    relevance: float | None = None
    adjusted_ctr: float | None = None
    why: str | None = None


class RankAnswer(_Answer):
    ads: list[RankedAd]
    """In the order in which to show them."""
    unknown_ids: list[str] = []
    """From /rank: the `job_ids` that the model does not know. Send those ads as `jobs`."""
    variant: Literal["model", "control"] | None = None
    """Only for a search in the experiment. Log it with each view of the page."""


class ScoreRequest(_Request):
    jobs: Jobs
    explain: bool = False
    """Add `raises`, `lowers` and `contributions`."""


class ScoreAnswer(_Answer):
    """The columns of `clicklens score`. Each has an entry for each job, in the request's order."""

    job_id: list[str | None]
    ctr: list[float]
    adjusted_ctr: list[float]
    views: list[int]
    clicks: list[int]
    adjusted_low: list[float]
    adjusted_high: list[float]
    raises: list[str] | None = None
    lowers: list[str] | None = None
    contributions: list[str] | None = None


class Health(BaseModel):
    model: str
    is_current: bool = Field(description="False while what is published cannot be loaded.")


class RequestFault(BaseModel):
    loc: list[str | int] = Field(description='The way to the field, as ["body", "jobs", 3, "bid"].')
    msg: str


class Refused(BaseModel):
    detail: list[RequestFault] | str
