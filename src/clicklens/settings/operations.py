"""Settings of unattended operation: the schedule, the webhook and Dask."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from clicklens.settings.section import Section


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError("give a name alone, such as ops.example.com, with no scheme or port")
    return text


HostName = Annotated[str, AfterValidator(_host_name)]


class ScheduleSettings(Section):
    cron: str | None
    retries: NonNegativeInt
    retry_minutes: NonNegativeFloat
    catch_up_days: NonNegativeInt


class PublishingSettings(Section):
    max_loss: Annotated[float, Field(ge=0, le=1)]


class UpkeepSettings(Section):
    enabled: bool
    report_days: PositiveInt


class DaskSettings(Section):
    enabled: bool
    address: str | None
    workers: PositiveInt


class OperationSettings(Section):
    webhook: Annotated[str, Field(pattern=r"^https?://\S+$")] | None
    allowed_hosts: list[HostName]
    schedule: ScheduleSettings
    dask: DaskSettings
    publishing: PublishingSettings
    upkeep: UpkeepSettings
