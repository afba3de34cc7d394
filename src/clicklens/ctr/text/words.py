"""One text field of many jobs, as numbered words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, count, repeat
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from clicklens.ctr.arrays import Ints, Sparse
from clicklens.ctr.entries import Entries
from clicklens.ctr.packing import storable
from clicklens.threads import lazy_kernel

Keys: TypeAlias = NDArray[np.uint64]
A = TypeVar("A", bound=NDArray[Any])


def code_points(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Where each text starts, and the characters of all of them in a row."""
    return offsets_of(texts), np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")


def offsets_of(rows: Sequence[Sized]) -> Ints:
    """Where each row would start if they were joined, and where the last would end."""
    return np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)


def fingerprints(texts: Sequence[str]) -> Keys:
    """64 bits for each text, the same on every machine: a sum over its letters and their places."""
    return _fingerprints(*code_points(texts))


@lazy_kernel
def _fingerprints(offsets: Ints, letters: Ints) -> Keys:
    def mixed(key: np.uint64) -> np.uint64:
        """SplitMix64's output function, which spreads every bit over all 64."""
        key += np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        return key ^ key >> np.uint64(31)

    keys = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(keys)):
        total = np.uint64(0)
        for place, letter in enumerate(letters[offsets[row] : offsets[row + 1]]):
            total += mixed(np.uint64(place << 32) | np.uint64(letter))
        keys[row] = mixed(total)
    return keys


class Numbering(defaultdict[str, int]):
    """Numbers words in the order in which it meets them."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, words: Iterable[str], size: int = -1) -> Ints:
        return np.fromiter(map(self.__getitem__, words), np.int32, size)


@storable("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    words: list[str]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def keys(self) -> Keys:
        return fingerprints(self.words)

    def number(self, word: str) -> int:
        """The word's number, or -1."""
        return self._numbers.get(word, -1)

    def find(self, words: Sequence[str]) -> Ints:
        """Each word's number, or -1."""
        return np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int32, len(words))


@storable("numbered_words")
@dataclass(frozen=True)
class Text:
    """Row i is the words `tokens[offsets[i]:offsets[i + 1]]`, in order.

    Word numbers are arbitrary, so nothing that is learned may depend on them.
    """

    vocabulary: Vocabulary
    offsets: Ints
    tokens: Ints

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Text":
        numbers, offsets = Numbering(), offsets_of(rows)
        tokens = numbers.of(chain.from_iterable(rows), int(offsets[-1]))
        return cls(Vocabulary(list(numbers)), offsets, tokens)

    @classmethod
    def concatenate(cls, parts: Sequence["Text"]) -> "Text":
        if len(parts) == 1:
            return parts[0]
        offsets = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        if all(part.vocabulary is parts[0].vocabulary for part in parts):
            return cls(parts[0].vocabulary, offsets, np.concatenate([p.tokens for p in parts]))
        numbers, tokens, at = Numbering(), np.empty(offsets[-1], np.int32), 0
        for part in parts:
            renumbered, end = numbers.of(part.vocabulary.words), at + len(part.tokens)
            tokens[at:end], at = renumbered[part.tokens], end
        return cls(Vocabulary(list(numbers)), offsets, tokens)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def keys(self) -> Keys:
        """For each row, the sum of its words' fingerprints: 0 if it has none."""
        return self.total(self.vocabulary.keys)

    @cached_property
    def shared_keys(self) -> Keys:
        """The same without the words that are used only once, such as reference numbers."""
        is_shared = np.bincount(self.tokens, minlength=len(self.vocabulary)) > 1
        return self.total(self.vocabulary.keys * is_shared)

    def take(self, rows: Ints | slice) -> "Text":
        if isinstance(rows, slice):
            offsets = self.offsets[rows.start : rows.stop + 1]
            tokens = self.tokens[offsets[0] : offsets[-1]]
            return Text(self.vocabulary, offsets - offsets[0], tokens)
        return self._spans(self.offsets[:-1][rows], self.offsets[1:][rows])

    def substitute(self, replacements: "Text") -> "Text":
        """Replace each use of word number n by the words in row n of `replacements`."""
        spelled = replacements.take(self.tokens)
        return Text(spelled.vocabulary, spelled.offsets[self.offsets], spelled.tokens)

    def opening(self, most: int) -> "Text":
        """The first words of each row."""
        if self.lengths.max(initial=0) <= most:
            return self
        starts, ends = self.offsets[:-1], self.offsets[1:]
        return self._spans(starts, np.minimum(ends, starts + most))

    def compact(self) -> "Text":
        """The same rows, without the words that none of them holds."""
        is_used = np.zeros(len(self.vocabulary), bool)
        is_used[self.tokens] = True
        if np.count_nonzero(is_used) == len(is_used):
            return self
        vocabulary = Vocabulary([self.vocabulary.words[n] for n in is_used.nonzero()[0].tolist()])
        renumbered = np.cumsum(is_used, dtype=np.int32) - 1
        return Text(vocabulary, self.offsets, renumbered[self.tokens])

    def total(self, per_word: A) -> A:
        """Each row's sum of a value, or a row of values, given for each word number."""
        by_word = per_word if per_word.ndim > 1 else per_word[:, None]
        totals = _totals(self.offsets, self.tokens, np.ascontiguousarray(by_word))
        return totals if per_word.ndim > 1 else totals[:, 0]  # type: ignore[return-value]

    def bag(self) -> Sparse:
        """Rows x word numbers: how often each word occurs."""
        return self.entries().matrix()

    def counts(self, words: Sequence[str] | Vocabulary) -> Sparse:
        """Rows x `words`: how often each occurs."""
        known = words if isinstance(words, Vocabulary) else Vocabulary(list(words))
        return self.entries(known).matrix()

    def entries(self, known: Vocabulary | None = None) -> Entries:
        """How often each row holds each of the `known` words, or each of its own vocabulary."""
        if known is None:
            return Entries.counting(self.offsets, self.tokens, len(self.vocabulary))
        return Entries.counting(self.offsets, self.numbers_in(known), len(known))

    def numbers_in(self, known: Vocabulary) -> Ints:
        """Each token's number in another vocabulary, or -1. It looks up the shorter of the two."""
        if len(self.vocabulary) <= len(known):
            return known.find(self.vocabulary.words).take(self.tokens)
        numbers = np.full(len(self.vocabulary) + 1, -1, np.int32)
        numbers[self.vocabulary.find(known.words)] = np.arange(len(known))
        return numbers.take(self.tokens)

    def commonest(self, most: int | None, least_rows: int = 1) -> list[str]:
        """Words by the number of rows that hold them; ties go by the alphabet."""
        rows = np.bincount(self.bag().indices, minlength=len(self.vocabulary))
        words = self.vocabulary.words
        ranked = sorted((-int(rows[n]), words[n]) for n in np.flatnonzero(rows >= least_rows))
        return [word for _, word in ranked[:most]]

    def _spans(self, starts: Ints, ends: Ints) -> "Text":
        return Text(self.vocabulary, *_copied(self.tokens, starts, ends))


@lazy_kernel
def _copied(tokens: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        offsets[row + 1] = offsets[row] + ends[row] - starts[row]
    copy = np.empty(offsets[-1], np.int32)
    for row in range(len(starts)):
        for place in range(ends[row] - starts[row]):
            copy[offsets[row] + place] = tokens[starts[row] + place]
    return offsets, copy


@lazy_kernel
def _totals(offsets: Ints, tokens: Ints, by_word: NDArray[Any]) -> NDArray[Any]:
    totals = np.zeros((len(offsets) - 1, by_word.shape[1]), by_word.dtype)
    for row in range(len(totals)):
        for word in tokens[offsets[row] : offsets[row + 1]]:
            for k in range(by_word.shape[1]):
                totals[row, k] += by_word[word, k]
    return totals
