"""Every setting, validated once. `loading.load_settings` builds them from their layers."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from clicklens.settings.ctr import CtrSettings
from clicklens.settings.inputs import InputSettings, Zone
from clicklens.settings.monitoring import GateSettings, MonitorSettings
from clicklens.settings.operations import OperationSettings
from clicklens.settings.recsys import Recsys
from clicklens.settings.section import Section
from clicklens.settings.sources import Sources
from clicklens.settings.warehouse import WarehouseSettings


class PcaSettings(Section):
    scale: bool
    step_size: PositiveFloat | None
    max_epochs: PositiveInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]


class PersonalisationSettings(Section):
    enabled: bool
    max_views: PositiveInt


class RankingSettings(Section):
    goal: Literal["clicks", "applications"]
    formula: Literal["click_chance", "relevance"]
    use_bids: bool
    sponsored_slots: Annotated[
        tuple[Annotated[int, Field(ge=1, le=10_000)], ...], Field(max_length=100)
    ]


class ExperimentSettings(Section):
    control_share: Annotated[float, Field(ge=0, le=1)]
    control: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Settings(InputSettings, WarehouseSettings, CtrSettings, OperationSettings):
    seed: NonNegativeInt
    timezone: Zone
    window_days: Annotated[int, Field(ge=1, le=36_500)]
    exclude_days: list[date]
    memory_limit: Annotated[str, Field(pattern=r"(?i)^\d+(\.\d+)? ?[MGT]i?B$")]
    retention_days: PositiveInt
    threads: PositiveInt | None
    sources: Sources
    gate: GateSettings
    monitoring: MonitorSettings
    personalisation: PersonalisationSettings
    ranking: RankingSettings
    experiment: ExperimentSettings
    recsys: Recsys
    pca: PcaSettings
