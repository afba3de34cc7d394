"""What the user model knows of an ad: enough to tell how like another ad it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.packing import storable
from clicklens.ctr.search.model import traits
from clicklens.ctr.search.model.features import SearchFeatures
from clicklens.ctr.search.users.topics import Topics
from clicklens.ctr.text.words import Keys

UNIT = 127
"""Numbers from -1 to 1 are kept in one byte, as multiples of 1 / UNIT."""
OF_TIME, OF_TOPICS = 3, 4
"""How many of the likenesses in tallies.py are of each."""
_TOPICS, _THEMES = 48, 16


@storable("ad_profiles")
@dataclass(frozen=True)
class Profiles:
    """Each field has a row for each ad."""

    keys: Ints
    """The low halves of its traits' keys. The first is that of the ad and its reposts."""
    topics: Ints
    themes: Ints
    """Broad topics of the description. In `topics`, the title and rare words outweigh them."""
    numbers: Ints
    """Where each of its numbers, such as the salary, stands among the board's. 0 if missing."""
    rates: Floats
    """For each factor of the search model, the ad's chance in an average search."""

    @classmethod
    def concatenate(cls, parts: Sequence["Profiles"]) -> "Profiles":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(one.fields for one in parts), strict=True)))

    @property
    def fields(self) -> tuple[Any, ...]:
        return self.keys, self.topics, self.themes, self.numbers, self.rates

    def take(self, rows: Ints) -> "Profiles":
        return Profiles(*(column.take(rows, axis=0) for column in self.fields))


@storable("profiler")
@dataclass(frozen=True)
class Profiler:
    trait_names: list[str]
    topics: Topics
    themes: Topics
    numbers: list[NumberGroup]

    @classmethod
    def learn(cls, jobs: Jobs, features: SearchFeatures, random: np.random.Generator) -> "Profiler":
        columns = dict.fromkeys(["employer", *features.categories])
        filled = [traits.column(name) for name in columns if len(jobs.category(name)[1]) > 1]
        bands = [traits.column(number.name) for number in features.numbers]
        topics = Topics.learn(jobs, ["title", "body"], _TOPICS, random, by_idf=True)
        themes = Topics.learn(jobs, ["body"], _THEMES, random, by_idf=False)
        return cls(["ad", "title", *filled, *bands], topics, themes, features.numbers)

    def profiles(self, jobs: Jobs, found: Mapping[str, Keys], rates: list[Floats]) -> Profiles:
        places = [one.curve.basis(one.column.read(jobs))[:, 0] / 2 for one in self.numbers]
        numbers = np.reshape(places, (len(places), len(jobs))).T
        return Profiles(
            np.hstack([found[name] for name in self.trait_names]).astype(np.uint32),
            self.topics.of(jobs, UNIT),
            self.themes.of(jobs, UNIT),
            np.rint(UNIT * numbers).astype(np.int8, "C"),
            np.column_stack(rates).astype(np.float32),
        )
