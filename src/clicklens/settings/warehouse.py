"""What the warehouse counts and keeps, beyond how files are read."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveInt

from clicklens.settings.section import Section

Overlap = Literal["add", "replace"]


class FloodSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    enabled: bool
    max_clicks_per_day: PositiveInt
    max_clicks_per_job: PositiveInt
    max_views_per_job: PositiveInt
    shared_ids: tuple[str, ...]
    blocked_users: tuple[str, ...]


class ApplicationSettings(Section):
    window_days: Annotated[int, Field(ge=0, le=365)]


class WarehouseSettings(Section):
    overlap: dict[str, Overlap]
    split_columns: tuple[str, ...] | None
    floods: FloodSettings
    applications: ApplicationSettings
    event_retention_days: PositiveInt | None
