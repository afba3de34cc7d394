"""Settings of monitoring and of the gate."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from clicklens.settings.section import Section

Factor = Annotated[float, Field(gt=1)]


class GateSettings(Section):
    min_gain: float
    min_jobs: Annotated[int, Field(ge=2)]
    tolerance: Annotated[float, Field(ge=0)]
    search_tolerance: Annotated[float, Field(ge=0)]
    max_ctr: Annotated[float, Field(gt=0, le=1)]


class MonitorSettings(Section):
    min_clicks: PositiveInt
    calibration: Factor
    drift: PositiveFloat
    volume: Factor
    click_rate: Factor
    tracking: Annotated[float, Field(gt=2)] | None
    outage_days: PositiveInt
