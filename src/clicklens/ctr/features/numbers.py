"""Numeric columns of the jobs file: each enters as a smooth curve, and a flag for no value."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.columns import currency_header, is_pay, period_header
from clicklens.ctr.features.group import EVEN_SIGMA, Contributions, MissingDataError
from clicklens.ctr.packing import storable
from clicklens.ctr.text import units
from clicklens.ctr.text.amounts import (
    HOURS,
    MONTHS,
    Amount,
    has_decimal_point,
    read_amount,
    read_currency,
    read_period,
)

_QUANTILES = (0.01, 0.04, 0.12, 0.28, 0.5, 0.72, 0.88, 0.96, 0.99)  # about even in a bell curve
_WAVES = np.arange(2, 7)
_ANGLES = np.pi * _WAVES
_AT_MEDIAN = np.cos(_ANGLES / 2)
_USUAL_PERIODS = np.array([1.0, MONTHS, HOURS])
# Pay is believed within this factor of the median: as it is written, and with a guessed period.
_BELIEVED, _BELIEVED_GUESS = 30.0, 4.0


@storable("number_column")
@dataclass(frozen=True)
class NumberColumn:
    """How to read one column, so that all its amounts are in one unit.

    If most amounts name a period of pay, the unit is a year; otherwise it is whatever the bare
    amounts are in. An amount of the other kind takes the period (hour, month or year) that brings
    it nearest to the median. An amount in another currency than the usual one is missing.

    A wrong amount is worse than none. So a guess that is far from the median is missing, and the
    period of a duration (40 hours a week) is never guessed. Any pay that is far from the median is
    missing too, unless it is an hourly rate among yearly ones, or the reverse.
    """

    name: str
    decimal_mark: str | None
    currency: str = ""
    is_yearly: bool = False
    median: float = 0.0
    is_pay: bool = False
    measure: str | None = None
    """The unit of a number that is not pay, such as years. With None, units are not looked at."""
    period_column: str | None = None
    currency_column: str | None = None
    """These two give the period and the currency of pay whose own cell names none."""

    @classmethod
    def learn(cls, name: str, jobs: Jobs, decimal_mark: str | None = None) -> "NumberColumn":
        cells, spellings = jobs.category(name)
        if (cells < 0).all():
            raise MissingDataError(f"the jobs have no {name}")
        column = cls(name, decimal_mark, is_pay=is_pay(name))
        if column.is_pay:
            mark = decimal_mark or ("." if any(map(has_decimal_point, spellings)) else None)
            column = replace(column, decimal_mark=mark, currency_column=currency_header(jobs))
        else:
            given = (spellings[cell] for cell in cells[cells >= 0].tolist())
            column = replace(column, measure=units.usual_unit(name, given))
        cells, amounts = column._amounts(jobs)
        written = (amounts[cell].currency for cell in cells.tolist())
        currencies = Counter("USD" if one == "$" else one for one in written)
        currency = max(sorted(filter(None, currencies)), key=currencies.__getitem__, default="")
        column = replace(column, currency=currency)
        if column.is_pay and (header := period_header(jobs)):
            # The column may only say how often pay is transferred. It then scatters the amounts.
            with_periods = replace(column, period_column=header)
            if with_periods._scatter(jobs) < 0.99 * column._scatter(jobs):
                column = with_periods
        values, per_year = column._as_written(jobs)
        is_read, has_period = ~np.isnan(values), ~np.isnan(per_year)
        if not is_read.any():
            raise MissingDataError(f"no {name} can be read as a number")
        is_yearly = bool(has_period[is_read].mean() > 0.5)
        usual = (values * per_year if is_yearly else values)[is_read & (has_period == is_yearly)]
        return replace(column, is_yearly=is_yearly, median=float(np.median(usual)))

    def read(self, jobs: Jobs) -> Floats:
        """Each job's value, or NaN."""
        values, per_year = self._as_written(jobs)
        is_bare = np.isnan(per_year)
        values = np.where(is_bare, values, values * per_year)
        periods = _USUAL_PERIODS ** (1 if self.is_yearly else -1)
        guessed = np.where(is_bare == self.is_yearly, self._nearest(values, periods), values)
        if self.is_pay:
            may_be_hourly = "month" not in self.name.lower()
            is_odd = is_bare & ~self._is_near(guessed, _BELIEVED) & may_be_hourly
            guessed[is_odd] = self._nearest(values[is_odd], np.array([HOURS, 1 / HOURS]))
            factor = np.where(guessed == values, _BELIEVED, _BELIEVED_GUESS)
            guessed[~self._is_near(guessed, factor)] = np.nan
        elif self.measure is not None:
            is_doubtful = units.is_duration(self.measure) | ~self._is_near(guessed, _BELIEVED_GUESS)
            guessed[(is_bare == self.is_yearly) & is_doubtful] = np.nan
        is_missing = np.isnan(guessed)
        if self.period_column and is_missing.any():  # as for 60,000 that is called hourly
            guessed[is_missing] = replace(self, period_column=None).read(jobs)[is_missing]
        return guessed

    @property
    def columns_read(self) -> list[str]:
        return list(filter(None, [self.name, self.period_column, self.currency_column]))

    def _scatter(self, jobs: Jobs) -> float:
        """The mean distance of the amounts' logarithms from their median."""
        values, per_year = self._as_written(jobs)
        logs = np.log(values * np.nan_to_num(per_year, nan=1))[~np.isnan(values)]
        return float(np.abs(logs - np.median(logs)).mean()) if len(logs) else 0.0

    def _nearest(self, values: Floats, factors: Floats) -> Floats:
        """Each value times the factor that brings it nearest to the median."""
        distances = np.abs(np.arcsinh(values[:, None] * factors) - math.asinh(self.median))
        nearest: Floats = values * factors[distances.argmin(axis=1)]
        return nearest

    def _is_near(self, values: Floats, factor: Floats | float) -> Mask:
        return (values <= self.median * factor) & (values >= self.median / factor)

    @property
    def unit(self) -> str:
        measure = self.measure if self.measure and units.is_duration(self.measure) else ""
        return f"{self.currency or measure} {'a year' * self.is_yearly}".strip()

    def in_words(self, value: float) -> str:
        figure = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{figure} {self.unit}".strip()

    def _as_written(self, jobs: Jobs) -> tuple[Floats, Floats]:
        cells, amounts = self._amounts(jobs)
        is_usual = [one.may_be_in(self.currency) for one in amounts]
        values = np.where(is_usual, [one.value for one in amounts], np.nan)
        per_year = np.array([one.per_year for one in amounts])[cells]
        if self.period_column:
            codes, periods = jobs.category(self.period_column)
            stated = np.array([*map(read_period, periods), math.nan])[codes]
            per_year = np.where(np.isnan(per_year), stated, per_year)
        return values[cells], per_year

    def _amounts(self, jobs: Jobs) -> tuple[Ints, list[Amount]]:
        """Each job's place in a list of amounts."""
        cells, spellings = jobs.category(self.name)
        amounts = [read_amount(cell, self.decimal_mark, self.is_pay) for cell in spellings]
        if self.measure is not None:
            factors = (units.factor(cell, self.measure) for cell in spellings)
            amounts = [a._replace(value=a.value * f) for a, f in zip(amounts, factors, strict=True)]
        amounts.append(Amount(math.nan))
        if not self.currency_column:
            return cells, amounts
        codes, names = jobs.category(self.currency_column)
        stated = [*map(read_currency, names), ""]
        pairs, cells = np.unique(
            cells.astype(int) * len(stated) + codes % len(stated), return_inverse=True
        )
        found = (divmod(pair, len(stated)) for pair in pairs.tolist())
        return cells, [amounts[cell].priced_in(stated[code]) for cell, code in found]


@storable("curve")
@dataclass(frozen=True)
class Curve:
    """Columns whose weighted sum is a smooth function of a number.

    A value's place runs from 0 at the 1st percentile to 1 at the 99th, and stays there beyond
    them, which caps any outliers. The columns are a straight line in that place, and cosines that
    get smaller as they get faster, so that under one penalty a bend costs more than a slope.
    """

    knots: Floats
    places: Floats

    @classmethod
    def learn(cls, values: Floats) -> "Curve":
        quantiles = np.nanquantile(values, _QUANTILES, method="nearest")
        knots, which = np.unique(quantiles, return_inverse=True)
        even = np.linspace(0, 1, len(quantiles))
        return cls(knots, np.bincount(which, even) / np.bincount(which))

    def basis(self, values: Floats) -> Floats:
        """Values x 7. The last column flags NaN. The others are 0 for it, and at the median."""
        is_missing = np.isnan(values)
        place = np.where(is_missing, 0.5, np.interp(values, self.knots, self.places))
        columns = np.empty((len(values), len(_WAVES) + 2))
        columns[:, 0], columns[:, -1] = 4 * (place - 0.5), is_missing
        columns[:, 1:-1] = (np.cos(_ANGLES * place[:, None]) - _AT_MEDIAN) / _WAVES
        return columns


@storable("number_group")
@dataclass(frozen=True)
class NumberGroup:
    name: str
    sigma: float
    column: NumberColumn
    curve: Curve

    @property
    def columns(self) -> list[str]:
        bends = [f"{self.name} (bend {wave - 1})" for wave in _WAVES]
        return [f"{self.name} (slope)", *bends, self.missing_label]

    @property
    def missing_label(self) -> str:
        return f"{self.name} is not given"

    def transform(self, jobs: Jobs, folds: Ints) -> Floats:
        return self.curve.basis(self.column.read(jobs)).astype(np.float32)

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        values, which = np.unique(self.column.read(jobs), return_inverse=True)
        labels = [
            self.missing_label if math.isnan(x) else f"{self.name} is {self.column.in_words(x)}"
            for x in values
        ]
        cells = self.transform(jobs, folds) @ coef, (np.arange(len(jobs)), which)
        return Contributions(labels, sparse.csr_array(cells, shape=(len(jobs), len(labels))))


def learn(name: str, jobs: Jobs, decimal_mark: str | None) -> NumberGroup:
    column = NumberColumn.learn(name, jobs, decimal_mark)
    values = column.read(jobs)
    curve = Curve.learn(values)
    if len(curve.knots) == 1 and not np.isnan(values).any():
        raise MissingDataError(f"nearly every job has the same {name}")
    return NumberGroup(name, EVEN_SIGMA, column, curve)
