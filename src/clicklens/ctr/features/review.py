"""Which columns of the jobs file are unused or misread, or leak the outcome.

Beside the usual columns, only named ones are used: exports often hold the outcome under some name.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs, plain_header
from clicklens.ctr.data.window import Window
from clicklens.ctr.features import FeatureSet
from clicklens.ctr.features.columns import is_known_beforehand
from clicklens.ctr.features.numbers import NumberColumn, NumberGroup
from clicklens.ctr.text.amounts import AMBIGUOUS, read_amount
from clicklens.settings.ctr import FeatureSettings

_SAMPLE = 20_000
_FEW_VALUES, _MANY_VALUES = 12, 100
_MOSTLY = 0.8
_LONGEST_UNIT = 12  # letters beside a number, as in "per annum"
_LEAK_SHARE = 0.5  # share of an outcome's variance; whole models of real ads explain a third
_BANDS = 20
_LEAST_SPARE_JOBS = 30


@dataclass(frozen=True)
class ColumnReview:
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, window: Window, features: FeatureSet, settings: FeatureSettings) -> "ColumnReview":
        viewed = np.flatnonzero(window.record.views > 0)
        sample = window.take(viewed[:: max(1, len(viewed) // _SAMPLE)])
        columns = [group.column for group in features.groups if isinstance(group, NumberGroup)]
        notes = [note for column in columns for note in _unread(column, window.jobs)]
        warnings = [*_numeric_categories(sample.jobs, settings), *_leaks(sample, columns, settings)]
        warnings += [warning for column in columns for warning in _ambiguous(column, sample.jobs)]
        used = [*settings.categories, *settings.numbers, *features.columns_read, *features.left_out]
        return cls([*_unused(window.jobs, sample.jobs, used), *notes], warnings)


def _unused(jobs: Jobs, sample: Jobs, used: list[str]) -> Iterator[str]:
    headers = [name for name in ("industry", "state") if jobs.column(name).null_count < len(jobs)]
    named = set(map(plain_header, used))
    unused = [
        f"{header} (features.{'numbers' if _is_numeric(sample, header) else 'categories'})"
        for header in (*headers, *jobs.extra_headers)
        if plain_header(header) not in named
    ]
    if unused:
        yield (
            "Unused columns of the jobs file, with the setting that would use each: "
            f"{', '.join(unused)}. Name only what is known before an ad is shown."
        )


def _is_numeric(jobs: Jobs, name: str) -> bool:
    """Whether the column holds money, or more numbers than make a handy set of labels."""
    values = jobs.category(name)[1]
    amounts = [read_amount(value) for value in values]
    if len(values) <= _FEW_VALUES and not any(amount.currency for amount in amounts):
        return False
    # "Remote, 2 years of experience" is a label, although a number can be read from it.
    is_number = [
        not np.isnan(amount.value) and (bool(amount.currency) or _letters(value) <= _LONGEST_UNIT)
        for value, amount in zip(values, amounts, strict=True)
    ]
    return bool(np.mean(is_number) > _MOSTLY)


def _letters(value: str) -> int:
    return sum(map(str.isalpha, value))


def _numeric_categories(jobs: Jobs, settings: FeatureSettings) -> Iterator[str]:
    for name in settings.categories:
        values = len(jobs.category(name)[1])
        if values >= _MANY_VALUES and _is_numeric(jobs, name):
            yield (
                f"{name} is a category with {values:,} values that read as numbers, and each is "
                "learned apart. If they are amounts and not codes, move it to features.numbers."
            )


def _unread(column: NumberColumn, jobs: Jobs) -> Iterator[str]:
    cells, values = jobs.category(column.name)
    unread = cells[(cells >= 0) & np.isnan(column.read(jobs))]
    if len(unread):
        yield (
            f"{column.name}: {len(unread):,} of {(cells >= 0).sum():,} values could not be read as "
            f"{f'an amount in {column.currency}' if column.currency else 'a number'} and count as "
            f"missing, such as “{values[np.bincount(unread).argmax()][:60]}”."
        )


def _ambiguous(column: NumberColumn, jobs: Jobs) -> Iterator[str]:
    dotted = [value for value in jobs.category(column.name)[1] if value.count(".") == 1]
    if dotted and column.decimal_mark is None and all(map(AMBIGUOUS.fullmatch, dotted)):
        yield (
            f"{column.name}: “{dotted[0]}” was read as "
            f"{read_amount(dotted[0], is_pay=column.is_pay).value:g}. If that is wrong, "
            'set decimal_mark to "." or ",".'
        )


def _leaks(window: Window, numbers: list[NumberColumn], settings: FeatureSettings) -> Iterator[str]:
    views, clicks = window.record.views, window.record.clicks
    outcomes = {
        "click rates": _ranks(clicks / views),
        "clicks": _ranks(clicks),
        "views": _ranks(views),
        "having a click": clicks.clip(max=1),
    }
    labels = {name: window.jobs.category(name)[0] for name in settings.categories}
    labels |= {column.name: _bands(column.read(window.jobs)) for column in numbers}
    for name, of_job in labels.items():
        shares = {what: _explained(of_job, values) for what, values in outcomes.items()}
        what = max(shares, key=shares.__getitem__)
        if shares[what] > _LEAK_SHARE and not is_known_beforehand(name):
            yield (
                f"{name} seems to give the outcome away: alone, it explains {shares[what]:.0%} of "
                f"how the jobs differ in {what}. If it is not known before an ad is shown, take it "
                "out of the features; validation cannot tell."
            )


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, with ties at their middle."""
    ordered = np.sort(values)
    places = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
    return places / (2 * len(values))


def _bands(values: Floats) -> Ints:
    bands, is_given = np.full(len(values), -1), ~np.isnan(values)
    bands[is_given] = _BANDS * _ranks(values[is_given])
    return bands


def _explained(labels: Ints, outcome: Floats) -> float:
    """The share of the variance that the labels explain beyond chance: the adjusted R²."""
    groups = np.unique(labels, return_inverse=True)[1]
    spare = len(outcome) - groups.max() - 1
    if spare < _LEAST_SPARE_JOBS or not np.ptp(outcome):
        return 0.0
    means = np.bincount(groups, outcome) / np.bincount(groups)
    return float(1 - ((outcome - means[groups]) ** 2).sum() / spare / outcome.var(ddof=1))
