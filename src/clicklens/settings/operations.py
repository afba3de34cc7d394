"""Settings of unattended operation: the schedule, alerts, the servers and Dask."""

import re
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from clicklens.settings.section import Section


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError("give a name alone, such as ops.example.com, with no scheme or port")
    return text


HostName = Annotated[str, AfterValidator(_host_name)]
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])


class ScheduleSettings(Section):
    cron: str | None
    retries: NonNegativeInt
    retry_minutes: NonNegativeFloat
    catch_up_days: NonNegativeInt
    refresh_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None


class PublishingSettings(Section):
    max_loss: Annotated[float, Field(ge=0, le=1)]


class RecommendationSettings(Section):
    max_users: NonNegativeInt
    length: Annotated[int, Field(ge=1, le=100)]


class UpkeepSettings(Section):
    enabled: bool
    report_days: PositiveInt


class DaskSettings(Section):
    enabled: bool
    address: str | None
    workers: PositiveInt
    wait_seconds: PositiveFloat


class OperationSettings(Section):
    webhook: Annotated[str, Field(pattern=r"^https?://\S+$")] | None
    notify: Annotated[list[str], _ONE_OR_MANY]
    allowed_hosts: Annotated[list[HostName], _ONE_OR_MANY]
    schedule: ScheduleSettings
    dask: DaskSettings
    publishing: PublishingSettings
    recommendations: RecommendationSettings
    upkeep: UpkeepSettings
