"""Every setting, validated once. `loading.load_settings` builds them from their layers."""

from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from clicklens.settings.ctr import CtrSettings
from clicklens.settings.inputs import InputSettings
from clicklens.settings.monitoring import MonitoringSettings
from clicklens.settings.operations import OperationSettings
from clicklens.settings.pca import PcaSettings
from clicklens.settings.recsys import RecsysSettings
from clicklens.settings.serving import ServingSettings
from clicklens.settings.sources import SourceSettings
from clicklens.settings.warehouse import WarehouseSettings


class Settings(
    InputSettings,
    WarehouseSettings,
    CtrSettings,
    MonitoringSettings,
    OperationSettings,
    RecsysSettings,
    PcaSettings,
    SourceSettings,
    ServingSettings,
):
    seed: NonNegativeInt
    timezone: str
    window_days: Annotated[int, Field(ge=1, le=36_500)]
    memory_limit: Annotated[str, Field(pattern=r"(?i)^\d+(\.\d+)? ?[MGT]i?B$")]
    retention_days: PositiveInt
    threads: PositiveInt | None

    @field_validator("timezone", "log_timezone")
    @classmethod
    def _is_known_zone(cls, name: str | None) -> str | None:
        try:
            ZoneInfo("UTC" if name is None else name)
        except (KeyError, ValueError, OSError):
            raise ValueError("is not a time zone; use a name such as Europe/Berlin") from None
        return name
