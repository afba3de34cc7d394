"""Columns of text that know what their words add to the log-odds of a click.

Ads are put together from a few hundred phrases. Each phrase's appeal is worked out once, and then
travels with it through array operations, so a million ads need no loop in Python.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Phrases:
    text: pa.Array
    appeal: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.appeal)

    def __getitem__(self, rows: Indices) -> "Phrases":
        return Phrases(self.text.take(rows), self.appeal[rows])

    def sample(self, count: int, random: np.random.Generator) -> "Phrases":
        return self[random.integers(len(self), size=count)]


class PhraseBook:
    """Lists of phrases, such as one for each industry, to draw from by the list's number."""

    def __init__(self, lists: Sequence[str], word_appeal: Callable[[str], float]) -> None:
        parsed = [split(entries) for entries in lists]
        texts = [text for entries in parsed for text in entries]
        appeal = [sum(map(word_appeal, text.lower().split()), 0.0) for text in texts]
        self.phrases = Phrases(pa.array(texts), np.array(appeal))
        self._sizes = np.array([len(entries) for entries in parsed])
        self._starts = np.cumsum(self._sizes) - self._sizes

    def choose(self, lists: Indices, random: np.random.Generator) -> Indices:
        """A phrase's number from each of `lists`; a list's first phrases are its commonest."""
        within = (random.random(len(lists)) ** 1.5 * self._sizes[lists]).astype(np.int64)
        return np.asarray(self._starts[lists] + within)

    def enumeration(self, lists: Indices, length: int, random: np.random.Generator) -> Phrases:
        """From each of `lists`, `length` different phrases, as "a, b and c"."""
        sizes = self._sizes[lists]
        # Steps of at most size / length cannot wrap around the list, so no phrase repeats.
        steps = random.integers(1, sizes // length, size=(length, len(lists)), endpoint=True)
        within = (random.integers(sizes) + steps.cumsum(axis=0)) % sizes
        *others, last = (self.phrases[rows] for rows in self._starts[lists] + within)
        return join(join(*others, separator=", "), last, separator=" and ")


def split(entries: str) -> list[str]:
    return [entry.strip() for entry in entries.split(";")]


def join(*parts: Phrases | pa.Array | str, separator: str = " ") -> Phrases:
    """Join row by row. Plain text has no appeal, and at least one part must be `Phrases`."""
    texts = [part.text if isinstance(part, Phrases) else part for part in parts]
    appeal = np.sum([part.appeal for part in parts if isinstance(part, Phrases)], axis=0)
    return Phrases(pc.binary_join_element_wise(*texts, separator), appeal)
