"""Everything that the daily report says, read from a night's artifacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from clicklens.ctr.ad.validation.results import (
    CrossValidation,
)
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.evidence.headline import Headline, NightLift
from clicklens.lifecycle.state.nights import Night
from clicklens.report.daily.data import Intake
from clicklens.store.artifacts import Artifact


@dataclass(frozen=True)
class DailyInputs:
    """`model` and `cv` are the night's own or, if it trained none, those of the live model."""

    night: Night
    intake: Intake
    history: Sequence[DatedMeasure]
    """The monitoring measures of the days up to the night's."""
    artifacts: Mapping[str, Artifact]
    """By role, in the order in which they were made. A step that did not run has none."""
    earlier_models: Sequence[str]
    """The models that went live after other runs of this day."""

    @cached_property
    def funnel(self) -> Funnel:
        return Funnel.read(self.artifacts["filtered"])

    @cached_property
    def cv(self) -> CrossValidation | None:
        return CrossValidation.read(self.artifacts["cv"]) if "cv" in self.artifacts else None

    @cached_property
    def headline(self) -> Headline | None:
        monitoring = self.artifacts.get("monitoring")
        return NightLift.read(monitoring).headline() if monitoring else None
