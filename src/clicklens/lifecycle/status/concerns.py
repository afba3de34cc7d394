"""What needs a person after one night. The night's report and `status` both ask here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.wording import ONE_RATE
from clicklens.lifecycle.state.decisions import NO_GAIN
from clicklens.warehouse import Warehouse

WEAK_MODEL = "weak model"
_CALIBRATION_SLACK, _DEVIATIONS = 0.15, 3


@dataclass(frozen=True)
class Concern:
    """Something that needs a person. The text of an alert or an error holds its own remedy."""

    kind: str
    text: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}".strip()


def model_concerns(version: str, cv: CrossValidation | None, is_weak: bool) -> Iterator[Concern]:
    """`is_weak` is the gate's verdict. `cv` is None if the validation has been pruned."""
    remedy = "Load more days of logs, or go back a model with `clicklens models rollback`."
    # A model that only equals a constant may still be sound, thanks to its search model.
    if cv and cv.test_gain < (NO_GAIN if is_weak else -NO_GAIN):
        text = f"Model {version} predicts unseen ads no better than {ONE_RATE}."
        yield Concern(WEAK_MODEL, text, remedy)
    elif is_weak:
        text = f"Model {version} is weak: it has learned too little from the logs to be trusted."
        yield Concern(WEAK_MODEL, text, remedy)

    ratio = cv.predicted_over_observed if cv else None
    if cv and ratio is not None and abs(ratio - 1) > _calibration_slack(cv):
        clicks = f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'fewer'} clicks"
        text = f"In its tests, model {version} predicted {clicks} than the ads really got."
        yield Concern("miscalibrated model", text, remedy)


def _calibration_slack(cv: CrossValidation) -> float:
    """Where the test jobs have few clicks, chance alone moves the ratio further."""
    return max(_CALIBRATION_SLACK, _DEVIATIONS / math.sqrt(sum(cv.calibration.observed)))


def rejected_rows(warehouse: Warehouse, day: date) -> int:
    """Those of the files that reach into the day."""
    return sum(file.rejected for file in warehouse.files(day, day))


def row_concerns(day: date, rejected: int) -> Iterator[Concern]:
    if rejected:
        rows = f"{rejected:,} row{'s' * (rejected > 1)}"
        remedy = 'To see why, run `clicklens sql "select * from rejects"`.'
        yield Concern("rejected rows", f"{rows} of the files of {day} could not be loaded.", remedy)
