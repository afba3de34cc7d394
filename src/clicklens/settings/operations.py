"""Settings of unattended operation: the schedule, the webhook and Dask."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from clicklens.settings.section import Section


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
    schedule: ScheduleSettings
    dask: DaskSettings
    publishing: PublishingSettings
    upkeep: UpkeepSettings
