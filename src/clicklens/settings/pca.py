"""Settings of the `pca` flow."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from clicklens.settings.section import Section


class DescentSettings(Section):
    step_size: PositiveFloat | None
    max_epochs: PositiveInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]


class PcaSettings(Section):
    pca: DescentSettings
