"""The ad model in memory. Every score of an ad that a caller gives us comes from here."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.explanation import explain
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.jobs import Jobs, Texts
from clicklens.ctr.data.record import Counts
from clicklens.ctr.features.categories import Category
from clicklens.reading import jobs_from_frame
from clicklens.settings import Settings
from clicklens.settings.inputs import Columns

Warn = Callable[[str], None]

_GAPS = {"na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
_FEWEST_UNKNOWN = 5


@contextmanager
def python_warnings() -> Iterator[Warn]:
    """For a public method: what the block warns of is raised as a warning at the caller's line."""
    messages: list[str] = []
    yield messages.append
    for message in messages:
        warnings.warn(message, stacklevel=4)


@dataclass(frozen=True, repr=False)
class Scorer:
    model: AdModel
    settings: Settings
    cache: Path | None = None
    board_ids: pa.ChunkedArray | None = None
    """The ids that callers may mean. By default those that the model learned from."""

    def read(self, frame: Any, warn: Warn) -> Jobs:
        """The jobs of a frame, with the columns that the model reads."""
        names = self.model.features.columns_read
        jobs = self.as_jobs(jobs_from_frame(frame, names, self.settings, self.repair_id, warn))
        self.check_frame(frame, jobs, warn)
        return jobs

    def as_jobs(self, table: pa.Table) -> Jobs:
        return Jobs(table.drop_columns(["title", "description"]), Texts.of(table), self.cache)

    def check_frame(self, frame: Any, jobs: Jobs, warn: Warn) -> None:
        self.check(jobs, warn)
        if hasattr(frame, "iloc"):
            for name, value in self._taken_for_gaps:
                if jobs.column(name).null_count:
                    warn(
                        f"{name} has gaps, and the model knows its value {value!r}, which pandas "
                        "reads as a gap. If that happened, read with keep_default_na=False."
                    )

    def check(self, jobs: Jobs, warn: Warn) -> None:
        if lacking := self.model.features.lacking(jobs):
            remedies = (
                f"name it in the setting columns.{name}"
                if name in Columns.model_fields
                else f"rename it to {name}"
                for name in lacking
            )
            warn(
                f"The model was trained with {' and '.join(lacking)}, which none of these jobs "
                "has. They are scored as ads that do not give it. If a column with another header "
                f"holds it, {', or '.join(remedies)}."
            )
        # New employers come every day, and so does a rare value of any column.
        for group in (one for one in self._categories if one.name != "employer"):
            numbers, values = jobs.category(group.name)
            unknown, given = numbers[group.is_unknown(jobs)], np.sum(numbers >= 0)
            if len(unknown) >= _FEWEST_UNKNOWN and len(unknown) > given / 2:
                warn(
                    f"The {group.name} of {len(unknown):,} of these {len(jobs):,} jobs is unknown "
                    f"to the model, such as {values[np.bincount(unknown).argmax()][:60]!r}. It "
                    f"knows values such as {group.values[0][:60]!r}. Spell them as the logs do."
                )

    def scores(self, jobs: Jobs, record: Counts, *, with_reasons: bool = False) -> pa.Table:
        """Each job's CTR from the model alone, and adjusted by its `record`."""
        ctr = self.model.predict(jobs)
        posterior = self.model.update(ctr, record)
        low, high = posterior.interval()
        scores = {
            "job_id": jobs.ids,
            "ctr": ctr,
            "adjusted_ctr": posterior.mean,
            "views": record.views.sum(axis=1).astype(np.int64),
            "clicks": record.clicks.sum(axis=1).astype(np.int64),
            "adjusted_low": low,
            "adjusted_high": high,
        }
        if with_reasons:
            reasons = explain(self.model, jobs)
            scores |= dict(zip(reasons.column_names, reasons.columns, strict=True))
        return pa.table(scores)

    def repair_id(self, number: str) -> str:
        """The id that pandas read as this number: 007 for 7, unless the board has a job 7."""
        return self._padded_ids.get(number, number)

    @cached_property
    def _categories(self) -> list[Category]:
        return [one for one in self.model.features.groups if isinstance(one, Category)]

    @cached_property
    def _taken_for_gaps(self) -> list[tuple[str, str]]:
        return [
            (one.name, value)
            for one in self._categories
            for value in one.values
            if value.lower() in _GAPS
        ]

    @cached_property
    def _padded_ids(self) -> dict[str, str]:
        ids = self.model.trained_on["job_id"] if self.board_ids is None else self.board_ids
        padded = ids.filter(pc.starts_with(ids, "0"))
        if not len(padded):
            return {}
        padded = padded.filter(pc.ascii_is_decimal(padded))
        numbers = pc.ascii_lpad(pc.ascii_ltrim(padded, "0"), 1, "0")
        is_free = pc.invert(pc.is_in(numbers, ids.combine_chunks()))
        pairs: list[Sequence[str]] = [one.filter(is_free).to_pylist() for one in (numbers, padded)]
        return dict(zip(*pairs, strict=True))


@dataclass(frozen=True)
class Model:
    """A trained ad model, as `load_model` gives it. `version` and `predict` are public."""

    version: str
    _scorer: Scorer = field(repr=False)

    def predict(self, jobs: Any) -> Floats:
        """One CTR per row of a pandas or polars frame, an Arrow table or a list of dicts.

        It needs a title column. Headers and values are read as those of a jobs file are.
        """
        with python_warnings() as warn:
            return self._scorer.model.predict(self._scorer.read(jobs, warn))
