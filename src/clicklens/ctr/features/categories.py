"""Columns of the jobs file that hold labels, such as the industry and the state.

Each value has a column. So has each word that several values share, which lets
"Remote | Ukraine | 2 years" learn from "Remote | Europe".
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.copies import plain_value
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.features.group import EVEN_SIGMA, MissingDataError, SparseGroup
from clicklens.ctr.packing import storable
from clicklens.ctr.text.tokeniser import words
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings


class KnownValues:
    """Finds a job's value among those of training, in any case and as a spreadsheet respells it."""

    def __init__(self, column: str, values: list[str]) -> None:
        self._column = column
        self._plain = {plain_value(value): at for at, value in enumerate(values)}
        self._exact = {value.lower(): at for at, value in enumerate(values)}

    def places(self, jobs: Jobs, *, of_none: int = -1) -> Ints:
        """Each job's place in the values, or -1 for another value."""
        numbers, values = jobs.category(self._column)
        return np.array([*map(self._place, values), of_none], np.int32)[numbers]

    def _place(self, value: str) -> int:
        place = self._exact.get(value.lower())
        return self._plain.get(plain_value(value), -1) if place is None else place


@storable("category_group")
@dataclass(frozen=True)
class Category(SparseGroup):
    name: str
    sigma: float
    values: list[str]
    flags_none: bool
    """Whether a last column marks the jobs without a value."""

    @property
    def columns(self) -> list[str]:
        labels = [f"{self.name} is “{value}”" for value in self.values]
        return labels + [f"{self.name} is not given"] * self.flags_none

    def entries(self, jobs: Jobs) -> Entries:
        places = self._known.places(jobs, of_none=len(self.values) if self.flags_none else -1)
        return one_hot(places, len(self.values) + self.flags_none)

    def is_unknown(self, jobs: Jobs) -> Mask:
        """For each job, whether it has a value that has no column."""
        return self._known.places(jobs, of_none=0) < 0

    @cached_property
    def _known(self) -> KnownValues:
        return KnownValues(self.name, self.values)


@storable("category_words")
@dataclass(frozen=True)
class CategoryWords(SparseGroup):
    name: str
    sigma: float
    column: str
    words: Vocabulary

    @property
    def columns(self) -> list[str]:
        return [f"{self.column} has “{word}”" for word in self.words.words]

    def entries(self, jobs: Jobs) -> Entries:
        numbers, values = jobs.category(self.column)
        return Text.of([*map(_words_of, values), []]).take(numbers).entries(self.words)


def one_hot(places: Ints, width: int) -> Entries:
    """A 1 at each row's place. A place of -1 gives an empty row."""
    return Entries.counting(np.arange(len(places) + 1), places, width)


def known_values(jobs: Jobs, column: str) -> list[str]:
    _, values = jobs.category(column)
    if not values:
        raise MissingDataError(f"the jobs have no {column}")
    return values


def learn(column: str, jobs: Jobs, settings: FeatureSettings) -> Category:
    values, uses = known_values(jobs, column), _uses(jobs, column)
    values = [value for value, n in zip(values, uses, strict=True) if 2 <= n < len(jobs)]
    if not values:
        raise MissingDataError(f"no {column} sets some jobs apart from the others")
    flags_none = settings.category_words and len(jobs) - int(uses.sum()) >= 2
    return Category(column, EVEN_SIGMA, values, flags_none)


def learn_words(column: str, jobs: Jobs, settings: FeatureSettings) -> CategoryWords | None:
    if not settings.category_words:
        return None
    by_value = [_words_of(value) for value in jobs.category(column)[1]]
    values_with = Counter(word for found in by_value for word in found)
    shared = {word for word, count in values_with.items() if count >= 2}
    if not shared:
        return None
    held = np.array([len(shared.intersection(found)) for found in by_value])
    typical = np.average(held, weights=_uses(jobs, column) * (held > 0))
    sigma = EVEN_SIGMA / float(np.sqrt(typical))
    return CategoryWords(f"{column} words", sigma, column, Vocabulary(sorted(shared)))


def _uses(jobs: Jobs, column: str) -> Ints:
    numbers, values = jobs.category(column)
    return np.bincount(numbers[numbers >= 0], minlength=len(values))


@lru_cache(maxsize=2**14)
def _words_of(value: str) -> list[str]:
    return sorted(set(words(plain_value(value))))
