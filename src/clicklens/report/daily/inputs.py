"""Everything that the daily report says, read from a night's artifacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clicklens.lifecycle.nights import Night
from clicklens.report.daily.data import Intake
from clicklens.store.artifacts import Artifact


@dataclass(frozen=True)
class DailyInputs:
    """`model` and `cv` are the night's own or, if it trained none, those of the live model."""

    night: Night
    intake: Intake
    history: Sequence[Mapping[str, Any]]
    """The monitoring measures of the days up to the night's."""
    artifacts: Mapping[str, Artifact]
    """By role, in the order in which they were made. A step that did not run has none."""

    def read(self, role: str, name: str) -> Any:
        return self.artifacts[role].read_json(name) if role in self.artifacts else None
